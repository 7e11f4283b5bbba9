"""What passes or fails: validation, batches, and the cross-check in R."""
