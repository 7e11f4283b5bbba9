"""Steps that learn from train spectra. Each gives plain arrays, and has a function to use them."""

import numpy as np

from rqstats.core.arrays import Arrays, Floats
from rqstats.preprocessing.baselines import polynomials
from rqstats.preprocessing.registry import built_in
from rqstats.preprocessing.scaling import ROUNDING
from rqstats.stats.components import leading_components

_NO_SLOPE = "it is unlike the mean train spectrum: its slope on that is not positive"


def _reconstructed(x: Floats, mean: Floats, components: Floats) -> Floats:
    """Each row as far as the components can give it."""
    return np.asarray((x - mean) @ components.T @ components + mean)


@built_in(restores=True, use_learned=_reconstructed)
def pca(train: Floats, wavenumber: Floats, components: int = 10) -> Arrays:
    """The reconstruction from the exact leading components, about the mean train spectrum.

    >>> learned = pca(np.array([[0.0, 1], [2, 1]]), np.arange(2), components=1)
    >>> pca.use_learned(np.array([[5.0, 7]]), **learned)
    array([[5., 1.]])
    """
    mean, leading = leading_components(train, components)
    return {"mean": mean, "components": leading}


def _corrected(x: Floats, mean: Floats, basis: Floats) -> Floats:
    """Each row less its polynomial, over its slope on the mean; NaN unless that is positive."""
    bands = mean - mean @ basis.T @ basis
    size = float(np.linalg.norm(bands))
    if size <= ROUNDING * np.linalg.norm(mean):
        return np.full(x.shape, np.nan)
    slope = x @ bands[:, None] / size**2
    slope[slope[:, 0] * size <= ROUNDING * np.linalg.norm(x, axis=1)] = np.nan
    return np.asarray((x - (x - slope * mean) @ basis.T @ basis) / slope)


@built_in(use_learned=_corrected, undefined_when=_NO_SLOPE)
def emsc(train: Floats, wavenumber: Floats, order: int = 2) -> Arrays:
    """Regress on a polynomial and the mean train spectrum; remove the first, divide by the slope.

    >>> mean = np.array([[0.0, 1, 0, 0]])
    >>> emsc.use_learned(3 * mean + np.arange(4), **emsc(mean, np.arange(4), 1)).round(9) + 0
    array([[0., 1., 0., 0.]])
    """
    return {"mean": train.mean(axis=0), "basis": polynomials(wavenumber, order)}


@built_in(use_learned=_corrected, undefined_when=_NO_SLOPE)
def msc(train: Floats, wavenumber: Floats) -> Arrays:
    """`emsc` with a constant for its polynomial.

    >>> learned = msc(np.array([[0.0, 1, 0]]), np.arange(3))
    >>> msc.use_learned(np.array([[5.0, 7, 5]]), **learned).round(9) + 0
    array([[0., 1., 0.]])
    """
    return {"mean": train.mean(axis=0), "basis": polynomials(wavenumber, 0)}
