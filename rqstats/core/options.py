"""The options. Python's keywords, the flags, batch keys and the manifest all come from here."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from typing import Any, Concatenate, ParamSpec, TypeVar

from rqstats.core import limits
from rqstats.core.errors import InputError

PAPER_SEED = 20260817
LEVEL = 0.05  # significant means an adjusted p below this

_ENCODING = "Of text that is neither UTF-8 nor Windows-1252, such as cp1250 or shift_jis."

Columns = str | list[str] | None
Keywords = ParamSpec("Keywords")
Kind = TypeVar("Kind")
Source = TypeVar("Source")
Result = TypeVar("Result")


def _option(
    default: Any, help: str, recorded: bool = True, whole: Any = None, is_path: bool = False
) -> Any:
    """The manifest has the options that are `recorded`. `whole` bounds a whole number."""
    return field(
        default=default,
        metadata={"help": help, "recorded": recorded, "whole": whole, "is_path": is_path},
    )


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those that every analysis has."""

    flips: int = _option(100_000, "Sign flips.", whole=(1, limits.FLIPS))
    seed: int = _option(PAPER_SEED, "Seed of the draws and signs.", whole=(0, 2**63 - 1))
    jobs: int | None = _option(None, "Cores; by default all.", recorded=False, whole=(1, 1024))
    scheduler: str | None = _option(None, "The address of a Dask cluster.", recorded=False)
    quiet: bool = _option(False, "Show no progress or notes; warnings remain.", recorded=False)

    def __post_init__(self) -> None:
        for option in options_of(self).values():
            value = getattr(self, option.name)
            if option.metadata["whole"] and value is not option.default:
                low, high = option.metadata["whole"]
                if not isinstance(value, Integral) or not low <= int(value) <= high:
                    raise InputError(
                        f"{option.name} must be a whole number from {low} to the limit of "
                        f"{high:,}, not {value!r}."
                    )
                object.__setattr__(self, option.name, int(value))

    def settings(self: Any) -> dict[str, Any]:
        """The options that results depend on."""
        return {
            f.name: getattr(self, f.name) for f in fields(self) if f.metadata.get("recorded", 1)
        }


@dataclass(frozen=True, kw_only=True)
class MeasureOptions(Options):
    """Those of a comparison of measures."""

    reference: str = _option("mse", "The measure to compare with.")
    draws: int = _option(2_000, "Bootstrap draws.", whole=(1, limits.DRAWS))
    exact_ties: bool = _option(False, "Do not tie harms that differ only by rounding.")


@dataclass(frozen=True, kw_only=True)
class InferenceOptions(MeasureOptions):
    """Those of the paper's inference, with its controls."""

    controls: bool = _option(False, "Also run the common-grid and intensity-only controls.")
    focus: str = _option("w1", "The measure with its own control family.")

    @classmethod
    def among(cls, settings: Mapping[str, Any]) -> "InferenceOptions":
        """From a command's settings, with the defaults of those that it has not."""
        return cls(**{name: settings[name] for name in options_of(cls).keys() & settings.keys()})


@dataclass(frozen=True, kw_only=True)
class InferOptions(InferenceOptions):
    """Those of `infer`."""

    columns: Mapping[str, str] | None = _option(None, "Your names, as {'cluster': 'patient'}.")
    encoding: str | None = _option(None, _ENCODING, recorded=False)
    drop_incomplete: bool = _option(False, "Drop clusters that lack a condition.", recorded=False)
    keep_incomplete: bool = _option(False, "Use the cells that are present, where some are not.")


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Options):
    """Those of every command that reads a study file."""

    cache: str | PathLike[str] | None = _option(None, "Keep finished pieces here.", recorded=False)


@dataclass(frozen=True, kw_only=True)
class RunOptions(StudyOptions, InferenceOptions):
    """Those of `run`."""

    keep_perturbed: bool = _option(False, "Also give the perturbed spectra.", recorded=False)
    tune: bool = _option(False, "Also make a measure that is tuned to the task.")
    tolerance: float = _option(0.1, "The share of performance that may be lost.")

    def __post_init__(self) -> None:
        super().__post_init__()
        share: Any = self.tolerance
        if isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1:
            raise InputError(
                f"tolerance must be a share above 0 and up to 1, as 0.1 for 10%, not {share!r}."
            )
        object.__setattr__(self, "tolerance", float(share))


