"""Sign flips of per-cluster contributions: tests, best sets, and Holm's adjustment."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from rqstats.core.arrays import Bools, Floats
from rqstats.core.options import LEVEL
from rqstats.core.parallel import Workers

NEGLIGIBLE = 1e-12
_BLOCK_CELLS = 2**17


def enumerates(clusters: int, flips: int) -> bool:
    return bool(2**clusters <= flips)


def negative_signs(
    clusters: int, flips: int, seed: int, rows: int = 4096, part: int = 0, parts: int = 1
) -> Iterator[Bools]:
    """The signs that all tests share, `rows` flips at a time; True stands for -1.

    The blocks are dealt into `parts` in turn, and those of `part` are given.
    """
    total = 2**clusters if enumerates(clusters, flips) else flips
    bits = np.random.PCG64([seed, 1]).advance(part * rows * clusters)
    for start in range(part * rows, total, parts * rows):
        numbers = np.arange(start, min(start + rows, total))
        if enumerates(clusters, flips):
            yield numbers[:, None] >> np.arange(clusters) & 1 == 1
        else:
            yield np.random.Generator(bits).random((len(numbers), clusters)) < 0.5
            bits.advance((parts - 1) * rows * clusters)


def flip_p_values(
    contributions: Floats, flips: int, seed: int, workers: Workers | None = None
) -> Floats:
    """Two-sided p-values for unitless `contributions` of shape (clusters, tests)."""
    contributions = np.where(np.abs(contributions) <= NEGLIGIBLE, 0.0, contributions)
    contributions, test = np.unique(contributions, axis=1, return_inverse=True)
    count = partial(_count_reached, contributions, flips, seed)
    if workers:
        pieces = [partial(count, part, workers.jobs) for part in range(workers.jobs)]
        reached = np.sum([one for _, one in workers.run(pieces, threads=True)], axis=0)
    else:
        reached = count(0, 1)
    return _p_values(reached[test], len(contributions), flips)


def _count_reached(contributions: Floats, flips: int, seed: int, part: int, parts: int) -> Floats:
    clusters, tests = contributions.shape
    observed = contributions.sum(axis=0)
    threshold = np.abs(observed) - NEGLIGIBLE * np.abs(contributions).sum(axis=0)
    reached, changes = np.zeros(tests), -2 * contributions
    rows = max(64, _BLOCK_CELLS // max(clusters, tests))
    for negative in negative_signs(clusters, flips, seed, rows, part, parts):
        sums = negative.astype(np.float64) @ changes
        sums += observed
        reached += (np.abs(sums, out=sums) >= threshold).sum(axis=0, dtype=np.int32)
    return reached


def _p_values(reached: Floats, clusters: int, flips: int) -> Floats:
    return reached / 2**clusters if enumerates(clusters, flips) else (reached + 1) / (flips + 1)


def best_sets(contests: Sequence[Floats], flips: int, seed: int) -> list[Bools]:
    """Who cannot be told from the best. A contest is unitless, of shape (entrants, clusters).

    With d(j) the contributions to j's lead over m, T is the largest sum d / sqrt(sum d^2) over
    the j for which d is not all zero. m is in the set if T's p under the flips is at least 0.05.
    """
    clusters = contests[0].shape[1]
    total = 2**clusters if enumerates(clusters, flips) else flips
    enough = math.ceil(LEVEL * total if enumerates(clusters, flips) else LEVEL * (flips + 1) - 1)
    needed, bounds = zip(*map(_leads_to_reach, contests), strict=True)
    reached = [np.zeros(len(one)) for one in contests]
    # By Chernoff's bound, the others would be kept with a chance of under 1e-30.
    hopeful = [np.e * total * one > enough * 1e-30 ** (1 / max(enough, 1)) for one in bounds]
    for negative in negative_signs(clusters, flips, seed, max(64, _BLOCK_CELLS // clusters)):
        open_ = [
            np.flatnonzero(a & (b < enough + 1)) for a, b in zip(hopeful, reached, strict=True)
        ]
        if not any(map(len, open_)):
            break
        signs = 1 - 2 * negative.T.astype(np.float64)
        for contest, leads, counts, own in zip(contests, needed, reached, open_, strict=True):
            sums = contest @ signs if len(own) else contest
            for m in own:
                counts[m] += np.count_nonzero((sums - sums[m] >= leads[m, :, None]).any(axis=0))
    return [
        (_p_values(counts, clusters, flips) >= LEVEL) | np.isinf(leads).all(axis=1)
        for leads, counts in zip(needed, reached, strict=True)
    ]


def _leads_to_reach(contest: Floats) -> tuple[Floats, Floats]:
    """[m, j]: the flipped lead of j over m that reaches m's T; infinite if they do not differ.
    And for each m, Hoeffding's bound on the share of all flips that reach it."""
    needed, sizes = np.full((len(contest),) * 2, np.inf), np.abs(contest).sum(axis=1)
    bounds = np.zeros(len(contest))
    for m, own in enumerate(contest):
        differs = (np.abs(contest - own) > NEGLIGIBLE).any(axis=1)
        d = contest[differs] - own
        norms = np.sqrt((d**2).sum(axis=1))
        rounding = NEGLIGIBLE * np.abs(d).sum(axis=1) + 1e-15 * (sizes[differs] + sizes[m])
        needed[m, differs] = (d.sum(axis=1) / norms).max(initial=-np.inf) * norms - rounding
        bounds[m] = np.exp(-((np.maximum(needed[m, differs], 0) / norms) ** 2) / 2).sum()
    return needed, bounds


def shortage(tests: int, clusters: int, flips: int) -> tuple[str, int] | None:
    """What is too few for any test of a Holm family to pass, and how many are needed."""
    if tests * 2.0 ** (1 - clusters) >= LEVEL:
        return "clusters", int(np.log2(tests / LEVEL)) + 2
    if not enumerates(clusters, flips) and tests / (flips + 1) >= LEVEL:
        return "flips", round(tests / LEVEL)
    return None


def holm(p_values: Floats) -> Floats:
    """As statsmodels gives it, whose import would be a fifth of a whole `infer`.

    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
