"""Checks of the instrument: the drift of a check sample, its harm, and standards' bands."""