@dataclass(frozen=True, kw_only=True)
class CompareOptions(StudyOptions, MeasureOptions):
    """Those of `compare`. Its measures see only the task grid, so there are no controls."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read instrument files, as `import` does."""

    labels: Any = _option(None, "A table of labels to join.", recorded=False, is_path=True)
    from_name: str | None = _option(None, "Columns from file names: '{patient}_*'.")
    laser_nm: float | None = _option(None, "The laser line, for axes in nm or absolute cm-1.")
    intensity_column: str | None = _option(None, "A column's name or number, or a pattern with *.")
    spectra_in: str | None = _option(None, "For a wide table.")
    axis_unit: str | None = _option(None, "Overrules what files say.")
    axis: Any = _option(
        None, "A file with the axis of a matrix that has none.", recorded=False, is_path=True
    )
    encoding: str | None = _option(None, _ENCODING)
    quiet: bool = _option(False, "Show no progress or notes; warnings remain.", recorded=False)

    settings = Options.settings


@dataclass(frozen=True, kw_only=True)
class FitOptions(StudyOptions, ReadOptions):
    """Those of `fit`. Without a study, it reads spectra, and takes the keys of its one task."""

    target: Columns = _option(None, "Without a study: the label to predict.", recorded=False)
    cluster: Columns = _option(
        None, "The label of the independent unit, such as the patient.", recorded=False
    )
    group: Columns = _option(
        None, "The label of what must stay on one side of a split.", recorded=False
    )
    kind: str | None = _option(None, "regression, classification or retrieval.", recorded=False)
    model: Any = _option(None, "A model's name; by default the blend.", recorded=False)
    crop: Sequence[float] | None = _option(None, "The range to keep, in cm-1.", recorded=False)
    task: str | None = _option(None, "The task's name, if the study has several.")
    level: float = _option(0.95, "The share of new samples that the intervals are to cover.")
    to: str | None = _option(None, "The setup to move the model to.")
    remedy: str | None = _option(None, "The remedy to move it by; `transfer` recommends one.")

    def __post_init__(self) -> None:
        super().__post_init__()
        level: Any = self.level
        if not isinstance(level, Real) or not 0.5 <= float(level) <= 0.99:
            raise InputError(f"level must be a share from 0.5 to 0.99, as 0.95, not {level!r}.")
        if (self.to is None) != (self.remedy is None):
            raise InputError(
                "Give --to and --remedy together. `rqstats transfer` finds the remedy."
            )
        object.__setattr__(self, "level", float(level))


@dataclass(frozen=True, kw_only=True)
class PredictOptions(ReadOptions):
    """Those of `predict`."""

    model: Any = _option(None, "The folder that `fit` wrote.", recorded=False, is_path=True)
    map: Sequence[str] | None = _option(None, "The labels of a map's positions, if not x and y.")
    check: Any = _option(None, "Follow this result of `check`.", recorded=False, is_path=True)

    def __post_init__(self) -> None:
        if self.model is None:
            raise InputError("`predict` and `model`, the folder that `fit` wrote, go together.")


@dataclass(frozen=True, kw_only=True)
class CheckOptions(ReadOptions):
    """Those of `check`."""

    model: Any = _option(None, "The folder that `fit` wrote.", recorded=False, is_path=True)
    reference: Columns = _option(None, "A day of the calibration, or a pattern with *.")
    standard: str | None = _option(None, "The material's name, such as polystyrene or silicon.")

    def __post_init__(self) -> None:
        if self.model is None and self.standard is None:
            raise InputError("Give --model and --reference, or name the material with --standard.")
        if (self.model is None) != (self.reference is None):
            raise InputError(
                "Give --model and --reference together. The reference is three days or more on "
                "which the check sample was measured beside the calibration."
            )
        if self.reference is not None:
            days = [self.reference] if isinstance(self.reference, str) else self.reference
            object.__setattr__(self, "reference", list(map(str, days)))


def options_of(model: Any) -> dict[str, Any]:
    """The fields that a user may set, by name."""
    return {option.name: option for option in fields(model)}


def takes(
    model: Callable[Keywords, Kind],
) -> Callable[[Callable[[Source, Kind], Result]], Callable[Concatenate[Source, Keywords], Result]]:
    """Turn `f(source, options)` into `f(source, **keywords)`, with their signature and help."""

    def decorate(function: Callable[[Source, Kind], Result]) -> Any:
        declared = inspect.signature(function)
        first = next(iter(declared.parameters.values()))
        signature = declared.replace(
            parameters=[first, *inspect.signature(model).parameters.values()]
        )

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            given = signature.bind(*arguments, **keywords).arguments
            make: Callable[..., Kind] = model
            return function(given.pop(first.name), make(**given))

        helps = (
            f"{name} : {option.metadata['help']}" for name, option in options_of(model).items()
        )
        call.__doc__ = "\n".join([inspect.getdoc(function) or "", *helps])
        vars(call)["__signature__"] = signature
        return call

    return decorate
