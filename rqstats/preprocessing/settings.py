"""Steps as users write them: read, check before any work, and write back as TOML."""

import inspect
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from rqstats.core import limits
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, blame, suggest, within
from rqstats.core.limits import check_limit
from rqstats.preprocessing.registry import STEPS, StepKind
from rqstats.preprocessing.step import Step

# What is safe for the built-in steps. Whole bounds ask for a whole number.
_RANGES: dict[str, tuple[float, float]] = {
    "components": (1, 10_000),
    "derivative": (0, 4),
    "diff_order": (1, 3),
    "filter_order": (2, 8),
    "lam": (1e-3, 1e12),  # the solvers lose their accuracy near 1e14
    "level": (1, 20),
    "max_half_window": (1, limits.POINTS),
    "max_iter": (1, 10_000),
    "narrow": (0, 25),
    "num_std": (0.0, 100.0),
    "order": (0, 10),
    "p": (1e-9, 0.999999),
    "poly_order": (0, 20),
    "segments": (1, limits.POINTS),
    "sigma": (0.1, 1000.0),
    "smooth_half_window": (0, 1000),
    "threshold": (0.0, 1000.0),
    "tol": (0.0, 1.0),
    "width": (1, 25),
    "window": (1, limits.POINTS),
}


class Combination(NamedTuple):
    """One choice among list-valued settings."""

    label: str  # such as `(window=5)`
    steps: tuple[Step, ...]
    at_ends: tuple[str, ...]  # the settings that are the least or the largest of their lists


class _Setting(NamedTuple):
    """One setting of one step, with the values that were listed for it."""

    position: int  # of its step
    key: str
    values: list[Any]


def combinations(entries: Sequence[object]) -> Iterator[Combination]:
    """Each combination of the steps' list-valued settings."""
    parsed = [_parse(entry) for entry in entries]
    kinds = [kind for kind, _ in parsed]
    settings = [
        _Setting(position, key, values)
        for position, (_, lists) in enumerate(parsed)
        for key, values in lists.items()
    ]
    check_limit(prod(len(setting.values) for setting in settings), limits.CONDITIONS, "candidates")
    varying = Counter(setting.key for setting in settings if len(setting.values) > 1)
    for choice in product(*(setting.values for setting in settings)):
        chosen: list[dict[str, Any]] = [{} for _ in kinds]
        words = []
        at_ends = []
        for (position, key, values), value in zip(settings, choice, strict=True):
            chosen[position][key] = value
            if len(values) > 1:
                prefix = f"{kinds[position].name}." if varying[key] > 1 else ""
                words.append(f"{prefix}{key}={value}")
                are_numbers = all(type(listed) in (int, float) for listed in values)
                if are_numbers and value in (min(values), max(values)):
                    at_ends.append(words[-1])
        steps = tuple(map(_configured, kinds, chosen))
        yield Combination(f"({','.join(words)})" if words else "", steps, tuple(at_ends))


def one_combination(entries: Sequence[object]) -> tuple[Step, ...]:
    """The steps, where no setting may be a list."""
    first, *others = combinations(entries)
    if others:
        raise InputError("give each setting one value. Lists of values belong in a [[method]].")
    return first.steps


def _parse(entry: object) -> tuple[StepKind, dict[str, list[Any]]]:
    """A step's kind, and a list of values for each of its settings."""
    given = dict(entry) if isinstance(entry, Mapping) else {"step": entry}
    key = next((key for key in given if str(key).lower() == "step"), None)
    if key is None:
        raise InputError(f'{given} names no step. Write it as {{ step = "savgol", window = 9 }}.')
    kind = STEPS.get(_lowered(given.pop(key), STEPS.known))
    lists = {
        name: list(value) if isinstance(value, list | range | np.ndarray) else [value]
        for name, value in given.items()
    }
    for name, values in lists.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"step {kind.name!r}: `{name}` needs values, each of them once.")
    return kind, lists


def _lowered(name: Any, known: Mapping[str, object]) -> Any:
    """The name in lower case, if only that spelling is known."""
    spelling = name.strip().lower() if isinstance(name, str) and name not in known else None
    return spelling if spelling in known else name


def _configured(kind: StepKind, given: dict[str, Any]) -> Step:
    """The step with one value for each setting, checked."""
    settings = {}
    with within(f"step {kind.name!r}"), blame("its settings cannot be read"):
        defaults, takes_any = _defaults(kind)
        for spelling, value in given.items():
            key = _lowered(spelling, defaults)
            if key not in defaults and not takes_any:
                raise InputError(f"there is no setting {key!r}. {suggest(str(key), defaults)}")
            if not isinstance(value, str | Real | tuple | np.bool_ | None):
                raise InputError(f"`{key}` must be a number, text, or true or false.")
            value = value.item() if isinstance(value, np.generic) else value
            settings[key] = _checked(key, value, defaults[key]) if kind.built_in else value
    if kind.built_in:  # so that equal steps are equal however they are written, and share work
        settings = {key: settings[key] for key in defaults if key in settings}
    return Step(kind, tuple(settings.items()))


def _defaults(kind: StepKind) -> tuple[dict[str, Any], bool]:
    """A step's settings with their defaults, and whether it takes any others."""
    if kind.is_transformer:
        return Step(kind).transformer().get_params(), False
    parameters = list(inspect.signature(kind.function).parameters.values())
    kinds = {parameter.kind for parameter in parameters}
    if len(parameters) < 2 and inspect.Parameter.VAR_POSITIONAL not in kinds:
        raise InputError("its function must take (intensity, wavenumber).")
    defaults = {parameter.name: parameter.default for parameter in parameters[2:]}
    return defaults, inspect.Parameter.VAR_KEYWORD in kinds


def _checked(key: str, value: Any, default: Any) -> Any:
    """A built-in step's setting in its own type, if it lies within its range."""
    if isinstance(default, bool) and not isinstance(value, bool):
        raise InputError(f"`{key}` must be true or false, not {value!r}.")
    if key not in _RANGES:
        return value
    low, high = _RANGES[key]
    whole = isinstance(low, Integral)
    numeric = isinstance(value, int | float) and not isinstance(value, bool)
    if not numeric or not low <= value <= high or (whole and value % 1):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"`{key}` must be {kind} from {low:g} to {high:g}, not {value!r}.")
    return int(value) if whole else float(value)


def check_on(steps: Iterable[Step], wavenumber: Floats) -> None:
    """Try the built-in steps on a made-up spectrum, so that they object before any work."""
    probe = 2 + np.cos(np.arange(len(wavenumber)) * np.array([[1.0], [2.0]]))
    for step in dict.fromkeys(steps):
        if step.kind.built_in:
            with within(f"step {step.name!r}"), blame("its settings do not work"):
                if step.learns:
                    step.kind(probe.copy(), wavenumber, **dict(step.settings))
                else:
                    step.apply({}, probe.copy(), wavenumber)


def as_toml(steps: Iterable[Step]) -> str:
    """The value of `preprocess` that gives these steps."""

    def text(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def entry(step: Step) -> str:
        pairs = (("step", step.name), *step.settings)
        table = ", ".join(f"{key} = {text(value)}" for key, value in pairs)
        return f"{{ {table} }}" if step.settings else text(step.name)

    return f"[{', '.join(map(entry, steps))}]"
