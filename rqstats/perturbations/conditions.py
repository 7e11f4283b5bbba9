"""Conditions: the ways to get other spectra from a task's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.perturbations.damage import Damage
from rqstats.perturbations.hardening import DamagedCopy


@dataclass(frozen=True)
class Condition:
    """A task's spectra, or others of the same ids such as their twins, and then any damage."""

    damage: Damage | None = None
    substitutes: SpectrumSet | None = None
    copy: DamagedCopy | None = None  # for hardening, after the damage

    def __call__(self, spectrum: Spectrum) -> Spectrum:
        """What becomes of one of the task's spectra."""
        if self.substitutes is not None:
            spectrum = self.substitutes.by_id(spectrum.id)
        spectrum = self.damage(spectrum) if self.damage else spectrum
        return self.copy(spectrum) if self.copy else spectrum

    def __str__(self) -> str:
        return str(self.damage or "unperturbed")

    @property
    def columns(self) -> Row:
        """How the tables name it."""
        if self.damage is None:
            return {"perturbation": None, "alpha": 0.0, "strength": 0.0, "unit": None}
        return {
            "perturbation": self.damage.perturbation.name,
            "alpha": self.damage.alpha,
            "strength": self.damage.strength,
            "unit": self.damage.perturbation.unit,
        }


CLEAN = Condition()


class Multiples(NamedTuple):
    """Damage that adds a shape changes a spectrum by a multiple of what its last alpha does."""

    sources: Ints  # the conditions that the others are multiples of
    source_of: Ints  # each condition's place among those
    factors: Floats

    @classmethod
    def among(cls, conditions: Sequence[Condition]) -> "Multiples":
        """Any other condition is its own source, with a factor of 1."""
        damages = {
            place: condition.damage
            for place, condition in enumerate(conditions)
            if condition.damage
        }
        last = {damage.perturbation: place for place, damage in damages.items()}
        source = np.arange(len(conditions))
        factors = np.ones(len(conditions))
        for place, damage in damages.items():
            if damage.perturbation.shape and not damage.perturbation.parts:
                source[place] = last[damage.perturbation]
                factors[place] = damage.alpha / damages[last[damage.perturbation]].alpha
        sources, source_of = np.unique(source, return_inverse=True)
        return cls(sources, source_of, factors)
