"""From variants of the spectra to predictions and measure values, in cached pieces."""
