"""The tables in the user's own units."""

import pandera.polars as pa

from rqstats.schemas.fields import PROTOCOLS, STATUSES, Table, keyed_by, number, optional, word
from rqstats.schemas.statistics import Interval

FIGURES = (
    *("rmse", "bias", "r2"),
    *("accuracy", "balanced_accuracy", "cluster_accuracy", "sensitivity", "specificity"),
)


class OfProtocol(Table):
    task: str
    protocol: str = word(PROTOCOLS)


class _PerformanceKey(OfProtocol):
    method: str = optional()
    chooser: str = optional()
    perturbation: str = optional()
    alpha: float = number(0)
    strength: float = number(0)
    unit: str = optional()
    target: str = optional()
    statistic: str = word(FIGURES)


class Performance(Interval, _PerformanceKey):
    """How well the task is done, in each target's own unit. Clean spectra have no perturbation."""

    setup: str | None = optional()

    class Config:
        unique = (
            *("task", "protocol", "method", "chooser"),
            *("perturbation", "alpha", "target", "statistic", "setup"),
        )


class TestPredictions(OfProtocol):
    """What was predicted for each test spectrum: a number for each target, or a class."""

    __test__ = False  # for pytest

    method: str = optional()
    split: int = pa.Field(ge=0)
    perturbation: str = optional()
    alpha: float = number(0)
    spectrum_id: str
    target: str
    observed: float = number(nullable=True)
    predicted: float = number(nullable=True)
    observed_class: str = optional()
    predicted_class: str = optional()

    class Config:
        metadata = keyed_by(
            "task", "protocol", "method", "split", "perturbation", "alpha", "spectrum_id", "target"
        )


class Clusters(Table):
    """The cluster of each tested spectrum."""

    task: str
    spectrum_id: str
    cluster: str
    setup: str | None = optional()

    class Config:
        unique = ("task", "spectrum_id")


class _ToleranceKey(OfProtocol):
    perturbation: str
    measure: str = optional()
    tolerance: float = number(0, 1)
    unit: str = optional()


class Tolerances(Interval, _ToleranceKey):
    """The strength at which the share `tolerance` of performance is lost, or a measure's limit."""

    status: str = word((*STATUSES, "below_range", "above_range"))

    class Config:
        unique = ("task", "protocol", "perturbation", "measure")


class TunedWeights(OfProtocol):
    """The tuned measure's weight for each octave of the DCT, with its features' widths in cm-1."""

    band: int = pa.Field(ge=0)
    first_coefficient: int = pa.Field(ge=0)
    width_low: float = number(0)
    width_high: float = number(0)
    weight: float = number(0)

    class Config:
        unique = ("task", "protocol", "band")


class Suspects(Table):
    """Tested clean spectra that are predicted far worse than the others."""

    task: str
    spectrum_id: str
    cluster: str
    target: str
    observed: float = number(nullable=True)
    predicted: float = number(nullable=True)
    observed_class: str = optional()
    predicted_class: str = optional()
    share: float = number(0, 1, nullable=True)

    class Config:
        unique = ("task", "spectrum_id", "target")
