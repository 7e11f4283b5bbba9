"""Spectra as arrays: what perturbations, measures and tasks work on."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, some

LARGEST_INTENSITY = 1e36  # tasks round to float32
FEWEST_POINTS = 3  # of a spectrum, a grid or a stretch
MAD_OF_NORMAL = 0.6744897501960817

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, slots=True)
class Spectrum:
    """Two read-only float64 arrays of one length. The axis ascends, in cm-1."""

    id: str
    wavenumber: Floats
    intensity: Floats

    def __post_init__(self) -> None:
        self.wavenumber.setflags(write=False)
        self.intensity.setflags(write=False)

    @classmethod
    def of(cls, intensity: ArrayLike, step: float = 1.0) -> "Spectrum":
        """A spectrum on an even axis from 0, for examples."""
        values = np.array(intensity, np.float64)
        return cls("example", step * np.arange(len(values), dtype=np.float64), values)


@dataclass(frozen=True, eq=False)
class SpectrumSet:
    """Each distinct axis is held once, and intensities in their stored type until they are used."""

    ids: list[str]
    axes: list[Floats]
    axis_of: Ints
    values: Floats
    starts: Ints

    @classmethod
    def on_one_axis(cls, ids: list[str], axis: Floats, x: Floats) -> "SpectrumSet":
        """From a matrix with a spectrum in each row."""
        starts = len(axis) * np.arange(len(x) + 1)
        return cls(ids, [axis], np.zeros(len(x), np.int64), x.ravel(), starts)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Spectrum]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Spectrum:
        intensity = np.array(self.stored(row), np.float64)
        return Spectrum(self.ids[row], self.axes[self.axis_of[row]], intensity)

    def by_id(self, spectrum_id: str) -> Spectrum:
        """The spectrum that has this id."""
        return self[self._rows[spectrum_id]]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {spectrum_id: row for row, spectrum_id in enumerate(self.ids)}

    def stored(self, row: int) -> Floats:
        """A row's intensities in their stored type, without a copy."""
        return self.values[self.starts[row] : self.starts[row + 1]]

    def take(self, rows: Ints) -> "SpectrumSet":
        """Only these rows, in this order."""
        if np.array_equal(rows, np.arange(len(self))):
            return self
        axes, axis_of = np.unique(self.axis_of[rows], return_inverse=True)
        return SpectrumSet(
            [self.ids[row] for row in rows],
            [self.axes[number] for number in axes],
            axis_of,
            np.concatenate([self.stored(row) for row in rows]),
            np.r_[0, np.cumsum(np.diff(self.starts)[rows])],
        )

    def cropped(self, low: float, high: float) -> "SpectrumSet":
        """Each spectrum's points from `low` to `high` cm-1. Each must keep three."""
        kept = [
            slice(axis.searchsorted(low), axis.searchsorted(high, "right")) for axis in self.axes
        ]
        parts = [self.stored(row)[kept[axis]] for row, axis in enumerate(self.axis_of)]
        if short := [row for row, part in enumerate(parts) if len(part) < FEWEST_POINTS]:
            spans = (
                "{!r} ({:g} to {:g})".format(self.ids[row], *self[row].wavenumber[[0, -1]])
                for row in short
            )
            raise InputError(
                f"the crop, {low:g} to {high:g} cm-1, leaves under three points of "
                f"{some(spans, len(short))}. Crop within their axes, or `exclude` them."
            )
        # Axes that differed only outside the crop are now one.
        distinct: dict[bytes, int] = {}
        axes = (axis[part].tobytes() for axis, part in zip(self.axes, kept, strict=True))
        axis_of = np.array([distinct.setdefault(axis_bytes, len(distinct)) for axis_bytes in axes])[
            self.axis_of
        ]
        starts = np.r_[0, np.cumsum(list(map(len, parts)))]
        return SpectrumSet(
            self.ids, list(map(np.frombuffer, distinct)), axis_of, np.concatenate(parts), starts
        )


def check_axis(axis: Floats) -> None:
    """Refuse a user's `wavenumber` that is not a list of numbers that run one way."""
    if axis.ndim == 1 and len(axis) >= FEWEST_POINTS and np.isfinite(axis).all():
        steps = np.diff(axis)
        if steps.min() > 0 or steps.max() < 0:
            return
    raise InputError("wavenumber must be three numbers or more that ascend or descend.")


def per_array(size: int) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Remember the last results of a function whose first argument is a read-only array.

    Spectra share an axis, and axis perturbations share intensities, so much work repeats.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        held: OrderedDict[Any, tuple[Floats, Result]] = OrderedDict()

        @wraps(function)
        def call(array: Floats, *args: Any) -> Result:
            key = id(array), args  # holding the array keeps its id from being used again
            held[key] = remembered = held.pop(key, None) or (array, function(array, *args))
            if len(held) > size:
                held.popitem(last=False)
            return remembered[1]

        return call

    return decorate
