"""Predictions and measure values, computed in cached pieces that share what work they can."""
