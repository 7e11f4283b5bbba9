"""Results: their tables, their folder, and what they say."""
