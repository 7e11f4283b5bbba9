"""Register steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rqstats.core.errors import InputError
from rqstats.core.registry import Named, Registry


@dataclass(frozen=True, eq=False)
class Step(Named):
    restores: bool
    learns: bool = False  # the function then takes train spectra, and returns the transform
    undefined_when: str = ""
    by_stretch: bool = False  # it treats each stretch between the axis's gaps by itself

    @property
    def is_transformer(self) -> bool:
        return hasattr(self.function, "fit")


class _Steps(Registry[Step]):
    def get(self, wanted: object) -> Step:
        if isinstance(wanted, Step) or not (callable(wanted) or hasattr(wanted, "fit")):
            return super().get(wanted)
        own: Any = wanted
        return Step(getattr(own, "__name__", type(own).__name__), _instance(own), restores=True)


STEPS = _Steps("step", Step)


def register_step(
    name: str, *, restores: bool = True, version: str | None = None
) -> Callable[[Any], Step]:
    """Decorate a function `(intensity, wavenumber, **settings)`, or a scikit-learn transformer.

    `intensity` has a row for each spectrum, and the result has the same shape. A function treats
    each row by itself; a transformer is fitted on each split's train spectra. A step `restores` if
    it aims at the clean spectrum on its own scale. With a `version`, the cache may reuse what
    follows from it.
    """
    add = STEPS.adder(name, bool(restores), version=version)
    return lambda own: add(_instance(own))


def _instance(own: Any) -> Any:
    if not (hasattr(own, "transform") if hasattr(own, "fit") else callable(own)):
        raise InputError(f"{own!r} is no step. Give a function, or a scikit-learn transformer.")
    return own() if isinstance(own, type) else own


def built_in(
    *,
    restores: bool = False,
    learns: bool = False,
    undefined_when: str = "",
    by_stretch: bool = False,
) -> Callable[[Callable[..., Any]], Step]:
    def add(function: Callable[..., Any]) -> Step:
        register = STEPS.adder(function.__name__, restores, learns, undefined_when, by_stretch)
        return STEPS.opt_in(register(function))

    return add
