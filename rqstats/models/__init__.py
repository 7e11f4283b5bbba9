"""Fit, keep and apply a model."""
