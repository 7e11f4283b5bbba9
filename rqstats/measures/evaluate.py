"""Register measures, and evaluate them on spectra in every condition."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rqstats.arrays import Floats
from rqstats.errors import InputError, explain
from rqstats.interpolation import on_grid
from rqstats.perturbations.conditions import Conditions
from rqstats.registry import Named, Registry
from rqstats.spectrum import Spectrum, SpectrumSet

Better = str | float


@dataclass(frozen=True)
class Measure(Named):
    better: Better
    undefined_when: str | None


MEASURES = Registry("measure", Measure)


def register_measure(
    name: str, *, better: Better, undefined_when: str | None = None
) -> Callable[[Callable[..., Any]], Measure]:
    """Decorate a function `(clean, perturbed)` that returns one number.

    Both spectra have the read-only arrays `wavenumber` and `intensity`. `better` is "lower",
    "higher" or the target value. Return NaN where the measure is undefined; `undefined_when`
    gives the reason that the warning then quotes.
    """
    check_better(name, better)
    return MEASURES.adder(name, better, undefined_when)


def check_better(name: str, better: object) -> None:
    target = isinstance(better, Real) and not isinstance(better, bool) and math.isfinite(better)
    if not target and better not in ("lower", "higher"):
        raise InputError(
            f"better for {name!r} must be 'lower', 'higher' or a target value, not {better!r}."
        )


def evaluate(
    measures: Sequence[Measure], spectra: SpectrumSet, conditions: Conditions, grid: Floats | None
) -> Floats:
    """Values of shape (measures, spectra, 1 + conditions), unperturbed first; NaN if undefined.

    Spectra are first put on `grid`, if there is one.
    """
    values = np.empty((len(measures), len(spectra), 1 + len(conditions)))
    labels = [f"under {name} at alpha {alpha:g}" for name, alpha in conditions.labels()]
    with np.errstate(all="ignore"):
        for row, native in enumerate(spectra):
            seen = [native, *conditions.apply(native)]
            if grid is not None:
                seen = [on_grid(spectrum, grid) for spectrum in seen]
            values[:, row] = np.transpose(
                [
                    _values(measures, seen[0], perturbed, label)
                    for perturbed, label in zip(seen, ["unperturbed", *labels], strict=True)
                ]
            )
    values[np.isinf(values)] = np.nan
    return values


def _values(
    measures: Sequence[Measure], clean: Spectrum, perturbed: Spectrum, label: str
) -> list[float]:
    values = []
    for measure in measures:
        try:
            value = measure.function(clean, perturbed)
            values.append(value if isinstance(value, float) else _as_number(value))
        except (Exception, SystemExit) as error:
            what = f"The measure {measure.name!r} failed on spectrum {clean.id!r}, {label}"
            raise explain(what, error) from error
    return values


def _as_number(value: Any) -> float:
    array = np.asarray(value)
    if array.shape or array.dtype.kind not in "fiub":
        got = f"an array of shape {array.shape}" if array.shape else repr(value)
        raise InputError(f"it must return one number, but returned {got}.")
    return float(array)
