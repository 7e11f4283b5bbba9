"""Pandera models of every table that rqstats reads or writes."""

from rqstats.schemas.stages import (
    Conditions,
    ExampleSpectra,
    Fits,
    Metrics,
    Observations,
    Outcomes,
    Perturbed,
    Predictions,
    Spectra,
    Splits,
)
from rqstats.schemas.statistics import (
    AgShares,
    Contrasts,
    Estimates,
    Interactions,
    OcPairs,
    ProtocolEffects,
    Responses,
    Verdicts,
)

__all__ = [
    "AgShares",
    "Conditions",
    "Contrasts",
    "Estimates",
    "ExampleSpectra",
    "Fits",
    "Interactions",
    "Metrics",
    "Observations",
    "OcPairs",
    "Outcomes",
    "Perturbed",
    "Predictions",
    "ProtocolEffects",
    "Responses",
    "Spectra",
    "Splits",
    "Verdicts",
]
