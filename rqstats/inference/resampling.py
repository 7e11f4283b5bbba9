"""The shared draws and signs, for the layers that repeat or describe an analysis."""

from rqstats.stats.bootstrap import draw_clusters
from rqstats.stats.flips import enumerates, negative_signs

__all__ = ["draw_clusters", "enumerates", "negative_signs"]
