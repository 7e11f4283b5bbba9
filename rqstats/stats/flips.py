"""Sign-flip tests of per-cluster contributions, and Holm's adjustment."""

import gc
from collections.abc import Iterator

import numpy as np

from rqstats.arrays import Bools, Floats

NEGLIGIBLE = 1e-12
_BLOCK_CELLS = 2**19


def enumerates(clusters: int, flips: int) -> bool:
    return bool(2**clusters <= flips)


def negative_signs(clusters: int, flips: int, seed: int, rows: int = 4096) -> Iterator[Bools]:
    """The signs that all tests share, `rows` flips at a time; True stands for -1."""
    if enumerates(clusters, flips):
        for start in range(0, 2**clusters, rows):
            numbers = np.arange(start, min(start + rows, 2**clusters))
            yield numbers[:, None] >> np.arange(clusters) & 1 == 1
        return
    generator = np.random.default_rng([seed, 1])
    for start in range(0, flips, rows):
        yield generator.random((min(rows, flips - start), clusters)) < 0.5


def flip_p_values(contributions: Floats, flips: int, seed: int) -> Floats:
    """Two-sided p-values for unitless `contributions` of shape (clusters, tests)."""
    contributions = np.where(np.abs(contributions) <= NEGLIGIBLE, 0.0, contributions)
    contributions, test = np.unique(contributions, axis=1, return_inverse=True)
    clusters, tests = contributions.shape
    observed = contributions.sum(axis=0)
    threshold = np.abs(observed) - NEGLIGIBLE * np.abs(contributions).sum(axis=0)
    reached = np.zeros(tests)
    rows = max(64, _BLOCK_CELLS // max(clusters, tests))
    for negative in negative_signs(clusters, flips, seed, rows):
        sums = observed - 2 * (negative.astype(np.float64) @ contributions)
        reached += np.count_nonzero(np.abs(sums) >= threshold, axis=0)
    if enumerates(clusters, flips):
        return np.asarray(reached[test] / 2**clusters)
    return np.asarray((reached[test] + 1) / (flips + 1))


def holm(p_values: Floats) -> Floats:
    from statsmodels.stats.multitest import multipletests

    gc.freeze()  # statsmodels calls gc.collect(), which would walk every imported module
    try:
        return np.asarray(multipletests(p_values, method="holm")[1])
    finally:
        gc.unfreeze()
