"""What a reader finds in a file, and its axis as a Raman shift."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rqstats.arrays import Floats
from rqstats.errors import InputError
from rqstats.io.instruments import vocabulary

_ABSOLUTE_CM = 7_000  # no Raman spectrum starts this far from the laser line


@dataclass(frozen=True)
class Choices:
    laser_nm: float | None = None
    intensity_column: str | None = None
    spectra_in: str | None = None


@dataclass(frozen=True)
class Found:
    axes: Sequence[Floats]
    intensities: Sequence[Floats]
    unit: str | None  # "cm-1", "nm", "pixel" or another name; None if the file does not say
    how: str
    names: list[str] | None = None
    labels: list[pl.Series] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def own_names(labels: list[pl.Series]) -> list[str] | None:
    """A `spectrum_id` column, or else a column that reads like one and is distinct."""
    for column in labels:
        if vocabulary.means(r"spectrum[ _.-]?id", column.name):
            return column.replace("", None).to_list()
    for column in labels:
        if vocabulary.means(vocabulary.ID, column.name) and column.is_unique().all():
            return column.replace("", None).to_list()
    return None


def counts_up(values: Floats) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., in either direction."""
    ordered = values[::-1] if len(values) and values[0] > values[-1] else values
    return len(values) > 1 and ordered[0] in (0, 1) and bool((np.diff(ordered) == 1).all())


def in_raman_shift(found: Found, choices: Choices) -> Found:
    if not found.axes or not all(len(axis) for axis in found.axes):
        raise InputError("a spectrum in it has no points. Export it again.")
    unit, laser = found.unit, choices.laser_nm
    low, high = min(axis.min() for axis in found.axes), max(axis.max() for axis in found.axes)
    if unit is None and counts_up(found.axes[0]):
        unit = "pixel"
    elif unit is None and laser is not None and 0.8 * laser < low and high < 1.7 * laser:
        unit = "nm"
    if unit == "nm":
        if laser is None or low <= 0:
            raise InputError(
                f"the axis is in nm ({low:g} to {high:g}), so a Raman shift needs the laser line. "
                "Give it with --laser-nm."
            )
        axes = [1e7 / laser - 1e7 / axis for axis in found.axes]
        return replace(found, axes=axes, how=f"{found.how}; from nm, laser line {laser:g} nm")
    if unit not in (None, "cm-1") or low > _ABSOLUTE_CM:
        what = {"pixel": "pixels", "cm-1": "absolute wavenumbers"}.get(unit or "cm-1", unit)
        raise InputError(
            f"the axis is in {what} ({low:g} to {high:g}). Calibrate it, and export the spectra "
            "with the Raman shift in cm-1."
        )
    return found if unit else replace(found, how=f"{found.how}; no unit given, taken as cm-1")
