"""An axis as a Raman shift in cm-1, if the file and its numbers agree on what it is."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rqstats.core.errors import InputError
from rqstats.readers.found import ABSOLUTE, Choices, Found
from rqstats.readers.text.shapes import counts_up

_ABSOLUTE_CM = 7_000  # no Raman spectrum starts this far from the laser line
_IN_CM = {"meV": 8.065543937349212, "THz": 1e12 / 29_979_245_800}
_OVERRULE = "If it is a Raman shift in cm-1 after all, give --axis-unit cm-1."


def in_raman_shift(found: Found, choices: Choices, warn: Callable[[str], None]) -> Found:
    """Convert the axes if their unit allows it, and otherwise refuse them."""
    if not found.axes or not all(len(axis) and np.isfinite(axis).all() for axis in found.axes):
        raise InputError("a spectrum in it has no points, or no whole axis. Export it again.")
    unit = choices.axis_unit or found.unit
    laser = choices.laser_nm
    low = min(axis.min() for axis in found.axes)
    high = max(axis.max() for axis in found.axes)
    span = f"{low:g} to {high:g}"
    if unit is None and counts_up(found.axes[0]):
        unit = "pixels"
    elif unit is None and laser is not None and _beside(laser, low, high):
        unit = "nm"
    if unit in ("nm", "wavelength"):
        return _from_nm(found, unit, laser, warn)
    if unit in _IN_CM and low * _IN_CM[unit] < _ABSOLUTE_CM:
        axes = [axis * _IN_CM[unit] for axis in found.axes]
        return replace(found, axes=axes, how=f"{found.how}; from {unit}")
    if choices.axis_unit:
        return replace(found, how=f"{found.how}; in cm-1, as given")
    if unit == ABSOLUTE or (unit in (None, "cm-1") and low > _ABSOLUTE_CM):
        return _from_absolute(found, low, high, laser)
    if unit not in (None, "cm-1"):
        raise InputError(
            f"the axis is in {unit} ({span}). Calibrate it, and export the spectra with the Raman "
            f"shift in cm-1. {_OVERRULE}"
        )
    if 0 < low < high < 5 and (found.axes[0] % 1).any():
        raise InputError(
            f"the axis runs only from {span}, which is ambiguous: its points may be thousands "
            f"separators, or its unit another. Save it in plain cm-1. {_OVERRULE}"
        )
    return found if unit else replace(found, how=f"{found.how}; no unit given, taken as cm-1")


def _beside(laser: float, low: float, high: float) -> bool:
    """Whether a Raman spectrum with that laser line could span these wavelengths."""
    return bool(0.8 * laser < low and high < 1.7 * laser)


def _from_absolute(found: Found, low: float, high: float, laser: float | None) -> Found:
    """Convert absolute wavenumbers, for which the user must give the laser line."""
    said = (
        f"the axis is in absolute wavenumbers ({low:g} to {high:g}), as an infrared spectrum's is"
    )
    if laser is None:
        raise InputError(f"{said}. For a Raman spectrum, give its --laser-nm. {_OVERRULE}")
    if low <= 0 or not _beside(laser, 1e7 / high, 1e7 / low):
        raise InputError(f"{said}, and lies far from the laser line of {laser:g} nm. {_OVERRULE}")
    axes = [1e7 / laser - axis for axis in found.axes]
    return replace(found, axes=axes, how=f"{found.how}; from absolute, laser line {laser:g} nm")


def _from_nm(found: Found, unit: str, given: float | None, warn: Callable[[str], None]) -> Found:
    """Convert wavelengths, by the given laser line or else the file's own."""
    stated = [laser for laser in found.lasers_nm if 0 < laser < np.inf]
    lasers = [given] if given else stated if len(stated) == len(found.lasers_nm) else []
    if given and (other := [laser for laser in stated if abs(laser - given) > 1]):
        warn(f"its own laser line is {other[0]:g} nm, but --laser-nm {given:g} is used.")
    if not lasers or min(axis.min() for axis in found.axes) <= 0:
        raise InputError(
            f"the axis is in nm ({found.axes[0].min():g} to {found.axes[0].max():g}), so a Raman "
            f"shift needs the laser line. Give it with --laser-nm. {_OVERRULE}"
        )
    pairs = list(zip(found.axes, np.broadcast_to(lasers, len(found.axes)), strict=True))
    axes = [1e7 / laser - 1e7 / axis for axis, laser in pairs]
    for (axis, laser), shifts in zip(pairs, axes, strict=True):
        if not _beside(laser, axis.min(), axis.max()):
            doubt = (
                f"as nm, the axis ({axis.min():g} to {axis.max():g}) lies far from the laser "
                f"line of {laser:g} nm, and gives {shifts.min():.0f} to {shifts.max():.0f} cm-1."
            )
            if unit != "nm":  # shifts are often headed "Wavelength"
                raise InputError(f"{doubt} If that is right, give --axis-unit nm. {_OVERRULE}")
            warn(f"{doubt} Check the laser line. {_OVERRULE}")
            break
    return replace(found, axes=axes, how=f"{found.how}; from nm, laser line {lasers[0]:g} nm")
