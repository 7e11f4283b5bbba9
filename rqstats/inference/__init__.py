"""From the observations table to the result tables."""
