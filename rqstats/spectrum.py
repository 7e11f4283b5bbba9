"""Spectra as arrays: what perturbations, measures and tasks work on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np

from rqstats.arrays import Floats, Ints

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


@dataclass(frozen=True, eq=False)
class SpectrumSet:
    """Each distinct axis is held once, and intensities in their stored type until they are used."""

    ids: list[str]
    axes: list[Floats]
    axis_of: Ints
    values: Floats
    starts: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Spectrum]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, at: int) -> Spectrum:
        intensity = np.array(self._stored(at), np.float64)
        return Spectrum(self.ids[at], self.axes[self.axis_of[at]], intensity)

    def _stored(self, at: int) -> Floats:
        return self.values[self.starts[at] : self.starts[at + 1]]

    def take(self, rows: Ints) -> "SpectrumSet":
        if np.array_equal(rows, np.arange(len(self))):
            return self
        axes, axis_of = np.unique(self.axis_of[rows], return_inverse=True)
        return SpectrumSet(
            [self.ids[at] for at in rows],
            [self.axes[at] for at in axes],
            axis_of,
            np.concatenate([self._stored(at) for at in rows]),
            np.r_[0, np.cumsum(np.diff(self.starts)[rows])],
        )


class _Same:
    """A cache key that equals only a key of the very same array."""

    __slots__ = ("array",)

    def __init__(self, array: Floats) -> None:
        self.array = array

    def __hash__(self) -> int:
        return id(self.array)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self.array is other.array


def per_array(size: int) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Remember the last results of a function whose first argument is a read-only array.

    Spectra share an axis, and axis perturbations share intensities, so much work repeats.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        @lru_cache(size)
        def remembered(key: _Same, *args: Any) -> Result:
            return function(key.array, *args)

        @wraps(function)
        def call(array: Floats, *args: Any) -> Result:
            return remembered(_Same(array), *args)

        return call

    return decorate
