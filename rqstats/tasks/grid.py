"""The task grid, which every spectrum must cover in every condition."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rqstats.core import gaps, limits
from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.errors import InputError, count, some
from rqstats.core.limits import check_limit
from rqstats.core.spectrum import FEWEST_POINTS, SpectrumSet

Even = tuple[float, float, float]  # start, stop and step
_PROBES = 2000
# Under this share of the spectra may cost the others at most that share of their grid.
_REFUSED = 0.1, 0.2
_NOTED = 0.25, 0.02


def task_grid(
    spectra: SpectrumSet, coverages: Sequence[Floats], given: Even | None
) -> tuple[Floats, list[str]]:
    """The given grid or the default one, without its points in gaps, and any cautions about it.

    `coverages` has the stretches that each spectrum covers in all conditions.
    """
    lows = np.array([coverage[0, 0] for coverage in coverages])
    highs = np.array([coverage[-1, 1] for coverage in coverages])
    if given is None:
        span = np.quantile(lows, 0.1, method="lower"), np.quantile(highs, 0.9, method="higher")
        whole = _default_grid(spectra, lows.max(), highs.min())
    else:
        span = given[:2]
        whole = _even(*given)
        if len(whole) and len(short := np.flatnonzero((lows > whole[0]) | (highs < whole[-1]))):
            raise InputError(
                f"the task grid, {whole[0]:g} to {whole[-1]:g} cm-1, is not covered in every "
                f"condition by {_named(spectra, coverages, short)}. Nothing is extrapolated: "
                "narrow task_grid, or `exclude` those spectra."
            )
    grid = gaps.covered_by_all(coverages, whole)
    cautions = list(_check_costs(spectra, coverages, np.linspace(*span, _PROBES)))
    if given is None and len(grid) >= FEWEST_POINTS:
        sizes = np.diff(gaps.stretch_bounds(grid))
        grid = grid[np.repeat(sizes >= FEWEST_POINTS, sizes)]
    if len(grid) < FEWEST_POINTS:
        raise InputError(
            "the task grid has under three points: in some condition "
            f"{spectra.ids[lows.argmax()]!r} starts at {lows.max():g} cm-1, and "
            f"{spectra.ids[highs.argmin()]!r} ends at {highs.min():g}. "
            "Use spectra that overlap, smaller alphas or a finer task_grid."
        )
    if given is not None and given[2] > 2 * (step := _measured_step(spectra)):
        cautions.append(
            f"the task grid's step of {given[2]:g} cm-1 skips most measured points, which are "
            f"{step:.3g} apart. Narrow bands may be lost, and noise is not averaged. Use a finer "
            "`task_grid`, or none."
        )
    return grid, cautions


def _default_grid(spectra: SpectrumSet, low: float, high: float) -> Floats:
    """The shared axis from `low` to `high`, or an even grid if the axes differ."""
    if len(spectra.axes) > 1:
        return _even(low, high, _measured_step(spectra))
    [axis] = spectra.axes
    return axis[(axis >= low) & (axis <= high)]


def _measured_step(spectra: SpectrumSet) -> float:
    """The typical distance between measured points, in cm-1."""
    steps = np.array([np.median(np.diff(axis)) for axis in spectra.axes])
    return float(np.median(steps[spectra.axis_of]))


def _even(start: float, stop: float, step: float) -> Floats:
    """Points a `step` apart, from `start` up to `stop`."""
    points = math.floor(min((stop - start) / step, 1e18) + 1e-9) + 1
    check_limit(points, limits.POINTS, "points on the task grid")
    return np.minimum(start + step * np.arange(points, dtype=np.float64), stop)


def _check_costs(
    spectra: SpectrumSet, coverages: Sequence[Floats], probes: Floats
) -> Iterator[str]:
    """Refuse, or give a caution, if a few short or holed spectra crop all the others."""
    numbers: dict[bytes, int] = {}
    kind_of = np.array(
        [numbers.setdefault(coverage.tobytes(), len(numbers)) for coverage in coverages]
    )
    firsts = np.unique(kind_of, return_index=True)[1]
    misses = np.array([~gaps.covers(coverages[row], probes) for row in firsts])
    for few, most_lost in (_REFUSED, _NOTED):
        culprits, lost = _costliest(misses, kind_of, few)
        if lost > most_lost:
            said = (
                f"{count(len(culprits), 'spectrum', 'spectra')} would cost the others {lost:.0%} "
                f"of their task grid, covering only this, in cm-1: "
                f"{_named(spectra, coverages, culprits)}. `exclude` what is at fault, or set "
                "`crop` to a range that all cover."
            )
            if (few, most_lost) == _REFUSED:
                raise InputError(said)
            yield said.replace("would cost", "cost" + "s" * (len(culprits) == 1), 1)


def _costliest(misses: Bools, kind_of: Ints, few: float) -> tuple[Ints, float]:
    """Under `few` of the spectra, and the share of the others' points that they miss.

    `misses` has a row of probes for each kind of coverage, and `kind_of` each spectrum's kind.
    """
    most = math.ceil(few * len(kind_of) - 1e-9) - 1
    sizes = np.bincount(kind_of)
    is_rare = np.einsum("k,kp->p", sizes, misses) <= most
    by_cost = np.argsort(-misses[:, is_rare].sum(axis=1), kind="stable")
    worst = by_cost[np.cumsum(sizes[by_cost]) <= most]
    rest_cover = ~np.delete(misses, worst, axis=0).any(axis=0)
    costs = misses[worst][:, rest_cover]
    lost = costs.any(axis=0).mean() if costs.size else 0.0
    # Those that miss a mere sliver are not worth naming beside the others.
    named = worst[costs.sum(axis=1) > 0.05 * costs.sum(axis=1).max(initial=0)]
    return np.flatnonzero(np.isin(kind_of, named)), float(lost)


def _named(spectra: SpectrumSet, coverages: Sequence[Floats], rows: Ints) -> str:
    """Words for these spectra and what they cover."""
    spans = (f"{spectra.ids[row]!r} ({gaps.in_words(coverages[row])})" for row in rows)
    return some(spans, len(rows))
