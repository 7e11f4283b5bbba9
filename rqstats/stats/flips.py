"""Sign flips of per-cluster contributions: tests, and Holm's adjustment."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rqstats.core.arrays import Bools, Floats
from rqstats.core.options import LEVEL
from rqstats.core.parallel import Workers

NEGLIGIBLE = 1e-12
_BLOCK_CELLS = 2**17


def enumerates(clusters: int, flips: int) -> bool:
    """Whether all sign patterns are tried, since they are no more than the flips."""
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
        reached = np.sum([counts for _, counts in workers.run(pieces, threads=True)], axis=0)
    else:
        reached = count(0, 1)
    return p_values_of(reached[test], len(contributions), flips)


def _count_reached(contributions: Floats, flips: int, seed: int, part: int, parts: int) -> Floats:
    """For each test, how many of this part's flips reach its observed sum in size."""
    clusters, tests = contributions.shape
    observed = contributions.sum(axis=0)
    threshold = np.abs(observed) - NEGLIGIBLE * np.abs(contributions).sum(axis=0)
    reached = np.zeros(tests)
    changes = -2 * contributions
    rows = max(64, _BLOCK_CELLS // max(clusters, tests))
    for negative in negative_signs(clusters, flips, seed, rows, part, parts):
        sums = negative.astype(np.float64) @ changes
        sums += observed
        reached += (np.abs(sums, out=sums) >= threshold).sum(axis=0, dtype=np.int32)
    return reached


def p_values_of(reached: Floats, clusters: int, flips: int) -> Floats:
    """From the number of flips that reached the observed statistic."""
    return reached / 2**clusters if enumerates(clusters, flips) else (reached + 1) / (flips + 1)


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
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
