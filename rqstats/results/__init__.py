"""Results, and the folder that stores them."""
