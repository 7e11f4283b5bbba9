"""From predictions and measure values to the result tables."""
