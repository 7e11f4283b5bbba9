"""What passes or fails a build: validation, and batches with their gates."""
