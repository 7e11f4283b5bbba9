"""The tables of `compare`: what each preprocessing method does for the task."""
