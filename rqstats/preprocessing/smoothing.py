"""Steps that remove noise and spikes. Windows count points."""

import numpy as np

from rqstats.core import arrays
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, suggest
from rqstats.core.spectrum import MAD_OF_NORMAL
from rqstats.preprocessing import kernels
from rqstats.preprocessing.registry import built_in
from rqstats.preprocessing.scaling import is_constant


def _check_window(window: int, wavenumber: Floats) -> None:
    """Refuse a window that is even, or longer than the axis."""
    if window % 2 == 0:
        raise InputError(f"`window` must be odd, or it shifts the bands. Use {window + 1}.")
    if window > len(wavenumber):
        raise InputError(
            f"`window` counts points, and {window} is more than the grid's {len(wavenumber)}. "
            "Use a shorter one."
        )


@built_in(restores=True, by_stretch=True)
def despike(
    x: Floats, wavenumber: Floats, threshold: float = 8, width: int = 4, narrow: int = 3
) -> Floats:
    """Whitaker and Hayes's test of the first differences, whose noise is taken from their MAD.

    A spike is up to `width` points that stand `threshold` noises above both neighbours. A real
    band has shoulders, so the next difference outward must be under a tenth of that height, or
    three noises. A band also tapers, so a spike of over `narrow` points must stand a quarter as
    high at its lowest as at its tallest. The line between its neighbours replaces it.

    >>> x = np.array([[0.0] * 30 + [9, 0, 0, 1, 4, 9, 4, 1] + [0] * 200])
    >>> despike(x, np.arange(238))[0, 30:38]
    array([0., 0., 0., 1., 4., 9., 4., 1.])
    """
    steps = np.diff(x)
    spread = np.abs(steps - arrays.median(steps)[:, None])
    noise = arrays.median(spread) / MAD_OF_NORMAL
    flat = noise <= 1e-7 * np.abs(x).max(axis=1)  # most differences are equal, as with few counts
    noise[flat] = spread[flat].mean(axis=1) * np.sqrt(np.pi / 2)
    return kernels.without_spikes(np.ascontiguousarray(x), noise, float(threshold), width, narrow)


@built_in(restores=True, by_stretch=True)
def savgol(
    x: Floats, wavenumber: Floats, window: int = 9, order: int = 2, derivative: int = 0
) -> Floats:
    """SciPy's Savitzky-Golay filter. A derivative is per cm-1, by the same filter of the axis.

    >>> savgol(np.array([[0.0, 6, 12, 18]]), np.array([0, 2, 4, 6]), 3, 1, derivative=1).round(9)
    array([[3., 3., 3., 3.]])
    """
    from scipy.signal import savgol_coeffs, savgol_filter

    _check_window(window, wavenumber)
    if not derivative <= order < window:
        raise InputError(
            f"`order` ({order}) must be under `window` ({window}), and at least `derivative` "
            f"({derivative})."
        )
    if abs(savgol_coeffs(window, order).sum() - 1) > 1e-6:
        raise InputError(f"`order` {order} is not accurate at `window` {window}. Lower either.")
    filtered: Floats = savgol_filter(x, window, order, deriv=derivative)
    if derivative:
        # By the chain rule, so that a line's slope is exact on a rounded or uneven axis.
        axis = np.asarray(wavenumber - wavenumber[0], np.float64)
        step = savgol_filter(axis, window, order, deriv=1)
        if derivative == 2:
            bend = savgol_filter(axis, window, order, deriv=2)
            filtered -= savgol_filter(x, window, order, deriv=1) * bend / step
        filtered /= step**derivative
        filtered[is_constant(x)] = 0
    return filtered


@built_in(restores=True, by_stretch=True)
def gaussian(x: Floats, wavenumber: Floats, sigma: float = 2) -> Floats:
    """SciPy's Gaussian filter of `sigma` points, with the end points repeated.

    >>> gaussian(np.array([[0.0, 0, 1, 0, 0]]), np.arange(5), sigma=1).round(2)
    array([[0.05, 0.24, 0.4 , 0.24, 0.05]])
    """
    from scipy.ndimage import gaussian_filter1d

    if sigma > len(wavenumber):
        raise InputError(f"`sigma` counts points, and the grid has {len(wavenumber)}. Lower it.")
    return np.asarray(gaussian_filter1d(x, sigma, mode="nearest"))


@built_in(restores=True, by_stretch=True)
def median(x: Floats, wavenumber: Floats, window: int = 5) -> Floats:
    """SciPy's median filter, with the end points repeated.

    >>> median(np.array([[1.0, 2, 9, 3, 4]]), np.arange(5), window=3)
    array([[1., 2., 3., 4., 4.]])
    """
    from scipy.ndimage import median_filter

    _check_window(window, wavenumber)
    return np.array([median_filter(row, window, mode="nearest") for row in x])


@built_in(restores=True, by_stretch=True)
def wavelet(
    x: Floats, wavenumber: Floats, wavelet: str = "sym8", level: int = 4, threshold: float = 1
) -> Floats:
    """Shrink the details of up to `level` levels by `threshold` x noise x sqrt(2 log n).

    The noise is taken from the median size of the finest details.

    >>> wavelet(np.array([[1.0, -1] * 4]), np.arange(8), "haar", level=1).round(9) + 0
    array([[0., 0., 0., 0., 0., 0., 0., 0.]])
    """
    import pywt

    if wavelet not in (known := pywt.wavelist(kind="discrete")):
        raise InputError(f"there is no wavelet {wavelet!r}. {suggest(str(wavelet), known)}")
    points = x.shape[1]
    if not (level := min(level, pywt.dwt_max_level(points, wavelet))):
        raise InputError(f"{points} points are too few for {wavelet!r}. Use a shorter wavelet.")
    coarse, *details = pywt.wavedec(x, wavelet, level=level)
    noise = np.median(np.abs(details[-1]), axis=1, keepdims=True) / MAD_OF_NORMAL
    cut = threshold * noise * np.sqrt(2 * np.log(points))
    shrunk = [detail - np.clip(detail, -cut, cut) for detail in details]
    return np.asarray(pywt.waverec([coarse, *shrunk], wavelet)[:, :points])
