"""What every layer shares: errors, spectra, options, limits, registries and workers."""
