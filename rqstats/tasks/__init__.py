"""Tasks: their splits, models and scores."""
