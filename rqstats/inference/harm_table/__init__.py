"""Read and check a user's own table of harms."""
