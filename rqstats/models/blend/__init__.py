"""The blend: many cheap ridge models on views of the spectra, of which the best are averaged."""
