"""Exact principal components."""

import numpy as np

from rqstats.core.arrays import Floats

_ROUNDING = 1e-13  # of the largest variance


def leading_components(x: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean row, and up to `count` orthonormal rows, by falling variance about it.

    Directions in which x does not vary are left out.

    >>> mean, components = leading_components(np.array([[0.0, 1], [2, 1], [4, 1]]), 2)
    >>> mean, abs(components)
    (array([2., 1.]), array([[1., 0.]]))
    """
    from scipy.linalg import eigh

    mean = x.mean(axis=0, dtype=np.float64)
    centred = x - mean
    wide = len(x) < x.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    variances, vectors = eigh(gram, subset_by_index=(max(0, len(gram) - count), len(gram) - 1))
    kept = np.flatnonzero(variances > _ROUNDING * max(variances[-1], 0))[::-1]
    vectors = vectors[:, kept].T
    return mean, vectors @ centred / np.sqrt(variances[kept, None]) if wide else vectors
