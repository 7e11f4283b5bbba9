"""Read a task's targets, clusters, groups and roles from the label columns of its spectra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, quoted, suggest
from rqstats.io.labels import case_problem, spelt_as_missing, tidied
from rqstats.io.numbers import AMBIGUOUS, doubtful, to_numbers
from rqstats.io.table import UserTable, as_text
from rqstats.schemas.fields import ROLES
from rqstats.study.file import TaskFile
from rqstats.tasks.task import Targets


@dataclass(frozen=True)
class Levels:
    """The distinct labels in sorted order, and each spectrum's number among them."""

    names: list[str]
    of: Ints

    @classmethod
    def of_labels(cls, labels: pl.Series) -> "Levels":
        """From a label for each spectrum."""
        numbers = labels.rank("dense").to_numpy().astype(np.int64) - 1
        return cls(labels.unique().sort().to_list(), numbers)


@dataclass(frozen=True)
class Labels:
    """A table with `spectrum_id` and label columns. Its errors name the spectra at fault."""

    frame: pl.DataFrame

    def take(self, rows: Ints) -> "Labels":
        """Only these spectra's."""
        return Labels(self.frame[rows])

    def column(self, name: str) -> pl.Series:
        """The column as it is stored, whatever the letter case of its name."""
        their_name = UserTable("its spectra", self.frame, np.arange(0)).find(name)
        if their_name is None:
            known = self.frame.columns
            raise InputError(f"its spectra have no column {name!r}. {suggest(name, known)}")
        return self.frame[their_name]

    def texts(self, name: str) -> pl.Series:
        """A label for every spectrum. Ids stay as they are."""
        column = self.column(name)
        text = column if column.name == "spectrum_id" else tidied(as_text(column))
        self._refuse_missing(name, text.is_null())
        return text

    def names(self, name: str) -> pl.Series:
        """`texts`, where two spellings of one name would be taken for two things."""
        text = self.texts(name)
        if text.name != "spectrum_id" and (problem := case_problem(name, text)):
            raise InputError(problem)
        return text

    def levels(self, columns: Sequence[str]) -> Levels:
        """Each combination of these columns' labels is one level."""
        parts = pl.DataFrame({str(place): self.names(name) for place, name in enumerate(columns)})
        joined = parts.select(pl.concat_str(pl.all(), separator=" / ")).to_series()
        if joined.n_unique() < parts.n_unique():  # the labels themselves hold the separator
            joined = pl.Series([" / ".join(map(repr, row)) for row in parts.rows()])
        return Levels.of_labels(joined)

    def categories(self, name: str) -> tuple[pl.Series, Ints]:
        """Classes or folds, with their numbers: whole numbers are their own."""
        self._refuse_missing(name, spelt_as_missing(self.texts(name)))
        text = self.names(name)
        whole = text.cast(pl.Int64, strict=False)
        if self.column(name).dtype.is_numeric() and not whole.has_nulls():
            return text, whole.to_numpy()
        return text, Levels.of_labels(text).of

    def numbers(self, name: str) -> Floats:
        """A finite number for every spectrum."""
        column = self.column(name)
        text = as_text(column).str.strip_chars()
        self._refuse_missing(name, text.is_null() | spelt_as_missing(text))
        values = column.cast(pl.Float64) if column.dtype.is_numeric() else to_numbers(text)
        self._refuse(~values.is_finite().fill_null(False), f"{name!r} is no number. Correct it")
        if not column.dtype.is_numeric():
            self._refuse(doubtful(text), f"{name!r} {AMBIGUOUS}")
        return values.to_numpy()

    def roles(self, name: str) -> Ints:
        """Each spectrum's number among `ROLES`."""
        words = self.texts(name).str.to_lowercase()
        self._refuse(~words.is_in(ROLES), f"{name!r} must be one of {', '.join(ROLES)}")
        return words.replace_strict(ROLES, range(len(ROLES)), return_dtype=pl.Int64).to_numpy()

    def _refuse_missing(self, name: str, missing: pl.Series) -> None:
        """Refuse the spectra that lack this label, if any do."""
        self._refuse(missing, f"the label {name!r} is missing. Fill it in, or `exclude` them")

    def _refuse(self, faulty: pl.Series, problem: str) -> None:
        """Raise an error that names the `faulty` spectra, if there are any."""
        if faulty.any():
            ids = self.frame["spectrum_id"].filter(faulty)
            raise InputError(f"for spectra {quoted(ids)}, {problem}.")


def read_targets(task: TaskFile, labels: Labels) -> Targets:
    """The classes or values that the task predicts."""
    if task.kind != "regression":
        names, numbers = labels.categories(task.target[0])
        if names.n_unique() == 1:
            raise InputError(
                f"there is only one class, {names[0]!r}, so there is nothing to tell apart. Check "
                "`target`, or add spectra of another class."
            )
        return Targets(task.target, numbers, dict(zip(names, numbers.tolist(), strict=True)))
    values = np.column_stack([labels.numbers(name) for name in task.target])
    ranges = np.ptp(values, axis=0)
    if not ranges.all():
        raise InputError(f"the target {task.target[ranges.argmin()]!r} is constant. Leave it out.")
    scale = ranges if task.loss_scale is None else np.array(task.loss_scale)
    return Targets(task.target, values, loss_scale=scale)


def read_replicates(name: str, labels: Labels, groups: Ints) -> Ints:
    """Number the sets of replicates. A twin made across groups would carry test spectra along."""
    sets = labels.levels([name])
    if alone := [sets.names[number] for number in np.flatnonzero(np.bincount(sets.of) < 2)]:
        raise InputError(
            f"`replicates`: {name} {quoted(alone)} has one spectrum, and so no twin. `exclude` "
            "those spectra, or give a `clean` file."
        )
    if straddling := [sets.names[number] for number in divided(sets.of, groups)]:
        raise InputError(
            f"`replicates`: the spectra of {name} {quoted(straddling)} lie in several groups, so "
            f'twins would leak across a split. Set group = "{name}", or name a finer column.'
        )
    return sets.of


def divided(wholes: Ints, parts: Ints) -> Ints:
    """The levels of `wholes` whose spectra have more than one level of `parts`."""
    levels, counts = np.unique(np.unique([wholes, parts], axis=1)[0], return_counts=True)
    return np.asarray(levels[counts > 1])
