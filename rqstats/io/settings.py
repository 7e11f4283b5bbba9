"""Study and batch files: TOML, checked against a model of their keys."""

import io
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from rqstats.core.errors import InputError, quoted, refuse, suggest, within
from rqstats.io.cells import decode
from rqstats.io.files import on_disk
from rqstats.io.table import normal


def _as_list(value: Any) -> Any:
    """A lone value stands for a list of it."""
    return [value] if isinstance(value, str | int | float) else value


def _lower(value: Any) -> Any:
    """Text in lower case, without outer spaces."""
    return value.strip().lower() if isinstance(value, str) else value


def _distinct(values: list[Any]) -> list[Any]:
    """Refuse a list that is empty, or that has a name twice."""
    names = [getattr(value, "name", value) for value in values]
    if repeated := [name for name, times in Counter(map(str, names)).items() if times > 1]:
        raise ValueError(f"{quoted(repeated)} is given twice. Keep one.")
    if not values:
        raise ValueError("the list is empty. Give at least one.")
    return values


AsList = BeforeValidator(_as_list)
Lower = BeforeValidator(_lower)
Distinct = AfterValidator(_distinct)
Name = Annotated[str, Field(min_length=1)]


class Settings(BaseModel):
    """A table of keys in a settings file."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """The keys in our spelling. An unknown or a repeated one is refused."""
        if not isinstance(given, Mapping):
            return given
        keys = {normal(str(key)): value for key, value in given.items()}
        unknown = [key for key in given if normal(str(key)) not in cls.model_fields]
        if unknown:
            raise ValueError(
                " ".join(
                    f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}" for key in unknown
                )
            )
        if len(keys) < len(given):
            raise ValueError("a key is given twice, in different letter case. Keep one.")
        return keys


Kind = TypeVar("Kind", bound=Settings)


def read_toml(path: Path) -> dict[str, Any]:
    """The keys and values of a TOML file."""
    file = on_disk(path)
    with within(path):
        try:
            return tomllib.loads(io.StringIO(decode(file.read()), newline=None).read())
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"this is not valid TOML: {error}. Use plain spaces and straight quotation marks, "
                "and forward slashes in paths."
            ) from error


def parse(model: type[Kind], given: Mapping[str, Any], source: object) -> Kind:
    """The settings as that model, or one error with all their problems."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        refuse(source, list(dict.fromkeys(_describe(problem) for problem in error.errors())))
        raise


def _describe(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors, as a sentence that names the key."""
    steps = [f"{step + 1}," if isinstance(step, int) else step for step in error["loc"]]
    place = " ".join(steps).rstrip(",")
    if error["type"] == "missing":
        problem = "this key is missing. Add it."
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "list_type" and isinstance(error["input"], Mapping):
        problem = f"write [[{steps[-1]}]], with double brackets."
    else:
        problem = f"{error['msg']}, not {repr(error['input'])[:60]}."
    return f"{place}: {problem}" if place else problem
