"""Hardening: damaged copies of the train spectra, from which a model learns to ignore drift."""

from collections.abc import Mapping
from dataclasses import dataclass

from rqstats.core.errors import explain
from rqstats.core.spectrum import Spectrum
from rqstats.perturbations.axis import shift
from rqstats.perturbations.damage import checked_result, generator
from rqstats.perturbations.registry import Perturbation

COPIES = 4


@dataclass(frozen=True)
class DamagedCopy:
    """A spectrum through each perturbation, at an alpha drawn evenly up to the given one."""

    number: int
    recipe: tuple[tuple[Perturbation, float], ...]
    seed: int

    def __call__(self, spectrum: Spectrum) -> Spectrum:
        for kind, largest in self.recipe:
            rng = generator(self.seed, kind.name, f"{spectrum.id}#{self.number}")
            # By name, since a worker process has a copy of the perturbation.
            alpha = rng.uniform(-largest if kind.name == shift.name else 0, largest)
            try:
                for part in kind.parts or (kind,):
                    spectrum = checked_result(part, spectrum, part(spectrum, alpha, rng))
            except (Exception, SystemExit) as error:
                what = f"Hardening by {kind.name!r} failed on spectrum {spectrum.id!r}"
                raise explain(what, error) from error
        return spectrum


def damaged_copies(strengths: Mapping[Perturbation, float], seed: int) -> tuple[DamagedCopy, ...]:
    """The copies of a recipe, whose strengths are each in its own unit."""
    kinds = sorted(strengths, key=lambda kind: kind.name)  # so that the order of keys is no matter
    recipe = tuple((kind, strengths[kind] / kind.factor) for kind in kinds)
    return tuple(DamagedCopy(number, recipe, seed) for number in range(COPIES))
