"""Quality measures of a perturbed spectrum. Importing a module registers its measures."""

from rqstats.measures import bands, distances, peaks
from rqstats.measures.registry import MEASURES, register_measure

__all__ = ["MEASURES", "bands", "distances", "peaks", "register_measure"]
