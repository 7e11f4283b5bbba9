"""Register perturbations, and apply them with each spectrum's own random stream."""

import hashlib
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.arrays import Floats, Ints
from rqstats.errors import InputError, explain
from rqstats.interpolation import features
from rqstats.names import PAPER_PERTURBATIONS
from rqstats.registry import Named, Registry
from rqstats.spectrum import Spectrum, SpectrumSet

_PAPER_IDS = {name: paper_id for paper_id, name in PAPER_PERTURBATIONS.items()}


@dataclass(frozen=True)
class Perturbation(Named):
    moves_axis: bool


PERTURBATIONS = Registry("perturbation", Perturbation)


def register_perturbation(
    name: str, *, moves_axis: bool
) -> Callable[[Callable[..., Any]], Perturbation]:
    """Decorate a function `(spectrum, alpha, rng)` that returns `(wavenumber, intensity)`.

    `spectrum` has the read-only arrays `wavenumber` and `intensity`. `rng` belongs to this
    perturbation and spectrum, and starts afresh at each alpha, so that only the strength changes.
    """
    return PERTURBATIONS.adder(name, bool(moves_axis))


def random_stream(seed: int, perturbation: str, spectrum_id: str) -> np.random.Generator:
    message = b"rpe-perturbation-state-v1\0" + struct.pack("<Q", seed)
    for text in (_PAPER_IDS.get(perturbation, perturbation), spectrum_id):
        message += struct.pack("<Q", len(text.encode())) + text.encode()
    return np.random.default_rng(struct.unpack("<4I", hashlib.sha256(message).digest()[:16]))


@dataclass(frozen=True)
class Conditions:
    """Every perturbation at every alpha, in that order."""

    perturbations: Sequence[Perturbation]
    alphas: Sequence[float]
    seed: int

    def __len__(self) -> int:
        return len(self.perturbations) * len(self.alphas)

    def __iter__(self) -> Iterator[tuple[Perturbation, float]]:
        return ((one, alpha) for one in self.perturbations for alpha in self.alphas)

    def labels(self) -> list[tuple[str, float]]:
        return [(one.name, alpha) for one, alpha in self]

    def apply(self, spectrum: Spectrum) -> Iterator[Spectrum]:
        for one in self.perturbations:
            rng = random_stream(self.seed, one.name, spectrum.id)
            start = rng.bit_generator.state
            for alpha in self.alphas:
                rng.bit_generator.state = start
                try:
                    perturbed = _checked(one, spectrum, one.function(spectrum, alpha, rng))
                except (Exception, SystemExit) as error:
                    where = f"on spectrum {spectrum.id!r} at alpha {alpha:g}"
                    raise explain(f"The perturbation {one.name!r} failed {where}", error) from error
                yield perturbed

    def features(self, spectra: SpectrumSet, rows: Ints, grid: Floats) -> Floats:
        """Those spectra on the task grid, of shape (conditions, rows, points)."""
        values = np.empty((len(self), len(rows), len(grid)), np.float32)
        for row, at in enumerate(rows):
            for condition, perturbed in enumerate(self.apply(spectra[at])):
                values[condition, row] = features(perturbed, grid)
        return values

    def in_groups(self, size: int) -> Iterator["Conditions"]:
        """Each perturbation, with `size` of its alphas at a time."""
        for one in self.perturbations:
            for at in range(0, len(self.alphas), size):
                yield Conditions([one], self.alphas[at : at + size], self.seed)


def _checked(perturbation: Perturbation, clean: Spectrum, returned: Any) -> Spectrum:
    if perturbation.is_built_in:
        return Spectrum(clean.id, *returned)
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise InputError("it must return a pair, (wavenumber, intensity).")
    # Copies, because a plug-in may fill the same buffer again.
    axis, intensity = (np.array(array, np.float64) for array in returned)
    if not axis.shape == intensity.shape == clean.intensity.shape:
        raise InputError(
            f"it returned the shapes {axis.shape} and {intensity.shape}; "
            f"both must be {clean.intensity.shape}."
        )
    if not (np.isfinite(axis).all() and np.isfinite(intensity).all()):
        raise InputError("it returned values that are not finite.")
    if np.array_equal(axis, clean.wavenumber):
        return Spectrum(clean.id, clean.wavenumber, intensity)
    if not perturbation.moves_axis:
        raise InputError("it moved the axis. Register it with moves_axis=True.")
    if not (np.diff(axis) > 0).all():
        raise InputError("it returned an axis that does not ascend.")
    return Spectrum(clean.id, axis, intensity)
