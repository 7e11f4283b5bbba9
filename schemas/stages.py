"""The tables from spectra to observations."""

import pandera.polars as pa
import polars as pl

from rqstats.schemas.fields import GRIDS, PROTOCOLS, ROLES, Table, keyed_by, number, optional, word


def _well_formed(data: pa.PolarsData) -> pl.LazyFrame:
    """Whether each row's lists are finite, and of one length."""
    axis = pl.col("wavenumber").list
    intensity = pl.col("intensity").list
    return data.lazyframe.select(
        (axis.len() == intensity.len())
        & axis.eval(pl.element().is_finite().fill_null(False)).list.all()
        & intensity.eval(pl.element().is_finite().fill_null(False)).list.all()
    )


class Spectra(Table):
    """One spectrum a row, with any label columns. Lists may be of any numeric type."""

    spectrum_id: str = pa.Field(unique=True)
    wavenumber: pl.List
    intensity: pl.List

    class Config:
        metadata = keyed_by("spectrum_id")
        strict = False

    @pa.dataframe_check
    @classmethod
    def finite_lists_of_equal_length(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return _well_formed(data)


class Perturbed(Table):
    """Every spectrum in every condition, on its own axis."""

    spectrum_id: str
    perturbation: str
    alpha: float = number(0)
    wavenumber: pl.List
    intensity: pl.List

    class Config:
        metadata = keyed_by("spectrum_id", "perturbation", "alpha")

    @pa.dataframe_check
    @classmethod
    def finite_lists_of_equal_length(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return _well_formed(data)


class ExampleSpectra(Table):
    """One spectrum of each task, under each perturbation or after some methods, a point a row."""

    task: str
    spectrum_id: str
    perturbation: str = optional()
    alpha: float = number(0)
    wavenumber: float = number()
    intensity: float = number()
    method: str | None = optional()
    setup: str | None = optional()

    class Config:
        metadata = keyed_by(
            "task", "spectrum_id", "method", "perturbation", "alpha", "wavenumber", "setup"
        )


class Splits(Table):
    """The role of each spectrum in each split."""

    task: str
    split: int = pa.Field(ge=0)
    spectrum_id: str
    role: str = word(ROLES)

    class Config:
        metadata = keyed_by("task", "split", "spectrum_id")


class Conditions(Table):
    """The file of each condition's spectra; the perturbation is null for the clean ones."""

    task: str
    perturbation: str = optional()
    alpha: float = number(0)
    file: str

    class Config:
        metadata = keyed_by("task", "perturbation", "alpha")


class Predictions(Table):
    """Predictions of a model outside rqstats, with one more column for each target."""

    spectrum_id: str
    protocol: str = word(PROTOCOLS)
    split: int = pa.Field(ge=0)
    perturbation: str = optional()
    alpha: float = number(0)

    class Config:
        metadata = keyed_by("protocol", "split", "spectrum_id", "perturbation", "alpha")
        strict = False


class Metrics(Table):
    """Each measure of each tested spectrum in each condition; null where it is undefined."""

    task: str
    grid: str = word(GRIDS)
    spectrum_id: str
    perturbation: str
    alpha: float = number(0)
    measure: str
    value: float = number(nullable=True)
    metric_harm: float = number(nullable=True)

    class Config:
        metadata = keyed_by("task", "grid", "spectrum_id", "perturbation", "alpha", "measure")


class Outcomes(Table):
    """The task's score of each tested spectrum in each split and condition."""

    task: str
    protocol: str = word(PROTOCOLS)
    split: int = pa.Field(ge=0)
    spectrum_id: str
    perturbation: str
    alpha: float = number(0)
    score: float = number(0)
    task_harm: float = number()

    class Config:
        metadata = keyed_by("task", "protocol", "split", "spectrum_id", "perturbation", "alpha")


class Fits(Table):
    """The candidate chosen in each fit; the perturbation is null for the unperturbed fit."""

    task: str
    protocol: str = word(PROTOCOLS)
    split: int = pa.Field(ge=0)
    perturbation: str = optional()
    alpha: float = number(0)
    setting: str
    validation_score: float = number(0, nullable=True)
    test_score: float = number(0)

    class Config:
        metadata = keyed_by("task", "protocol", "split", "perturbation", "alpha")


class Observations(Table):
    """Metric harm and task harm of each cluster, condition and measure."""

    task: str
    protocol: str = word(PROTOCOLS)
    grid: str = word(GRIDS)
    cluster: str
    perturbation: str
    moves_axis: bool
    alpha: float = number(0)
    measure: str
    metric_harm: float = number(nullable=True)
    task_harm: float = number()

    class Config:
        unique = ("task", "protocol", "grid", "cluster", "perturbation", "alpha", "measure")
