"""Spectra as instruments and spreadsheets save them."""
