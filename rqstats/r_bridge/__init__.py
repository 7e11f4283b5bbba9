"""The cross-check of results in R."""
