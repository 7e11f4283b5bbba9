"""The candidates of a comparison, as variants of each task's spectra, and the clean twins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from rqstats.core import gaps, limits
from rqstats.core.arrays import Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, some, within
from rqstats.core.limits import check_limit
from rqstats.core.options import CompareOptions
from rqstats.core.spectrum import SpectrumSet
from rqstats.engine.pieces import Trial
from rqstats.engine.variants import CLEAN, Features, Variant
from rqstats.inference.design import check_measures
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Condition, covered
from rqstats.preprocessing.settings import as_toml, check_on, combinations
from rqstats.preprocessing.step import Use
from rqstats.study.file import MethodFile, TaskFile
from rqstats.study.labels import Labels, read_replicates
from rqstats.study.prepare import Study, StudySource, open_study
from rqstats.tasks.task import Task

_STANDARD: tuple[dict[str, object], ...] = (
    {"despike": "despike"},
    {"savgol": "savgol"},
    {
        "arpls": {"step": "arpls", "lam": 1e5},
        "snip": {"step": "snip", "max_half_window": 20},
        "modpoly": {"step": "modpoly", "poly_order": 5},
        "derivative": {"step": "savgol", "window": 11, "derivative": 1},
    },
    {"snv": "snv"},
)


@dataclass(frozen=True)
class Candidate:
    name: str
    method: str
    number: int  # within its method, from 1
    steps: tuple[Use, ...]
    restores: bool
    spectra: Any = None  # processed elsewhere: as the study names them, and then as a task's
    at_ends: tuple[str, ...] = ()  # its settings that are the least or the largest listed

    @property
    def may_be_pretrained(self) -> bool:
        """Whether it may have learned from spectra that rqstats knows nothing of."""
        return bool(self.spectra) or any(not use.built_in and not use.learns for use in self.steps)


@dataclass(frozen=True)
class Contest:
    """One task's candidates. `none` comes first."""

    task: Task
    candidates: list[Candidate]
    inputs: Variant
    twins: Variant | None
    preprocess: tuple[Use, ...]

    def processed(self, one: Candidate) -> Variant:
        return (
            Variant(spectra=one.spectra)
            if one.spectra
            else self.inputs.then(one.steps, self.inputs)
        )

    def trial(self, one: Candidate, protocol: str) -> Trial:
        fitted_on = self.processed(one)
        if protocol == "fixed" and self.twins:
            fitted_on = self.twins.then(() if one.restores else one.steps, self.inputs)
        return Trial(fitted_on, self.processed(one), True, True).then(self.preprocess)

    def stressed(self, one: Candidate, protocol: str, damage: Condition) -> Trial:
        """The same models, on damaged test inputs."""
        trial = self.trial(one, protocol)
        return trial._replace(tested_on=replace(trial.tested_on, damage=damage), is_checked=False)

    def obstacle(self, one: Candidate, protocol: str) -> str | None:
        if protocol == "fixed" and one.spectra and not one.restores:
            return "It does not restore, so `fixed` needs the twins processed too; a file has none."
        return None

    def to_paste(self, one: Candidate) -> str | None:
        return None if one.spectra else as_toml(one.steps + self.preprocess)


def check_compare(
    source: StudySource, options: CompareOptions, reporter: Reporter
) -> tuple[Study, list[Contest]]:
    study = open_study(source, reporter)
    file = study.file
    with within(study.source):
        candidates = _candidates(file.method or _standard())
        if damage := file.compare.damage:
            kind = PERTURBATIONS.get(damage.perturbation)
            study.conditions = [Condition(kind, damage.alpha, file.perturbation_seed)]
    contests = study.each_task(lambda task: _contest(study, task, candidates))
    with within(study.source):
        study.check_draws(options.draws)
        if any(one.twins for one in contests):
            if any(measure.name == "task" for measure in study.measures):
                raise InputError("a measure is called 'task', as the task's chooser is. Rename it.")
            check_measures([measure.name for measure in study.measures], options)
    return study, contests


def _standard() -> list[MethodFile]:
    stages = ([None, *stage.items()] for stage in _STANDARD)
    chosen = [dict(filter(None, one)) for one in product(*stages)]
    return [MethodFile(name="+".join(own), steps=list(own.values())) for own in chosen[1:]]


