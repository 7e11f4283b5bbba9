"""Check a spectra table, naming the spectra at fault, and turn it into arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rqstats.core import limits
from rqstats.core.arrays import Floats
from rqstats.core.errors import quoted, within
from rqstats.core.limits import check_limit
from rqstats.core.spectrum import FEWEST_POINTS, LARGEST_INTENSITY, SpectrumSet
from rqstats.io.table import UserTable
from rqstats.schemas.tables import checked

SPECTRUM_COLUMNS = ("spectrum_id", "wavenumber", "intensity")


@dataclass
class Rejects:
    """Faulty spectra that are left out, where a fault would otherwise refuse them all."""

    allowed: Collection[str] | None = ()  # their ids; None allows any
    reasons: dict[str, str] = field(default_factory=dict)
    keeps_rows: bool = False  # their rows stay in the table, without intensities

    def takes(self, spectrum_id: str, reason: str) -> bool:
        """Note the spectrum and its fault, if it may be left out."""
        if self.allowed is not None and spectrum_id not in self.allowed:
            return False
        self.reasons[spectrum_id] = reason
        return True


def checked_spectra(table: UserTable, rejects: Rejects | None = None) -> pl.DataFrame:
    """Ids as text and axes ascending, in the table's own row order."""
    their_names = table.require(SPECTRUM_COLUMNS)
    ids = table.texts(their_names["spectrum_id"])
    frame = table.frame.rename({theirs: ours for ours, theirs in their_names.items()})
    for name in SPECTRUM_COLUMNS[1:]:
        dtype = frame.schema[name]
        if not (isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()):
            table.problems.append(
                f"{name} must hold lists of numbers. `rqstats import` makes them."
            )
        elif isinstance(dtype, pl.Array):
            frame = frame.with_columns(pl.col(name).arr.to_list())
    table.refuse()
    frame = frame.with_columns(spectrum_id=ids)
    with within(table.source):
        longest = frame.select(pl.col("wavenumber").list.len().max().fill_null(0)).item()
        check_limit(longest, limits.POINTS, "points in a spectrum")
    faults: dict[str, list[str]] = {}
    descending = np.zeros(frame.height, bool)
    kept = np.ones(frame.height, bool)
    for row, (axis, intensity) in enumerate(
        zip(frame["wavenumber"], frame["intensity"], strict=True)
    ):
        if axis is None or intensity is None:
            fault: str | None = (
                "no axis or no intensities. Leave them out (in a study, by `exclude`)"
            )
        else:
            points = axis.to_numpy().astype(np.float64)
            fault = _fault(points, intensity.to_numpy().astype(np.float64))
            descending[row] = not fault and points[0] > points[-1]
        if fault and rejects and rejects.takes(ids[row], f"it has {fault.partition('. ')[0]}"):
            kept[row] = False
        elif fault:
            faults.setdefault(fault, []).append(ids[row])
    if repeated := ids.filter(ids.is_duplicated()).unique(maintain_order=True).to_list():
        faults["repeated ids. Give each its own spectrum_id"] = repeated
    table.problems += [f"spectra {quoted(names)} have {fault}." for fault, names in faults.items()]
    table.refuse()
    if descending.any():
        frame = frame.with_columns(
            pl.when(pl.Series(descending)).then(pl.col(name).list.reverse()).otherwise(name)
            for name in SPECTRUM_COLUMNS[1:]
        )
    if rejects and rejects.keeps_rows:  # such a table is only predicted from
        return frame.with_columns(pl.when(pl.Series(kept)).then("intensity"))
    frame = frame if kept.all() else frame.filter(kept)
    for part in frame.iter_slices(2048):  # checks of whole list columns take much memory
        checked("spectra", part, table.source)
    return frame


def _fault(axis: Floats, intensity: Floats) -> str | None:
    """What is wrong with a spectrum and how to fix it; None if it is sound."""
    if len(axis) != len(intensity):
        return "an axis and intensities of different lengths. Export them again"
    if len(axis) < FEWEST_POINTS:
        return "under three points. Leave them out (in a study, by `exclude`)"
    if not (np.isfinite(axis).all() and np.abs(intensity).max() < LARGEST_INTENSITY):
        return "values that are missing, not finite or beyond 1e36. Correct or `exclude` them"
    steps = np.diff(axis)
    if steps.min() > 0 or steps.max() < 0:
        return None
    if len(np.unique(axis)) < len(axis):
        return "repeated axis values. Keep one point for each"
    return "an axis that neither ascends nor descends. Sort their points"


def spectra_frame(
    ids: Sequence[str], axes: Sequence[Floats], intensities: Sequence[Floats]
) -> pl.DataFrame:
    """A spectra table without labels."""
    return pl.DataFrame(
        {
            "spectrum_id": pl.Series(ids, dtype=pl.String),
            "wavenumber": _lists(axes),
            "intensity": _lists(intensities),
        }
    )


def _lists(rows: Sequence[Floats]) -> pl.Series:
    if len(set(map(len, rows))) == 1 and len(rows[0]):  # much the faster
        return pl.Series(np.array(rows)).arr.to_list()
    return pl.Series([pl.Series(row) for row in rows])


def spectrum_set(frame: pl.DataFrame) -> SpectrumSet:
    """A checked table's spectra as arrays, in its order."""
    axes: dict[bytes, int] = {}
    axis_of = [
        axes.setdefault(axis.to_numpy().astype(np.float64).tobytes(), len(axes))
        for axis in frame["wavenumber"]
    ]
    return SpectrumSet(
        frame["spectrum_id"].to_list(),
        [np.frombuffer(axis) for axis in axes],
        np.array(axis_of),
        frame["intensity"].explode().to_numpy(),
        np.r_[0, np.cumsum(frame["intensity"].list.len().to_numpy(), dtype=np.int64)],
    )
