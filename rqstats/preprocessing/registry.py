"""The kinds of step, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.registry import Named, Registry


@dataclass(frozen=True, eq=False)
class StepKind(Named):
    """A function of spectra and their axis, or a user's scikit-learn transformer.

    The function of a built-in that learns gives arrays, which `use_learned` takes as keywords.
    """

    restores: bool
    built_in: bool = False
    use_learned: Callable[..., Floats] | None = None
    undefined_when: str = ""
    by_stretch: bool = False  # it treats each stretch between the axis's gaps by itself
    is_slow: bool = False  # it iterates for each spectrum, and outlasts a model's fit

    @property
    def is_transformer(self) -> bool:
        """Whether it is a user's scikit-learn object."""
        return hasattr(self.function, "fit")


class _Steps(Registry[StepKind]):
    """Also takes functions and transformers that were never registered."""

    def get(self, wanted: object) -> StepKind:
        """The step of that name, or a new kind for a function or a transformer."""
        if isinstance(wanted, StepKind) or not (callable(wanted) or hasattr(wanted, "fit")):
            return super().get(wanted)
        name = getattr(wanted, "__name__", type(wanted).__name__)
        return StepKind(name, _instance(wanted), restores=True)


STEPS = _Steps("step", StepKind)


def register_step(
    name: str, *, restores: bool = True, version: str | None = None
) -> Callable[[Any], StepKind]:
    """Decorate a function `(intensity, wavenumber, **settings)`, or a scikit-learn transformer.

    `intensity` has a row for each spectrum, and the result has the same shape. A function treats
    each row by itself; a transformer is fitted on each split's train spectra. A step `restores` if
    it aims at the clean spectrum on its own scale. With a `version`, the cache may reuse what
    follows from it.
    """
    add = STEPS.adder(name, bool(restores), version=version)
    return lambda step: add(_instance(step))


def _instance(step: Any) -> Any:
    """A user's step, checked. A class stands for its instance with default settings."""
    if not (hasattr(step, "transform") if hasattr(step, "fit") else callable(step)):
        raise InputError(f"{step!r} is no step. Give a function, or a scikit-learn transformer.")
    return step() if isinstance(step, type) else step


def built_in(*, restores: bool = False, **traits: Any) -> Callable[[Callable[..., Any]], StepKind]:
    """Decorate one of our own steps, which takes the function's name."""

    def add(function: Callable[..., Any]) -> StepKind:
        kind = StepKind(function.__name__, function, restores, built_in=True, **traits)
        STEPS.optional[kind.name] = kind
        return kind

    return add
