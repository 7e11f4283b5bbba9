"""The tables of a kept model: its trial, its answers, and its moves to other setups."""

import pandera.polars as pa

from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.schemas.fields import Table, keyed_by, number, optional, word
from rqstats.schemas.methods import Improvement, Ranked


class Reliability(Table):
    """The model's error under each damage, and the shares of its answers that hold."""

    task: str
    perturbation: str = optional()
    alpha: float = number(0)
    strength: float = number(0)
    unit: str = optional()
    error: float = number(0, nullable=True)
    covered: float = number(0, 1, nullable=True)
    ok: float = number(0, 1, nullable=True)
    missed: float = number(0, 1, nullable=True)

    class Config:
        unique = ("task", "perturbation", "alpha")


class Coefficients(Table):
    """PLS's coefficients on its inputs, after the steps. The intercept has no wavenumber."""

    task: str
    target: str
    wavenumber: float = number(nullable=True)
    coefficient: float = number()

    class Config:
        unique = ("task", "target", "wavenumber")


class LearningCurve(Table):
    """The error of the model when it is fitted on that many groups, on average over the splits."""

    task: str
    groups: int = pa.Field(ge=1)
    error: float = number(0)
    error_low: float = number(0, nullable=True)
    error_high: float = number(0, nullable=True)

    class Config:
        unique = ("task", "groups")


class Members(Table):
    """The members of a blend that have weight, with their RMSE without each training group."""

    task: str
    target: str
    view: str
    kind: str = word(("linear", "curved"))
    error: float = number(0)
    weight: float = number(0, 1)

    class Config:
        unique = ("task", "target", "view", "kind")


class Scores(Table):
    """Each tested spectrum's two leading principal scores, and its order of measurement."""

    task: str
    spectrum_id: str
    first: float = number()
    second: float = number()
    order: int = pa.Field(ge=1, nullable=True)

    class Config:
        unique = ("task", "spectrum_id")


class Unknowns(Table):
    """The share of a class's spectra that was `ok`, when the model was fitted without it."""

    task: str
    class_: str = pa.Field(alias="class", nullable=True)
    spectra: int = pa.Field(ge=1)
    ok: float = number(0, 1)

    class Config:
        unique = ("task", "class")


class NewPredictions(Table):
    """A kept model's answer for each new spectrum and target, and whether to trust it."""

    spectrum_id: str
    target: str
    predicted: float = number(nullable=True)
    conf_low: float = number(nullable=True)
    conf_high: float = number(nullable=True)
    expected_error: float = number(0, nullable=True)
    predicted_class: str = optional()
    confidence: float = number(0, 1, nullable=True)
    status: str = word(SPECTRUM_STATUSES)
    reason: str = optional()
    similarity: float | None = number(nullable=True)
    foreign: float | None = number(0, nullable=True)
    extreme: float | None = number(0, nullable=True)
    source_file: str | None = optional()

    class Config:
        metadata = keyed_by("spectrum_id", "target")
        strict = False  # the spectra's own labels follow


class Matches(Table):
    """The five classes of a library that are most like each new spectrum."""

    spectrum_id: str
    rank: int = pa.Field(ge=1)
    class_: str = pa.Field(alias="class")
    library_id: str = optional()
    similarity: float = number()

    class Config:
        metadata = keyed_by("spectrum_id", "rank")


class _Remedy(Table):
    task: str
    setup: str
    remedy: str
    standards: int = pa.Field(ge=0, nullable=True)


class Transfers(Ranked, Improvement, _Remedy):
    """Each remedy's error in a new setup, and its improvement on `none`, with interval and test."""

    class Config:
        unique = ("task", "setup", "remedy", "standards")


class Standards(Table):
    """The home samples, in the order in which to measure them in another setup."""

    task: str
    setup: str = optional()
    rank: int = pa.Field(ge=1)
    cluster: str

    class Config:
        unique = ("task", "setup", "rank")
