"""Each spectrum minus the baseline that pybaselines' method of the same name gives.

The common settings of the slow ones are compiled; the others go to pybaselines itself.
"""

import re
import warnings
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.preprocessing import kernels, whittaker
from rqstats.preprocessing.registry import built_in
from rqstats.preprocessing.scaling import is_constant

_LARGEST_THIRD_ORDER_LAM = 1e10  # rounding then moves a baseline by up to 1e-3 of the range


def polynomials(wavenumber: Floats, order: int) -> Floats:
    """Orthonormal rows that span the polynomials up to that order."""
    if order + 1 >= len(wavenumber):
        raise InputError(f"the order {order} needs more than {order + 1} points. Lower it.")
    along = np.interp(wavenumber, wavenumber[[0, -1]], [-1, 1])
    return np.linalg.qr(np.polynomial.legendre.legvander(along, order)).Q.T.copy()


def _less(x: Floats, baselines: Floats) -> Floats:
    """Each spectrum less its baseline."""
    # A constant spectrum leaves exactly 0, so that no later step magnifies its rounding.
    return np.where(is_constant(x)[:, None], 0, x - baselines)


def _by_library(method: str, x: Floats, wavenumber: Floats, **settings: Any) -> Floats:
    """Each spectrum less the baseline that pybaselines itself gives."""
    from pybaselines import Baseline

    if settings.get("diff_order") == 3 and (settings["lam"] or 0) > _LARGEST_THIRD_ORDER_LAM:
        raise InputError("with `diff_order` 3, a `lam` above 1e10 is not accurate. Lower either.")
    fit = getattr(Baseline(wavenumber), method)
    baselines = x.copy()
    with warnings.catch_warnings(action="ignore"):  # of an early stop, once for every spectrum
        for row in np.flatnonzero(~is_constant(x)):
            baselines[row] = fit(x[row], **settings)[0]
    return _less(x, baselines)


@built_in(by_stretch=True, is_slow=True)
def arpls(
    x: Floats,
    wavenumber: Floats,
    lam: float = 1e5,
    diff_order: int = 2,
    max_iter: int = 50,
    tol: float = 1e-3,
) -> Floats:
    """A Whittaker smoother of stiffness `lam`, whose weights fall off logistically above the noise.

    >>> arpls(np.array([[5.0, 5.1] * 5 + [9] + [5.1, 5] * 5]), np.arange(21))[0, 9:12].round()
    array([0., 4., 0.])
    """
    if diff_order != 2:
        settings = {"lam": lam, "diff_order": diff_order, "max_iter": max_iter, "tol": tol}
        return _by_library("arpls", x, wavenumber, **settings)
    return _less(x, whittaker.arpls(x, lam, max_iter, tol))


@built_in(by_stretch=True, is_slow=True)
def asls(
    x: Floats,
    wavenumber: Floats,
    lam: float = 1e6,
    p: float = 0.01,
    diff_order: int = 2,
    max_iter: int = 50,
    tol: float = 1e-3,
) -> Floats:
    """A Whittaker smoother with the weight `p` for points above it, and 1 - `p` for the others.

    >>> asls(np.array([[5.0] * 10 + [9] + [5] * 10]), np.arange(21))[0, 10].round(1)
    np.float64(4.0)
    """
    if diff_order != 2:
        settings = {"lam": lam, "p": p, "diff_order": diff_order, "max_iter": max_iter, "tol": tol}
        return _by_library("asls", x, wavenumber, **settings)
    return _less(x, whittaker.asls(x, lam, p, max_iter, tol))


@built_in(by_stretch=True, is_slow=True)
def airpls(
    x: Floats,
    wavenumber: Floats,
    lam: float = 1e6,
    diff_order: int = 2,
    max_iter: int = 50,
    tol: float = 1e-3,
    normalize_weights: bool = False,
) -> Floats:
    """A Whittaker smoother that weights only the points below it, ever more by their depth.

    >>> airpls(np.array([[5.0] * 10 + [9] + [5] * 10]), np.arange(21))[0, 10].round(1)
    np.float64(4.0)
    """
    settings = {"lam": lam, "diff_order": diff_order, "max_iter": max_iter, "tol": tol}
    return _by_library("airpls", x, wavenumber, **settings, normalize_weights=normalize_weights)


