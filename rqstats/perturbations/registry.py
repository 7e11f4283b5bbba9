"""Register perturbations, and mix them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from numpy.random import Generator

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.names import PAPER_PERTURBATIONS
from rqstats.core.registry import Named, Registry

Pair = tuple[Floats, Floats]  # an axis and its intensities
Shape = Callable[[Floats, Generator], Floats]


@dataclass(frozen=True, eq=False)
class Perturbation(Named):
    """A kind of damage. Its strength is `factor` times alpha, in `unit`."""

    moves_axis: bool
    factor: float
    unit: str
    by_axis: bool = False  # it only moves the axis, and equal axes alike
    shape: Shape | None = None  # it adds alpha r times this, so one draw serves every alpha
    parts: tuple["Perturbation", ...] = ()  # of a mixture, which are applied in its place

    @property
    def built_in(self) -> bool:
        return str(getattr(self.function, "__module__", "")).startswith(f"{__package__}.")


class _Perturbations(Registry[Perturbation]):
    """Also knows mixtures, such as `baseline+shift`."""

    def get(self, wanted: object) -> Perturbation:
        if not isinstance(wanted, str) or wanted in self.known or "+" not in wanted:
            return super().get(wanted)
        parts = tuple(self.get(name.strip()) for name in wanted.split("+"))
        moving = [part for part in parts if part.moves_axis]
        return replace(
            parts[0],
            name=wanted,
            moves_axis=bool(moving),
            by_axis=all(part.by_axis for part in moving),
            factor=1,
            unit="alpha",
            parts=parts,
        )


PERTURBATIONS = _Perturbations("perturbation", Perturbation, list(PAPER_PERTURBATIONS.values()))


def register_perturbation(
    name: str,
    *,
    moves_axis: bool,
    factor: float = 1,
    unit: str = "alpha",
    version: str | None = None,
    _by_axis: bool = False,
    _shape: Shape | None = None,
) -> Callable[[Callable[..., Any]], Perturbation]:
    """Decorate a function `(spectrum, alpha, rng)` that returns `(wavenumber, intensity)`.

    `spectrum` has the read-only arrays `wavenumber` and `intensity`. `rng` belongs to this
    perturbation and spectrum, and starts afresh at each alpha, so that only the strength changes.
    That strength is `factor` times alpha, in `unit`. With a `version`, the cache may reuse
    what follows from it.
    """
    if not isinstance(factor, Real) or not 0 < float(factor) < math.inf:
        raise InputError(f"factor for {name!r} must be a positive number, not {factor!r}.")
    return PERTURBATIONS.adder(
        name, bool(moves_axis), float(factor), str(unit), _by_axis, _shape, version=version
    )
