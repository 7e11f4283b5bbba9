"""Pandera models of every table that rqstats reads or writes."""

from rqstats.schemas.answers import Clusters, Performance, TestPredictions, Tolerances, TunedWeights
from rqstats.schemas.methods import Choices, MethodScores, Rankings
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
    "Choices",
    "Clusters",
    "Conditions",
    "Contrasts",
    "Estimates",
    "ExampleSpectra",
    "Fits",
    "Interactions",
    "MethodScores",
    "Metrics",
    "Observations",
    "OcPairs",
    "Outcomes",
    "Performance",
    "Perturbed",
    "Predictions",
    "ProtocolEffects",
    "Rankings",
    "Responses",
    "Spectra",
    "Splits",
    "TestPredictions",
    "Tolerances",
    "TunedWeights",
    "Verdicts",
]
