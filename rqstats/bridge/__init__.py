"""The cross-check of results against the reference implementation in R."""
