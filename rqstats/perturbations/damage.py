"""Apply perturbations, with each spectrum's own random stream."""

import hashlib
import math
import struct
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, explain
from rqstats.core.names import PAPER_PERTURBATIONS, round_alpha
from rqstats.core.spectrum import Spectrum, SpectrumSet, per_array
from rqstats.perturbations.additive import rms
from rqstats.perturbations.registry import Perturbation, Shape

_PAPER_IDS = {name: paper_id for paper_id, name in PAPER_PERTURBATIONS.items()}
_CANNOT_OVERFLOW = 1e100


class _OfThread(threading.local):
    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)


_THREAD = _OfThread()


def generator(seed: int, perturbation: str, spectrum_id: str) -> np.random.Generator:
    """The random stream of one perturbation and spectrum."""
    message = b"rpe-perturbation-state-v1\0" + struct.pack("<Q", seed)
    for text in (_PAPER_IDS.get(perturbation, perturbation), spectrum_id):
        message += struct.pack("<Q", len(text.encode())) + text.encode()
    return np.random.default_rng(np.frombuffer(hashlib.sha256(message).digest()[:16], "<u4"))


@lru_cache(2**15)
def _start(seed: int, perturbation: str, spectrum_id: str) -> Any:
    """The state that a stream starts in."""
    return generator(seed, perturbation, spectrum_id).bit_generator.state


def _stream(seed: int, perturbation: str, spectrum_id: str) -> np.random.Generator:
    """As `generator`, but good only until the next call. Restoring is far quicker than seeding."""
    _THREAD.rng.bit_generator.state = _start(seed, perturbation, spectrum_id)
    return _THREAD.rng


@dataclass(frozen=True)
class Damage:
    """One perturbation at one alpha."""

    perturbation: Perturbation
    alpha: float
    seed: int

    @property
    def key(self) -> tuple[str, float]:
        """Its perturbation's name and its alpha, as the tables have them."""
        return self.perturbation.name, self.alpha

    @property
    def strength(self) -> float:
        """Its alpha in the perturbation's own unit."""
        return round_alpha(self.alpha * self.perturbation.factor)

    def __str__(self) -> str:
        return "under {} at alpha {:g}".format(*self.key)

    def __call__(self, spectrum: Spectrum) -> Spectrum:
        for part in self.perturbation.parts or (self.perturbation,):
            try:
                spectrum = self._apply(part, spectrum)
            except (Exception, SystemExit) as error:
                where = f"on spectrum {spectrum.id!r} at alpha {self.alpha:g}"
                raise explain(f"The perturbation {part.name!r} failed {where}", error) from error
        return spectrum

    def _apply(self, part: Perturbation, spectrum: Spectrum) -> Spectrum:
        """One part of it, which reuses a moved axis or a drawn shape where it can."""
        axis = spectrum.wavenumber
        s = spectrum.intensity
        if part.by_axis:
            return Spectrum(spectrum.id, _moved(axis, part, self.alpha), s)
        if part.shape and self.alpha < _CANNOT_OVERFLOW:
            r, shape = _drawn(self.seed, part.name, part.shape, spectrum)
            return Spectrum(spectrum.id, axis, s + self.alpha * r * shape)
        # A plug-in may keep its generator, or spawn others from its seed.
        rng = (_stream if part.built_in else generator)(self.seed, part.name, spectrum.id)
        return checked_result(part, spectrum, part.function(spectrum, self.alpha, rng))


@per_array(64)
def _moved(axis: Floats, perturbation: Perturbation, alpha: float) -> Floats:
    """The axis after a perturbation that moves all equal axes alike."""
    any_spectrum = Spectrum("", axis, axis)
    return checked_result(
        perturbation, any_spectrum, perturbation.function(any_spectrum, alpha, None)
    ).wavenumber


@lru_cache(4)
def _drawn(seed: int, name: str, draw: Shape, spectrum: Spectrum) -> tuple[float, Floats]:
    """The spectrum's RMS and its random shape, which serve every alpha."""
    shape = draw(spectrum.wavenumber, _stream(seed, name, spectrum.id))
    return rms(spectrum.intensity), _kept(shape, spectrum.intensity)


def checked_result(perturbation: Perturbation, clean: Spectrum, returned: Any) -> Spectrum:
    """What a perturbation's function returned, as a spectrum."""
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise InputError("it must return a pair, (wavenumber, intensity).")
    axis = _kept(returned[0], clean.wavenumber)
    intensity = _kept(returned[1], clean.intensity)
    if axis is not clean.wavenumber:
        if not perturbation.moves_axis and not np.array_equal(axis, clean.wavenumber):
            raise InputError("it moved the axis. Register it with moves_axis=True.")
        if not (axis[1:] > axis[:-1]).all():
            raise InputError("it returned an axis that does not ascend.")
    return Spectrum(clean.id, axis if perturbation.moves_axis else clean.wavenumber, intensity)


def _kept(returned: object, clean: Floats) -> Floats:
    """An array that a perturbation returned, checked, and safe from later changes."""
    if returned is clean:
        return clean
    array: Floats = np.asarray(returned, np.float64)
    if array.shape != clean.shape:
        raise InputError(f"it returned the shape {array.shape}, where {clean.shape} is needed.")
    if not math.isfinite(float(array @ array)):
        raise InputError("it returned values that are not finite.")
    # A plug-in may fill the same buffer again.
    if array.flags.writeable or array.base is not None:
        array = array.copy()
    return array


def covered(spectra: SpectrumSet, damages: Sequence[Damage]) -> list[Floats]:
    """The stretches that each spectrum covers under all the damages. Equal axes share one array."""
    moving = [damage for damage in damages if damage.perturbation.moves_axis]
    moves_alike = all(damage.perturbation.by_axis for damage in moving)
    alike = spectra.axis_of if moves_alike else np.arange(len(spectra))
    coverages = []
    for row in np.unique(alike, return_index=True)[1]:
        spectrum = spectra[row]
        points = gaps.end_points(spectrum.wavenumber)
        axes = [spectrum.wavenumber, *(damage(spectrum).wavenumber for damage in moving)]
        ends = np.array([axis[points] for axis in axes])
        coverages.append(np.column_stack([ends[:, :, 0].max(axis=0), ends[:, :, 1].min(axis=0)]))
    return [coverages[number] for number in alike]
