"""Where a standard material's bands lie in a spectrum, and whether it is that material."""

from typing import NamedTuple

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, suggest
from rqstats.core.spectrum import MAD_OF_NORMAL, Spectrum
from rqstats.instrument.materials import POSITIONS

REACH_CM = 12
_FINE_STEP = 0.1
_TIMES_NOISE = 5
_MOST_SCATTER = 2  # cm-1
_ABOVE_THE_LASER = 300  # cm-1


class Band(NamedTuple):
    """A row of the table `bands`. What was not found is NaN."""

    band: float
    position: float = np.nan
    error: float = np.nan
    width: float = np.nan


def material_named(name: str) -> str:
    if (material := name.strip().lower()) not in POSITIONS:
        raise InputError(f"There is no standard {name!r}. {suggest(material, POSITIONS)}")
    return material


def bands_of(spectrum: Spectrum, material: str) -> list[Band]:
    """The listed bands that lie in the spectrum's range."""
    from scipy.interpolate import CubicSpline

    listed = np.array(POSITIONS[material])
    halfway = (listed[1:] + listed[:-1]) / 2
    starts = np.maximum(listed - REACH_CM, np.r_[-np.inf, halfway])
    stops = np.minimum(listed + REACH_CM, np.r_[halfway, np.inf])
    coverage = gaps.stretch_ends(spectrum.wavenumber)
    spline = CubicSpline(spectrum.wavenumber, spectrum.intensity)
    differences = np.diff(spectrum.intensity)
    noise = np.median(abs(differences - np.median(differences))) / MAD_OF_NORMAL / np.sqrt(2)
    bands = []
    for band, start, stop in zip(listed.tolist(), starts, stops, strict=True):
        fine = np.arange(start, stop + _FINE_STEP / 2, _FINE_STEP)
        if gaps.covers(coverage, fine).all():
            bands.append(_measured(band, fine, spline(fine), noise))
    if not bands:
        raise InputError(
            f"{spectrum.id!r} covers {gaps.in_words(coverage)} cm-1, where {material} has no "
            "listed band. Check the axis, and the name of the standard."
        )
    return bands


def _measured(band: float, fine: Floats, values: Floats, noise: float) -> Band:
    """By the part about the highest point that lies above half the height."""
    above = values - values.min() - np.ptp(values) / 2
    top = above.argmax()
    below = np.flatnonzero(above <= 0)
    if np.ptp(values) < _TIMES_NOISE * noise or not below[0] < top < below[-1]:
        return Band(band)
    part = slice(below[below < top][-1] + 1, below[below > top][0])
    position = float(np.average(fine[part], weights=above[part]))
    return Band(band, position, position - band, _FINE_STEP * len(fine[part]))


def why_not(material: str, spectrum: Spectrum, bands: list[Band]) -> str | None:
    """The reason why the spectrum is not of that material; None if it is."""
    found = np.array([band for band in bands if np.isfinite(band.position)]).reshape(-1, 4)
    if 2 * len(found) < len(bands):
        return f"it shows {len(found)} of the {len(bands)} listed bands in its range"
    if len(found) > 2:
        listed, _, errors, _ = found.T
        scatter = np.std(errors - np.polyval(np.polyfit(listed, errors, 1), listed))
        if scatter > _MOST_SCATTER:
            return f"its bands' errors scatter by {scatter:.1f} cm-1, which no drift would do"
    if material == "silicon":
        heights = np.where(spectrum.wavenumber > _ABOVE_THE_LASER, spectrum.intensity, -np.inf)
        tallest = spectrum.wavenumber[heights.argmax()]
        if abs(tallest - bands[0].band) > REACH_CM:
            return f"its tallest band is at {tallest:.0f} cm-1"
    return None
