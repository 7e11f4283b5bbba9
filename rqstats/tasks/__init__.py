"""Tasks: their spectra, targets, splits and grid."""
