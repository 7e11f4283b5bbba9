"""The tables of a comparison of preprocessing methods."""

import pandera.polars as pa

from rqstats.schemas.answers import OfProtocol, TestPredictions
from rqstats.schemas.fields import STATUSES, Table, number, optional, word


class Error(Table):
    error: float = number(0, nullable=True)
    error_low: float = number(0, nullable=True)
    error_high: float = number(0, nullable=True)


class Improvement(Error):
    improvement: float = number(nullable=True)
    conf_low: float = number(nullable=True)
    conf_high: float = number(nullable=True)
    p_value: float = number(0, 1, nullable=True)
    p_holm: float = number(0, 1, nullable=True)
    holm_family: str = optional()
    holm_size: int = pa.Field(ge=1, nullable=True)


class Ranked(Table):
    recommended: bool
    status: str = word(STATUSES)


class _InBestSet(Table):
    in_best_set: bool = optional()


class _Candidate(OfProtocol):
    method: str
    steps: str = optional()
    restores: bool


class Rankings(Ranked, _InBestSet, Improvement, _Candidate):
    """Each candidate's error, and its improvement on `none`, which the interval and test are of."""

    stressed_error: float | None = number(0, nullable=True)

    class Config:
        unique = ("task", "protocol", "method")


class _Chooser(OfProtocol):
    chooser: str
    among: str = word(("all", "restoring"))


class Choices(Error, _Chooser):
    """The error of picking a candidate in each split, and its regret against the task's picks."""

    regret: float = number(nullable=True)
    conf_low: float = number(nullable=True)
    conf_high: float = number(nullable=True)
    picks: str = optional()

    class Config:
        unique = ("task", "protocol", "chooser", "among")


class MethodScores(OfProtocol):
    """Each available candidate's mean score in each cluster."""

    method: str
    cluster: str
    score: float = number(0)

    class Config:
        unique = ("task", "protocol", "method", "cluster")


class StressedPredictions(TestPredictions):
    """What the leading candidates' models predict for the test spectra under drift."""
