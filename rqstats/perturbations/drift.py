"""Everyday drift of an instrument, by which preprocessing is stressed and models are hardened."""

from rqstats.perturbations.additive import baseline
from rqstats.perturbations.axis import shift
from rqstats.perturbations.damage import Damage
from rqstats.perturbations.response import gain, tilt

STRENGTHS = {baseline: 10, gain: 10, tilt: 10, shift: 2}  # each in its own unit


def drift(seed: int) -> list[Damage]:
    """A baseline, a gain and a tilt of 10%, and a shift of 2 cm-1."""
    return [Damage(kind, strength / kind.factor, seed) for kind, strength in STRENGTHS.items()]
