"""Pandera models of every table that rqstats reads or writes."""

from rqstats.schemas.answers import (
    Clusters,
    Performance,
    Suspects,
    TestPredictions,
    Tolerances,
    TunedWeights,
)
from rqstats.schemas.methods import Choices, MethodScores, Rankings, StressedPredictions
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
    "StressedPredictions",
    "Suspects",
    "TestPredictions",
    "Tolerances",
    "TunedWeights",
    "Verdicts",
]
