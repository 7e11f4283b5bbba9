"""From tables to sentences."""