def _candidates(methods: Sequence[MethodFile]) -> list[Candidate]:
    found = [Candidate("none", "none", 1, (), restores=True)]
    for method in methods:
        with within(f"method {method.name!r}"):
            for number, (label, steps, at_ends) in enumerate(combinations(method.steps), 1):
                restores = all(one.restores for one in steps)
                restores = restores if method.restores is None else method.restores
                name = method.name + label
                if name in (one.name for one in found):
                    raise InputError(f"another candidate is called {name!r}. Rename one.")
                found.append(
                    Candidate(name, method.name, number, steps, restores, method.spectra, at_ends)
                )
        check_limit(len(found), limits.CONDITIONS, "candidates")
    return found


def _contest(study: Study, given: TaskFile, candidates: list[Candidate]) -> Contest:
    if given.predictions is not None:
        raise InputError("comparing needs a model to fit. Remove `predictions`.")
    labels = study.add_task(given, study.file.compare.protocols)
    task, inputs, own = study.tasks[-1], Variant(next(iter(study.conditions), None)), []
    for one in candidates:
        with within(f"method {one.name!r}"):
            check_on(one.steps, task.grid)
            elsewhere = (
                None if one.spectra is None else _matched(study, one.spectra, one.name, task, given)
            )
        own.append(replace(one, spectra=elsewhere))
    twins = _twins(study, given, task, labels)
    if twins:
        study.check_tuned([gaps.stretch_ends(task.grid)], "the task grid")
    if "fixed" in task.protocols and not twins:
        raise InputError(
            "the protocol `fixed` needs clean twins. Give `replicates` or `clean`, or `damage` "
            "under [compare]."
        )
    return Contest(task, own, inputs, twins, study.preprocess[task.name])


def _twins(study: Study, given: TaskFile, task: Task, labels: Labels) -> Variant | None:
    if given.replicates:
        return Variant(
            spectra=_others(task, read_replicates(given.replicates, labels, task.groups))
        )
    if given.clean is not None:
        with within("clean"):
            return Variant(spectra=_matched(study, given.clean, f"{task.name}, clean", task, given))
    return CLEAN if study.conditions else None


def _others(task: Task, replicate: Ints) -> SpectrumSet:
    """The mean of each spectrum's other replicates, on the task grid."""
    every = np.arange(len(replicate))
    x = Features(task, [CLEAN], every).of(CLEAN, every)
    for rows in np.split(replicate.argsort(kind="stable"), np.bincount(replicate).cumsum()[:-1]):
        x[rows] = (x[rows].sum(axis=0, dtype=np.float64) - x[rows]) / (len(rows) - 1)
    starts = x.shape[1] * np.arange(len(x) + 1)
    return SpectrumSet(task.spectra.ids, [task.grid], 0 * every, x.ravel(), starts)


def _matched(study: Study, given: Any, name: str, task: Task, keys: TaskFile) -> SpectrumSet:
    """The spectra of the task's ids, in its order."""
    stored = study.files.spectra(given, name, keys.exclude).spectra
    where = f"{given} " if isinstance(given, str) else "its table "
    rows = {one: at for at, one in enumerate(stored.ids)}
    if missing := [one for one in task.spectra.ids if one not in rows]:
        raise InputError(
            f"{where}lacks the spectra {quoted(missing)}. It needs all of the task's ids; its own "
            f"are like {stored.ids[0]!r}."
        )
    spectra, grid = stored.take(np.array([rows[one] for one in task.spectra.ids])), task.grid
    coverages = covered(spectra, [])
    if short := [at for at, ends in enumerate(coverages) if not gaps.nearly_covers(ends, grid)]:
        spans = (f"{spectra.ids[at]!r} ({gaps.in_words(coverages[at])})" for at in short)
        raise InputError(
            f"{where}does not cover the task grid, {gaps.in_words(gaps.stretch_ends(grid))} cm-1, "
            f"with {some(spans, len(short))}. Nothing is extrapolated: `crop` the task."
        )
    return spectra
