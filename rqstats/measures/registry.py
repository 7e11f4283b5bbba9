"""Register measures, and call them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from numbers import Real
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, explain
from rqstats.core.names import DEFAULT_MEASURES
from rqstats.core.registry import Named, Registry
from rqstats.core.spectrum import Spectrum

Better = str | float


@dataclass(frozen=True, eq=False)
class Pairs:
    """A clean spectrum with each of several perturbed ones."""

    clean: Spectrum
    others: Sequence[Spectrum]

    @cached_property
    def intensities(self) -> tuple[list[Floats], list[int]]:
        """The distinct ones, and which each other spectrum has. Axis perturbations share theirs."""
        distinct = {id(other.intensity): other.intensity for other in self.others}
        numbers = {key: number for number, key in enumerate(distinct)}
        return list(distinct.values()), [numbers[id(other.intensity)] for other in self.others]


@dataclass(frozen=True, eq=False)
class Measure(Named):
    """A function of a clean and a perturbed spectrum, and which of its values are better."""

    better: Better
    undefined_when: str | None
    of_pairs: Callable[[Pairs], Floats] | None = None


MEASURES = Registry("measure", Measure, reserved=DEFAULT_MEASURES)


def register_measure(
    name: str, *, better: Better, undefined_when: str | None = None, version: str | None = None
) -> Callable[[Callable[..., Any]], Measure]:
    """Decorate a function `(clean, perturbed)` that returns one number.

    Both spectra have the read-only arrays `wavenumber` and `intensity`. `better` is "lower",
    "higher" or the target value. Return NaN where the measure is undefined; `undefined_when`
    gives the reason that the warning then quotes. With a `version`, the cache may reuse its values.
    """
    check_better(name, better)
    return MEASURES.adder(name, better, undefined_when, version=version)


def paper_measure(
    better: Better, undefined_when: str | None = None
) -> Callable[[Callable[[Pairs], Floats]], Measure]:
    """Register a function of many pairs at once, which takes half the time of one for each."""

    def register(of_pairs: Callable[[Pairs], Floats]) -> Measure:
        @wraps(of_pairs)
        def of_one(clean: Spectrum, perturbed: Spectrum) -> float:
            with np.errstate(all="ignore"):
                return float(of_pairs(Pairs(clean, [perturbed]))[0])

        # With their true paths, these go to workers by name, which is far quicker than as code.
        name = of_pairs.__name__
        of_one.__qualname__ = f"{name}.function"
        of_pairs.__qualname__ = f"{name}.of_pairs"
        return MEASURES.adder(name, better, undefined_when, of_pairs)(of_one)

    return register


def check_better(name: str, better: object) -> None:
    """Refuse a `better` that is neither a direction nor a target value."""
    target = isinstance(better, Real) and not isinstance(better, bool) and math.isfinite(better)
    if not target and better not in ("lower", "higher"):
        raise InputError(
            f"better for {name!r} must be 'lower', 'higher' or a target value, not {better!r}."
        )


def values_of(measures: Sequence[Measure], pairs: Pairs, labels: Sequence[str]) -> Floats:
    """Each measure of each pair, of shape (pairs, measures). `labels` name pairs in errors."""
    values = np.empty((len(labels), len(measures)))
    for column, measure in zip(values.T, measures, strict=True):
        if measure.of_pairs:
            column[:] = measure.of_pairs(pairs)
            continue
        for row, other in enumerate(pairs.others):
            try:
                value = measure.function(pairs.clean, other)
                column[row] = value if isinstance(value, float) else _as_number(value)
            except (Exception, SystemExit) as error:
                where = f"spectrum {other.id!r}, {labels[row]}"
                raise explain(f"The measure {measure.name!r} failed on {where}", error) from error
    return values


def _as_number(value: Any) -> float:
    """What a user's measure returned, which must be one number."""
    array = np.asarray(value)
    if array.shape or array.dtype.kind not in "fiub":
        got = f"an array of shape {array.shape}" if array.shape else repr(value)
        raise InputError(f"it must return one number, but returned {got}.")
    return float(array)
