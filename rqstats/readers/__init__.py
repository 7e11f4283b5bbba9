"""Users' files of spectra, as spectra tables."""