@built_in(by_stretch=True)
def snip(
    x: Floats,
    wavenumber: Floats,
    max_half_window: int | None = None,
    decreasing: bool = False,
    smooth_half_window: int | None = None,
    filter_order: int = 2,
) -> Floats:
    """Clip each point to the mean of its two neighbours at each distance up to `max_half_window`.

    >>> snip(np.array([[5.0, 5, 5, 9, 5, 5, 5]]), np.arange(7), max_half_window=1)
    array([[0., 0., 0., 4., 0., 0., 0.]])
    """
    if (max_half_window or 0) > (most := (len(wavenumber) - 1) // 2):
        raise InputError(f"`max_half_window` counts points, and can be {most} at most. Lower it.")
    if filter_order > 2 and _snip_is_faulty():
        raise InputError(
            "a `filter_order` above 2 gives wrong baselines in pybaselines up to 1.2.1. Use 2."
        )
    if max_half_window and not smooth_half_window and filter_order == 2:
        return _less(x, kernels.snip(np.ascontiguousarray(x), max_half_window, decreasing))
    settings = {"smooth_half_window": smooth_half_window, "filter_order": filter_order}
    return _by_library(
        "snip", x, wavenumber, max_half_window=max_half_window, decreasing=decreasing, **settings
    )


def _snip_is_faulty() -> bool:
    """Whether the installed pybaselines gets snip's higher orders wrong."""
    return tuple(map(int, re.findall(r"\d+", version("pybaselines"))[:3])) <= (1, 2, 1)


@built_in(by_stretch=True, is_slow=True)
def modpoly(
    x: Floats,
    wavenumber: Floats,
    poly_order: int = 2,
    tol: float = 1e-3,
    max_iter: int = 250,
    use_original: bool = False,
    mask_initial_peaks: bool = False,
) -> Floats:
    """Fit a polynomial, clip the spectrum to it, and repeat until the fit settles.

    >>> modpoly(np.array([[5.0] * 10 + [9] + [5] * 10]), np.arange(21))[0, 10].round(1)
    np.float64(4.0)
    """
    basis = polynomials(wavenumber, poly_order)
    if use_original or mask_initial_peaks:
        settings = {"poly_order": poly_order, "tol": tol, "max_iter": max_iter}
        settings |= {"use_original": use_original, "mask_initial_peaks": mask_initial_peaks}
        return _by_library("modpoly", x, wavenumber, **settings)
    return _less(x, kernels.modpoly(np.ascontiguousarray(x), basis, float(tol), max_iter))


@built_in(by_stretch=True, is_slow=True)
def imodpoly(
    x: Floats,
    wavenumber: Floats,
    poly_order: int = 2,
    tol: float = 1e-3,
    max_iter: int = 250,
    use_original: bool = False,
    mask_initial_peaks: bool = True,
    num_std: float = 1,
) -> Floats:
    """As `modpoly`, but clip to `num_std` deviations of the residual above the fit.

    >>> imodpoly(np.array([[5.0, 5.1] * 5 + [9] + [5.1, 5] * 5]), np.arange(21))[0, 10].round()
    np.float64(4.0)
    """
    polynomials(wavenumber, poly_order)
    settings = {"poly_order": poly_order, "tol": tol, "max_iter": max_iter, "num_std": num_std}
    settings |= {"use_original": use_original, "mask_initial_peaks": mask_initial_peaks}
    return _by_library("imodpoly", x, wavenumber, **settings)


@built_in(by_stretch=True)
def rubberband(
    x: Floats,
    wavenumber: Floats,
    segments: int = 1,
    lam: float | None = None,
    diff_order: int = 2,
    smooth_half_window: int | None = None,
) -> Floats:
    """The lower convex hull of the points (wavenumber, intensity).

    >>> rubberband(np.array([[0.0, 5, 4]]), np.array([0.0, 1, 4]))
    array([[0., 4., 0.]])
    """
    from scipy.spatial import QhullError

    settings: dict[str, Any] = {"segments": segments, "lam": lam, "diff_order": diff_order}
    subtract: Any = partial(
        _by_library, "rubberband", smooth_half_window=smooth_half_window, **settings
    )
    # Qhull refuses points that look flat: it needs a like unit on both axes, and some curvature.
    along = np.interp(wavenumber, wavenumber[[0, -1]], [0, 1])
    sizes = np.where(is_constant(x), 1, np.ptp(x, axis=1))[:, None]
    corrected = np.empty(x.shape)
    for row, scaled in enumerate(x / sizes):
        try:
            corrected[row] = subtract(scaled[None], along)
        except QhullError:
            corrected[row] = subtract(scaled[None] + 1e-7 * along**2, along)
    return np.asarray(corrected * sizes)
