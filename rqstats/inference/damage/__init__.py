"""The tables of `run`: what damage does to each measure and to the task."""
