"""What a reader finds in a file, and what the user may settle for it."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, count, quoted, suggest
from rqstats.readers import vocabulary

ABSOLUTE = "absolute wavenumbers"


class GivenAxis(NamedTuple):
    """For a matrix that has none."""

    values: Floats
    unit: str | None


class NotSpectra(InputError):
    """A kind of file that holds all sorts of things holds something else."""


@dataclass(frozen=True)
class Choices:
    """What the user has settled, where a file does not show it."""

    laser_nm: float | None = None
    intensity_column: str | None = None
    spectra_in: str | None = None
    axis_unit: str | None = None
    axis: GivenAxis | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.laser_nm is not None and not 0 < self.laser_nm < math.inf:
            raise InputError(f"--laser-nm must be a wavelength above 0, not {self.laser_nm}.")
        for name, words in (("spectra_in", ("rows", "columns")), ("axis_unit", ("cm-1", "nm"))):
            if (given := getattr(self, name)) not in (None, *words):
                raise InputError(f"{name} must be {words[0]!r} or {words[1]!r}, not {given!r}.")

    def parts(self, names: Sequence[str], what: str) -> list[str]:
        """The parts of a file that hold the intensities: its only one, or those that are named."""
        wanted = self.intensity_column
        if len(names) == 1 and wanted is None:
            return list(names)
        if wanted is None:
            raise InputError(
                f"any of the {what} {quoted(names)} could hold the spectra. Name one with "
                "--intensity-column, or take them all with --intensity-column '*'."
            )
        if chosen := [name for name in names if name == wanted or fnmatchcase(name, wanted)]:
            return chosen
        raise InputError(f"{wanted!r} is none of its {what}. {suggest(wanted, names)}")


@dataclass(frozen=True)
class Found:
    """A file's spectra, on its own axes, and `how` they were read."""

    axes: Sequence[Floats]
    intensities: Sequence[Floats]
    unit: str | None  # as `vocabulary.unit_in` names it; None if the file does not say
    how: str
    names: list[str] | None = None
    labels: list[pl.Series] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    lasers_nm: Sequence[float] = ()  # the file's own laser line: one, or one for each spectrum

    @classmethod
    def of(
        cls, spectra: Iterable[tuple[Any, Any]], unit: str | None, how: str, **rest: Any
    ) -> "Found":
        """From pairs of an axis and intensities. NaN marks a point without a value."""
        axes = []
        intensities = []
        holes = 0
        for axis, values in ([_numbers(array) for array in pair] for pair in spectra):
            if axis.ndim != 1 or axis.shape != values.shape:
                raise InputError(
                    f"a spectrum has {values.size:,} intensities for {axis.size:,} points, so the "
                    "file is cut or damaged. Export it again."
                )
            if (is_absent := np.isnan(values)).any():
                axis, values = axis[~is_absent], values[~is_absent]
                holes += int(is_absent.sum())
            axes.append(axis)
            intensities.append(values)
        notes = [
            *rest.pop("left_out", ()),
            *[f"{count(holes, 'point')} without a value"] * (holes > 0),
        ]
        return cls(axes, intensities, unit, how, left_out=notes, **rest)

    def take(self, rows: slice) -> "Found":
        """Some of the spectra, in double precision, without names or labels."""
        axes, intensities = (
            [np.asarray(row, np.float64) for row in arrays[rows]]
            for arrays in (self.axes, self.intensities)
        )
        lasers = self.lasers_nm[rows] if len(self.lasers_nm) > 1 else self.lasers_nm
        return Found(axes, intensities, self.unit, self.how, lasers_nm=lasers)


def _numbers(array: Any) -> Floats:
    """An array of numbers is not copied, since a map's are many."""
    is_numeric = type(array) is np.ndarray and array.dtype.kind in "iuf"
    return np.asarray(array, None if is_numeric else np.float64)


def positions(**by_name: Any) -> list[pl.Series]:
    """A map's labels `x`, `y` and `z`, in the file's own unit."""
    return [pl.Series(name, np.asarray(by_name[name], np.float64)) for name in sorted(by_name)]


def one_unit(units: Iterable[str | None]) -> str | None:
    """The unit that all of a file's spectra share."""
    if len(distinct := set(units)) > 1:
        raise InputError("its spectra have different axis units. Export them separately.")
    return next(iter(distinct), None)


def own_names(labels: list[pl.Series]) -> list[str] | None:
    """A `spectrum_id` column, or else a column that reads like one and is distinct."""
    for column in labels:
        if vocabulary.means(r"spectrum[ _.-]?id", column.name):
            return column.cast(pl.String).replace("", None).to_list()
    for column in labels:
        if vocabulary.means(vocabulary.ID, column.name) and column.is_unique().all():
            return column.cast(pl.String).replace("", None).to_list()
    return None


@contextmanager
def as_file(data: bytes) -> Iterator[Path]:
    """For a library that takes only a path; the bytes may have come from a zip."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "spectra").write_bytes(data)
        yield Path(folder, "spectra")
