"""The layouts of spectra in text files and worksheets."""
