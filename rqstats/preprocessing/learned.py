"""Steps that learn from train spectra. Each returns the transform of other spectra."""

from functools import partial

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.preprocessing.baselines import polynomials
from rqstats.preprocessing.registry import built_in
from rqstats.preprocessing.scaling import ROUNDING
from rqstats.preprocessing.step import Transform
from rqstats.stats.components import leading_components

_NO_SLOPE = "it is unlike the mean train spectrum: its slope on that is not positive"


@built_in(restores=True, learns=True)
def pca(train: Floats, wavenumber: Floats, components: int = 10) -> Transform:
    """The reconstruction from the exact leading components, about the mean train spectrum.

    >>> pca(np.array([[0.0, 1], [2, 1]]), np.arange(2), components=1)(np.array([[5.0, 7]]))
    array([[5., 1.]])
    """
    return partial(_reconstructed, *leading_components(train, components))


def _reconstructed(mean: Floats, components: Floats, x: Floats) -> Floats:
    return np.asarray((x - mean) @ components.T @ components + mean)


@built_in(learns=True, undefined_when=_NO_SLOPE)
def emsc(train: Floats, wavenumber: Floats, order: int = 2) -> Transform:
    """Regress on a polynomial and the mean train spectrum; remove the first, divide by the slope.

    >>> mean = np.array([[0.0, 1, 0, 0]])
    >>> emsc(mean, np.arange(4), order=1)(3 * mean + np.arange(4)).round(9) + 0
    array([[0., 1., 0., 0.]])
    """
    return partial(_corrected, train.mean(axis=0), polynomials(wavenumber, order))


@built_in(learns=True, undefined_when=_NO_SLOPE)
def msc(train: Floats, wavenumber: Floats) -> Transform:
    """`emsc` with a constant for its polynomial.

    >>> msc(np.array([[0.0, 1, 0]]), np.arange(3))(np.array([[5.0, 7, 5]])).round(9) + 0
    array([[0., 1., 0.]])
    """
    return partial(_corrected, train.mean(axis=0), polynomials(wavenumber, 0))


def _corrected(mean: Floats, basis: Floats, x: Floats) -> Floats:
    own = mean - mean @ basis.T @ basis
    size = float(np.linalg.norm(own))
    size = size if size > ROUNDING * np.linalg.norm(mean) else np.nan
    slope = x @ own[:, None] / size**2
    slope[slope[:, 0] * size <= ROUNDING * np.linalg.norm(x, axis=1)] = np.nan
    return np.asarray((x - (x - slope * mean) @ basis.T @ basis) / slope)
