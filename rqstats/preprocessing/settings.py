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
from rqstats.preprocessing.registry import STEPS, Step
from rqstats.preprocessing.step import Use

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
    steps: tuple[Use, ...]
    at_ends: tuple[str, ...]  # the settings that are the least or the largest of their lists


def combinations(entries: Sequence[object]) -> Iterator[Combination]:
    """Each combination of the steps' list-valued settings."""
    steps = [_parse(one) for one in entries]
    places = [(at, key) for at, (_, own) in enumerate(steps) for key in own]
    lists = [steps[at][1][key] for at, key in places]
    check_limit(prod(map(len, lists)), limits.CONDITIONS, "candidates")
    varying = Counter(key for (_, key), own in zip(places, lists, strict=True) if len(own) > 1)
    for values in product(*lists):
        chosen, words = [dict[str, Any]() for _ in steps], []
        at_ends = []
        for (at, key), value, own in zip(places, values, lists, strict=True):
            chosen[at][key] = value
            if len(own) > 1:
                words.append(f"{steps[at][0].name}." * (varying[key] > 1) + f"{key}={value}")
                if all(type(one) in (int, float) for one in own) and value in (min(own), max(own)):
                    at_ends.append(words[-1])
        uses = (_use(step, own) for (step, _), own in zip(steps, chosen, strict=True))
        yield Combination(f"({','.join(words)})" if words else "", tuple(uses), tuple(at_ends))


def one_combination(entries: Sequence[object]) -> tuple[Use, ...]:
    first, *others = combinations(entries)
    if others:
        raise InputError("give each setting one value. Lists of values belong in a [[method]].")
    return first.steps


def _parse(entry: object) -> tuple[Step, dict[str, list[Any]]]:
    own = dict(entry) if isinstance(entry, Mapping) else {"step": entry}
    key = next((key for key in own if str(key).lower() == "step"), None)
    if key is None:
        raise InputError(f'{own} names no step. Write it as {{ step = "savgol", window = 9 }}.')
    step = STEPS.get(_lowered(own.pop(key), STEPS.known))
    lists = {
        k: list(v) if isinstance(v, list | range | np.ndarray) else [v] for k, v in own.items()
    }
    for name, values in lists.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"step {step.name!r}: `{name}` needs values, each of them once.")
    return step, lists


def _lowered(name: Any, known: Mapping[str, object]) -> Any:
    spelling = name.strip().lower() if isinstance(name, str) and name not in known else None
    return spelling if spelling in known else name


def _use(step: Step, given: dict[str, Any]) -> Use:
    built_in, own = step in STEPS.optional.values(), step.function
    with within(f"step {step.name!r}"), blame("its settings cannot be read"):
        if step.is_transformer:
            defaults, takes_any = Use(step).estimator().get_params(), False
        else:
            parameters = list(inspect.signature(own).parameters.values())
            if len(parameters) < 2 and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
                raise InputError("its function must take (intensity, wavenumber).")
            defaults = {one.name: one.default for one in parameters[2:]}
            takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters)
        settings = {}
        for key, value in given.items():
            key = _lowered(key, defaults)
            if key not in defaults and not takes_any:
                raise InputError(f"there is no setting {key!r}. {suggest(str(key), defaults)}")
            if not isinstance(value, str | Real | tuple | np.bool_ | None):
                raise InputError(f"`{key}` must be a number, text, or true or false.")
            value = value.item() if isinstance(value, np.generic) else value
            settings[key] = _checked(key, value, defaults[key]) if built_in else value
    if built_in:  # so that equal steps are equal however they are written, and share their work
        settings = {key: settings[key] for key in defaults if key in settings}
    return Use(step, tuple(settings.items()), built_in)


def _checked(key: str, value: Any, default: Any) -> Any:
    if isinstance(default, bool) and not isinstance(value, bool):
        raise InputError(f"`{key}` must be true or false, not {value!r}.")
    if key not in _RANGES:
        return value
    (low, high), whole = _RANGES[key], isinstance(_RANGES[key][0], Integral)
    numeric = isinstance(value, int | float) and not isinstance(value, bool)
    if not numeric or not low <= value <= high or (whole and value % 1):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"`{key}` must be {kind} from {low:g} to {high:g}, not {value!r}.")
    return int(value) if whole else float(value)


def check_on(uses: Iterable[Use], wavenumber: Floats) -> None:
    """Try the built-in steps on a made-up spectrum, so that they object before any work."""
    probe = 2 + np.cos(np.arange(len(wavenumber)) * np.array([[1.0], [2.0]]))
    for one in dict.fromkeys(uses):
        if one.built_in:
            with within(f"step {one.step.name!r}"), blame("its settings do not work"):
                one.plain(wavenumber)(probe.copy())


def as_toml(uses: Iterable[Use]) -> str:
    def value(own: Any) -> str:
        return json.dumps(own, ensure_ascii=False)

    def entry(one: Use) -> str:
        pairs = (("step", one.step.name), *one.settings)
        table = ", ".join(f"{key} = {value(own)}" for key, own in pairs)
        return f"{{ {table} }}" if one.settings else value(one.step.name)

    return f"[{', '.join(map(entry, uses))}]"
