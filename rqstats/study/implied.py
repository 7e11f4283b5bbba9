"""The study that a few options imply, for `fit` without a study file."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, some, within
from rqstats.core.options import FitOptions, ReadOptions, options_of
from rqstats.io.labels import spelt_as_missing, tidied
from rqstats.io.numbers import to_numbers
from rqstats.io.table import as_text
from rqstats.readers.given import Given, given_spectra
from rqstats.results.folder import SPECTRA_FILE, STUDY_FILE
from rqstats.study.labels import Labels

_TASK_KEYS = ("target", "cluster", "group", "kind", "model", "crop")
_MOST_AMBIGUOUS = 10  # distinct whole numbers, which could be classes or amounts


@dataclass(frozen=True)
class Implied:
    """One task's keys, its spectra, and the files that those came from."""

    keys: dict[str, Any]
    given: Given

    @property
    def study(self) -> dict[str, Any]:
        return {"task": [self.keys | {"spectra": self.given.table}]}

    def files(self) -> dict[str, bytes]:
        """The study as a file, and the spectra that it names."""
        keys = self.keys | {"spectra": SPECTRA_FILE}
        lines = (f"{key} = {_toml(value)}\n" for key, value in keys.items())
        self.given.table.write_parquet(table := io.BytesIO())
        return {
            STUDY_FILE: "".join(["[[task]]\n", *lines]).encode(),
            SPECTRA_FILE: table.getvalue(),
        }


def _toml(value: Any) -> str:
    return json.dumps(
        value, ensure_ascii=False, default=lambda each: getattr(each, "name", None) or float(each)
    )


def is_study(source: Any, options: FitOptions) -> bool:
    """Whether `fit` was given a study, and not spectra. Options of the other way are refused."""
    names = [*_TASK_KEYS, *options_of(ReadOptions).keys() - {"quiet"}]
    given = sorted(
        f"--{name.replace('_', '-')}" for name in names if getattr(options, name) is not None
    )
    is_file = isinstance(source, str | PathLike)
    if isinstance(source, Mapping) or (is_file and Path(source).suffix.lower() == ".toml"):
        if given:
            raise InputError(
                f"{some(given)} is for spectra without a study. Write it into the [[task]], or "
                "leave it out."
            )
        return True
    return False


def implied_study(source: Any, options: FitOptions, reporter: Reporter) -> Implied:
    """Read the spectra, and settle the task's kind."""
    given = given_spectra(source, reporter, options)
    labels = Labels(given.table.drop("wavenumber", "intensity"))
    keys = {key: value for key in _TASK_KEYS if (value := getattr(options, key)) is not None}
    if "crop" in keys:
        keys["crop"] = list(keys["crop"])
    with within(given.name):
        if not options.target:
            raise InputError(
                f"give a study file, or the label to predict with --target. {_columns(labels, [])}"
            )
        targets = [options.target] if isinstance(options.target, str) else list(options.target)
        keys["kind"] = str(options.kind or _kind(labels, targets, reporter)).lower()
        if not (options.cluster or options.group or keys["kind"] == "retrieval"):
            raise InputError(
                "name the independent unit with --cluster, such as the patient or the sample, so "
                "that its replicates are never tested on each other. It is not guessed. "
                f"{_columns(labels, targets)} Take spectrum_id only if each spectrum is its own "
                "sample."
            )
    if "fold" in labels.frame.columns:
        keys["fold"] = "fold"
        reporter.say("Testing on the folds of the label 'fold'; rename it to have them dealt.")
    return Implied({"name": "+".join(targets)} | keys, given)


def _columns(labels: Labels, without: list[str]) -> str:
    """A sentence on the label columns, and their numbers of values."""
    taken = {labels.column(name).name for name in without}
    sizes = {column.name: column.n_unique() for column in labels.frame if column.name not in taken}
    said = (f"{name} ({count(size, 'value')})" for name, size in sizes.items() if size > 1)
    return f"The labels that vary are: {', '.join(said)}."


def _kind(labels: Labels, targets: list[str], reporter: Reporter) -> str:
    """Regression for numbers, and classification for words."""
    text = tidied(as_text(labels.column(targets[0]))).drop_nulls()
    text = text.filter(~spelt_as_missing(text)).unique()
    numbers = to_numbers(text).drop_nulls()
    # A few words among numbers, such as "<LOD", are faults to be named, and make no classes.
    is_numeric = len(targets) > 1 or len(numbers) > len(text) / 2
    is_few_whole = len(text) <= _MOST_AMBIGUOUS and (numbers % 1 == 0).all()
    if is_numeric and len(targets) == 1 and is_few_whole:
        raise InputError(
            f"{targets[0]!r} has the whole numbers {some(numbers.sort().cast(pl.Int64))}, which "
            "could be amounts or classes. Give --kind regression or --kind classification."
        )
    kind = "regression" if is_numeric else "classification"
    if not is_numeric and len(text) > labels.frame.height / 2:  # most have a single spectrum
        kind = "retrieval"
    holds = "numbers" if is_numeric else count(len(text), "class", "classes")
    reporter.say(
        f"Taking {some(targets)} for a {kind}, since it holds {holds}; --kind overrules that."
    )
    return kind
