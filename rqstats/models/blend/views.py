"""The views of a model's inputs: eight usual preprocessings, each a chain of operations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats, Ints
from rqstats.core.filters import gaussian_filtered, gaussian_weights, standardised

FINGERPRINT = "fingerprint_"  # begins the name of a view of that region alone
_FINGERPRINT_CM = 400, 1800
_FEWEST_FINGERPRINT_POINTS = 50
_LARGEST_FINGERPRINT_SHARE = 0.8
_ALSO_OF_THE_WHOLE = ("as_is", "slope", "bands_snv", "slope_snv")

Stretches = list[slice]


class Operation(Protocol):
    def __call__(self, x: Floats, stretches: Stretches) -> Floats:
        """The rows after it."""

    def pulled_back(self, gradient: Floats, x: Floats, stretches: Stretches) -> Floats:
        """From the gradients in its results for the rows `x`, those in the rows themselves."""


def _by_stretch(function: Callable[[Floats], Floats], x: Floats, stretches: Stretches) -> Floats:
    return function(x) if len(stretches) == 1 else np.hstack([function(x[:, s]) for s in stretches])


def _unfiltered(gradient: Floats, weights: Floats, stretches: Stretches) -> Floats:
    """A gradient, pulled back through a filter of these weights that repeats the end points."""
    from scipy.signal import fftconvolve

    def of_stretch(part: Floats) -> Floats:
        padded = fftconvolve(part, weights[None], axes=1)
        inner = len(weights) // 2 + np.arange(1, part.shape[1])
        return np.add.reduceat(padded, np.r_[0, inner], axis=1)

    return _by_stretch(of_stretch, gradient, stretches)


@dataclass(frozen=True)
class Gaussian:
    sigma: float
    order: int

    def __call__(self, x: Floats, stretches: Stretches) -> Floats:
        return gaussian_filtered(x, stretches, self.sigma, self.order)

    def pulled_back(self, gradient: Floats, x: Floats, stretches: Stretches) -> Floats:
        weights, reach = gaussian_weights(self.sigma, self.order)
        return _unfiltered(gradient, weights[: 2 * reach + 1], stretches)


@dataclass(frozen=True)
class Bands:
    """The lightly smoothed spectrum, less the running mean of its running minimum."""

    light = Gaussian(1, 0)
    heavier = Gaussian(1.5, 0)

    @staticmethod
    def window(x: Floats) -> int:
        return int(max(5, x.shape[1] // 20)) | 1

    def __call__(self, x: Floats, stretches: Stretches) -> Floats:
        from scipy.ndimage import minimum_filter1d, uniform_filter1d

        def baseline(smooth: Floats) -> Floats:
            lowest = minimum_filter1d(smooth, self.window(x), mode="nearest")
            return np.asarray(uniform_filter1d(lowest, self.window(x), mode="nearest"))

        return self.light(x, stretches) - _by_stretch(
            baseline, self.heavier(x, stretches), stretches
        )

    def pulled_back(self, gradient: Floats, x: Floats, stretches: Stretches) -> Floats:
        window = self.window(x)
        on_lowest = _unfiltered(gradient, np.full(window, 1 / window), stretches)
        smooth = self.heavier(x, stretches)
        places = np.hstack(
            [part.start + _lowest_places(smooth[:, part], window) for part in stretches]
        )
        on_smooth = np.zeros(x.shape)
        np.add.at(on_smooth, (np.arange(len(x))[:, None], places), on_lowest)
        of_baseline = self.heavier.pulled_back(on_smooth, x, stretches)
        return self.light.pulled_back(gradient, x, stretches) - of_baseline


def _lowest_places(x: Floats, window: int) -> Ints:
    """Where the minimum about each point lies."""
    from scipy.ndimage import minimum_filter1d

    order = x.argsort(axis=1)
    lowest_ranks = minimum_filter1d(order.argsort(axis=1), window, mode="nearest")
    return np.take_along_axis(order, lowest_ranks, axis=1)


@dataclass(frozen=True)
class Root:
    """Of the positive part."""

    def __call__(self, x: Floats, stretches: Stretches) -> Floats:
        return np.sqrt(np.maximum(x, 0))

    def pulled_back(self, gradient: Floats, x: Floats, stretches: Stretches) -> Floats:
        return np.asarray(gradient / np.where(x > 0, 2 * self(x, stretches), np.inf))


@dataclass(frozen=True)
class Snv:
    def __call__(self, x: Floats, stretches: Stretches) -> Floats:
        return standardised(x)

    def pulled_back(self, gradient: Floats, x: Floats, stretches: Stretches) -> Floats:
        shape = standardised(x)
        along = shape * (gradient * shape).mean(axis=1, keepdims=True)
        spread = np.where(shape.any(axis=1), x.std(axis=1), np.inf)[:, None]
        return np.asarray((gradient - gradient.mean(axis=1, keepdims=True) - along) / spread)


Chain = tuple[Operation, ...]
CHAINS: dict[str, Chain] = {
    "as_is": (),
    "smooth": (Gaussian(2, 0),),
    "slope": (Gaussian(10, 1),),
    "slope_snv": (Gaussian(10, 1), Snv()),
    "curvature": (Gaussian(8, 2),),
    "bands_snv": (Bands(), Snv()),
    "root_snv": (Bands(), Root(), Snv()),
    "fine_slope_snv": (Gaussian(3, 1), Snv()),
}


class Region(NamedTuple):
    points: slice
    stretches: Stretches


@dataclass(frozen=True, eq=False)
class Layout:
    """The views that a grid has."""

    grid: Floats

    @cached_property
    def regions(self) -> dict[str, Region]:
        """By the beginning of their views' names."""
        regions = {"": slice(0, len(self.grid))}
        low, high = _FINGERPRINT_CM
        start, stop = int(self.grid.searchsorted(low)), int(self.grid.searchsorted(high, "right"))
        if _FEWEST_FINGERPRINT_POINTS <= stop - start < _LARGEST_FINGERPRINT_SHARE * len(self.grid):
            regions[FINGERPRINT] = slice(start, stop)
        return {
            name: Region(part, gaps.stretches(self.grid[part])) for name, part in regions.items()
        }

    @property
    def names(self) -> list[str]:
        if FINGERPRINT not in self.regions:
            return list(CHAINS)
        return [*(FINGERPRINT + name for name in CHAINS), *_ALSO_OF_THE_WHOLE]


