"""The study file's keys. It is data: it never names code to import."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from rqstats.core import names
from rqstats.core.options import PAPER_SEED
from rqstats.io.settings import AsList, Distinct, Lower, Name, Settings
from rqstats.schemas.fields import PROTOCOLS

Positive = Annotated[float, Field(gt=0, strict=True)]
Protocol = Annotated[names.Protocol, Lower]
Protocols = Annotated[list[Protocol], AsList, Distinct]
Positives = Annotated[list[Positive], AsList, Distinct]
Names = Annotated[list[Name], AsList, Distinct]
RUN_KEYS = ("alphas", "strengths", "measures", "protocols", "controls")  # a kept model has none


def _as_label(given: Any) -> Any:
    """A number or a date as the label that it spells."""
    # A label that looks like a number or a date is often written without quotation marks.
    return str(given).removesuffix(".0") if type(given) in (int, float, date) else given


Id = Annotated[Name, BeforeValidator(_as_label)]
Ids = Annotated[list[Id], AsList]
Entries = Annotated[list[Any], AsList, Distinct]
Steps = Annotated[
    list[Any], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
]
Alpha = Annotated[Positive, AfterValidator(names.round_alpha)]


class TaskGrid(Settings):
    """An even grid, in cm-1."""

    start: float
    stop: float
    step: Positive


class TaskFile(Settings):
    """One [[task]]."""

    name: Name
    kind: Annotated[Literal["regression", "classification", "retrieval"], Lower]
    spectra: Any
    target: Names
    cluster: Names | None = None
    fold: Name | None = None
    role: Name | None = None
    group: Names | None = None
    exclude: Ids = Field([])
    loss_scale: Annotated[list[Positive], AsList] | None = None
    shots: Annotated[int, Field(ge=1, strict=True)] | None = None
    task_grid: TaskGrid | None = None
    protocols: Protocols | None = None
    crop: list[Annotated[float, Field(strict=True)]] | None = None
    preprocess: Steps = Field([])
    replicates: Name | None = None
    clean: Any = None
    settings: Positives | None = None
    model: Any = None
    predictions: Any = None
    setup: Name | None = None
    home: Annotated[Ids, Distinct] | None = None
    harden: StrictBool | dict[str, Positive] = False

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        """Refuse keys that contradict each other, or that lack one that they need."""
        regression = self.kind == "regression"
        rules = {
            "`home` needs `setup`, the column that it is a value of.": self.home and not self.setup,
            "`harden` is part of a model, so it cannot go with `predictions`.": self.harden
            and self.predictions is not None,
            "give `fold` or `role`, not both.": self.fold and self.role,
            "give `replicates` or `clean`, not both.": self.replicates and self.clean is not None,
            "`preprocess` is part of a model, so it cannot go with `predictions`.": self.preprocess
            and self.predictions is not None,
            f"a {self.kind} task has one target.": not regression and len(self.target) > 1,
            "`loss_scale` is for regression. Remove it.": self.loss_scale and not regression,
            "give one `loss_scale`, or one for each target.": self.loss_scale
            and len(self.loss_scale) not in (1, len(self.target)),
            "`shots` needs a classification task with a `role` column.": self.shots
            and not (self.role and self.kind == "classification"),
            "`predictions` stand in for a model. Remove `model` and `settings`.": self.predictions
            is not None
            and (self.model is not None or self.settings),
            "write `crop = [low, high]`, in cm-1, with the lower first.": self.crop is not None
            and not (len(self.crop) == 2 and self.crop[0] < self.crop[1]),
        }
        if broken := [rule for rule, is_broken in rules.items() if is_broken]:
            raise ValueError(" Also, ".join(broken))
        return self


class DamageFile(Settings):
    """The `damage` under [compare]."""

    perturbation: Any
    alpha: Alpha


class CompareFile(Settings):
    """The table [compare]."""

    protocols: Protocols = Field(default=["adapted"])
    damage: DamageFile | None = None


class TransferFile(Settings):
    """The table [transfer]."""

    standards: Annotated[list[Annotated[int, Field(ge=3, strict=True)]], AsList, Distinct] = Field(
        default=[5, 10, 20]
    )
    remedies: Annotated[list[Annotated[Name, Lower]], AsList, Distinct] | None = None


class MethodFile(Settings):
    """One [[method]]."""

    name: Name
    steps: Steps = Field([])
    spectra: Any = None
    restores: StrictBool | None = None

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        """Refuse a method that is not either steps or a file, or is called `none`."""
        if bool(self.steps) == (self.spectra is not None):
            raise ValueError("give either `steps` or `spectra`.")
        if self.name == "none":
            raise ValueError("`none` is always compared, and changes nothing. Use another name.")
        return self


class TunedFile(Settings):
    """A measure that an earlier run has tuned."""

    name: Name
    tuned: Any
    task: Name | None = None
    protocol: Protocol | None = None


def _measure(entry: Any) -> Any:
    """An entry of `measures`, where a table names a tuned measure."""
    return TunedFile.model_validate(entry) if isinstance(entry, Mapping) else entry


class StudyFile(Settings):
    """The whole file."""

    task: Annotated[list[TaskFile], Distinct]
    protocols: Protocols = Field(list(PROTOCOLS))
    controls: Annotated[bool, Field(strict=True)] = False
    perturbation_seed: Annotated[int, Field(ge=0, lt=2**64, strict=True)] = PAPER_SEED
    alphas: Annotated[list[Alpha], AsList, Distinct] = Field(
        [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8]
    )
    measures: Annotated[list[Annotated[Any, AfterValidator(_measure)]], AsList, Distinct] | None = (
        None
    )
    perturbations: Entries | None = None
    strengths: dict[str, Positives] = Field({})
    compare: CompareFile = CompareFile()
    transfer: TransferFile = TransferFile()
    method: Annotated[list[MethodFile], Distinct] | None = None
