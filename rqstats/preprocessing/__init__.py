"""Preprocessing steps. x has a row for each spectrum. Importing a module registers its steps."""

from rqstats.preprocessing import baselines, learned, scaling, smoothing
from rqstats.preprocessing.registry import STEPS, register_step

__all__ = ["STEPS", "baselines", "learned", "register_step", "scaling", "smoothing"]