class Views:
    """Some inputs in any view. Views that begin alike share that work."""

    def __init__(self, x: Floats, layout: Layout) -> None:
        self._x = x
        self._regions = layout.regions
        self._known: dict[tuple[str, Chain], Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        return self._after(*_parts(name))

    def _after(self, prefix: str, chain: Chain) -> Floats:
        if (prefix, chain) not in self._known:
            points, stretches = self._regions[prefix]
            if chain:
                self._known[prefix, chain] = chain[-1](self._after(prefix, chain[:-1]), stretches)
            else:
                self._known[prefix, chain] = np.ascontiguousarray(self._x[:, points], np.float64)
        return self._known[prefix, chain]

    def pulled_back(self, name: str, gradient: Floats) -> Floats:
        """From each input's gradient in that view, its gradient in the input itself."""
        prefix, chain = _parts(name)
        points, stretches = self._regions[prefix]
        for place in reversed(range(len(chain))):
            gradient = chain[place].pulled_back(
                gradient, self._after(prefix, chain[:place]), stretches
            )
        whole = np.zeros(self._x.shape)
        whole[:, points] = gradient
        return whole


def _parts(name: str) -> tuple[str, Chain]:
    return FINGERPRINT * name.startswith(FINGERPRINT), CHAINS[name.removeprefix(FINGERPRINT)]
