"""Read a study and everything that it names, and refuse what would fail later."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from rqstats.core import limits
from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, refuse, suggest, within
from rqstats.core.limits import check_limit
from rqstats.core.names import round_alpha
from rqstats.core.nouns import plural_of
from rqstats.io.settings import parse, read_toml
from rqstats.measures import MEASURES
from rqstats.measures.registry import Measure
from rqstats.measures.tuned import Tuned
from rqstats.models.registry import task_model
from rqstats.models.training import Training
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.conditions import Condition
from rqstats.perturbations.damage import Damage, covered
from rqstats.perturbations.drift import STRENGTHS
from rqstats.perturbations.hardening import DamagedCopy, damaged_copies
from rqstats.preprocessing.settings import as_toml, check_on, one_combination
from rqstats.results.tuned import load_tuned
from rqstats.schemas.result_tables import Tables
from rqstats.study.building import build_task, constant_spectra, grid_of
from rqstats.study.file import StudyFile, TaskFile, TunedFile
from rqstats.study.input_files import InputFiles
from rqstats.study.labels import Labels
from rqstats.study.predictions import Predictions, read_predictions
from rqstats.study.twins import task_twins, twins_for
from rqstats.tasks.task import Task

StudySource = str | PathLike[str] | Mapping[str, Any]
Made = TypeVar("Made")


@dataclass
class Study:
    """A study file, and the tasks that a command has made of it."""

    source: str
    file: StudyFile
    files: InputFiles
    measures: list[Measure]
    blends: bool  # a task that names no model gets the blend
    damages: list[Damage] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    trainings: dict[str, Training] = field(default_factory=dict)  # on clean spectra, by task
    predictions: dict[str, Predictions] = field(default_factory=dict)  # made outside, by task

    def each_task(self, make: Callable[[TaskFile], Made]) -> list[Made]:
        """Call `make` for each [[task]]. One error has the problems of all of them."""
        made = []
        problems = []
        for task in self.file.task:
            try:
                made.append(make(task))
            except InputError as error:
                problems.append(f"task {task.name!r}: {error}")
        refuse(self.source, problems)
        self.files.forget_spectra()
        return made

    def named_task(self, name: str | None) -> TaskFile:
        """The [[task]] of that name, or the only one."""
        tasks = {task.name: task for task in self.file.task}
        if name is None and len(tasks) == 1:
            return self.file.task[0]
        if name not in tasks:
            raise InputError(
                f"{self.source}: name a task with --task. {suggest(name or '', tasks)}"
            )
        return tasks[name]

    def add_task(
        self, given: TaskFile, protocols: Sequence[str], twins: Condition | None = None
    ) -> Labels:
        """Add it to `tasks` with its training, and return the labels of its spectra.

        `twins` serve if the task names none.
        """
        task, labels = self.without_grid(given, protocols)
        task = replace(task, grid=grid_of(given, task.spectra, self.damages, self.files.reporter))
        if problem := constant_spectra(task):
            self.files.reporter.warn(f"Task {task.name!r}: {problem}")
        self.add(task, self.training(given, task, labels, twins))
        return labels

    def add(self, task: Task, training: Training) -> None:
        """Record a finished task and its training."""
        self.tasks.append(task)
        self.trainings[task.name] = training
        given = self.named_task(task.name)
        self.files.reporter.cluster_nouns[task.name] = plural_of(given.cluster or given.target)

    def without_grid(
        self, given: TaskFile, protocols: Sequence[str], must_test: bool = True
    ) -> tuple[Task, Labels]:
        """The task with its splits, and the labels of its spectra."""
        model = task_model(given.kind, given.model, given.settings, self.blends)
        return build_task(given, model, protocols, self.files, must_test)

    def training(
        self, given: TaskFile, task: Task, labels: Labels, twins: Condition | None = None
    ) -> Training:
        """The task's own model, steps and hardening."""
        with within("preprocess"):
            steps = one_combination(given.preprocess)
            check_on(steps, task.grid)
        if any(step.needs_twins for step in steps):
            twins = task_twins(given, task, labels, self.files) or twins
        model = task_model(given.kind, given.model, given.settings, self.blends)
        copies = self.copies(given.harden)
        return Training(model, steps, copies=copies, twins=twins_for(steps, twins))

    def copies(self, harden: bool | Mapping[str, float]) -> tuple[DamagedCopy, ...]:
        """The damaged copies that a value of `harden` asks for."""
        with within("harden"):
            if isinstance(harden, Mapping):
                recipe = {PERTURBATIONS.get(name): strength for name, strength in harden.items()}
            else:
                recipe = dict(STRENGTHS)
        return damaged_copies(recipe, self.file.perturbation_seed) if harden else ()

    def warn_of_unused(self, command: str, *keys: str) -> None:
        """Name those of these keys that the file has, since they do nothing in that command."""
        if unused := [f"`{key}`" for key in keys if key in self.file.model_fields_set]:
            self.files.reporter.warn(f"{command} ignores the study's {', '.join(unused)}.")

    def check_tuned(self, coverages: Sequence[Floats], by: str) -> None:
        """Refuse a tuned measure whose grid is not within each of these sets of stretches."""
        for measure in self.measures:
            if isinstance(measure.function, Tuned):
                with within(f"measure {measure.name!r}"):
                    for coverage in coverages:
                        measure.function.check_covered(coverage, by)

    def check_draws(self, draws: int) -> None:
        """Refuse more draws than the largest task's clusters leave room for."""
        most = max(len(task.tested_clusters) for task in self.tasks)
        check_limit(most * draws, limits.DRAWN_CLUSTERS, "draws times clusters")

    def settings(self) -> Row:
        """The study as it was run, for the manifest."""
        return {
            "perturbation_seed": self.file.perturbation_seed,
            "alphas": sorted(self.file.alphas),
            "strengths": self.file.strengths,
            "perturbations": list(
                dict.fromkeys(damage.perturbation.name for damage in self.damages)
            ),
            "measures": [measure.name for measure in self.measures],
            "tasks": list(map(self._task_settings, self.tasks)),
        }

    def _task_settings(self, task: Task) -> Row:
        """One task as it was run, with its defaults filled in."""
        given = self.named_task(task.name)
        training = self.trainings[task.name]
        scale = task.targets.loss_scale
        tables = {"spectra", "predictions", "model", "clean"}
        return given.model_dump(exclude=tables, exclude_none=True) | {
            "cluster": given.cluster or given.target,
            "protocols": task.protocols,
            "model": "predictions" if task.name in self.predictions else training.model.name,
            "own_model": not training.model.built_in,
            "preprocess": as_toml(training.steps),
            "loss_scale": None if scale is None else scale.tolist(),
            "spectra": len(task.spectra),
            "splits": len(task.roles),
            "grid": {"start": task.grid[0], "stop": task.grid[-1], "points": len(task.grid)},
        }


def open_study(
    given: StudySource, reporter: Reporter, blends: bool = False, name: str = "The study"
) -> Study:
    """The study without its damages and tasks, which depend on the command."""
    if isinstance(given, Mapping):
        source = name
        file = parse(StudyFile, given, source)
        files = InputFiles(Path(), reporter)
    else:
        source = str(given)
        file = parse(StudyFile, read_toml(Path(given)), source)
        files = InputFiles(Path(given).parent, reporter)
        files.locate(Path(given).name)
    with within(source):
        measures = [
            _tuned(entry, files) if isinstance(entry, TunedFile) else entry
            for entry in file.measures or ()
        ]
        return Study(source, file, files, MEASURES.chosen(measures), blends)


def _tuned(entry: TunedFile, files: InputFiles) -> Measure:
    """The measure that an earlier run has tuned."""
    with within(f"measure {entry.name!r}"):
        if entry.name in MEASURES.reserved:
            raise InputError("that is a built-in measure. Give yours another name.")
        if isinstance(entry.tuned, str | PathLike):
            files.locate(Path(entry.tuned, "tuned_weights.parquet"))
        elif not isinstance(entry.tuned, Tables):
            raise InputError("`tuned` must name the result folder of a run with --tune.")
        source = files.locate(entry.tuned)
        return load_tuned(entry.name, source, entry.task, entry.protocol, files.reporter)


def prepare(given: StudySource, reporter: Reporter, *, predictions: bool = True) -> Study:
    """The study as `run` takes it. Without `predictions`, files of those need not exist yet."""
    study = open_study(given, reporter)
    with within(study.source):
        study.damages = _damages(study.file)

    def add(keys: TaskFile) -> None:
        study.add_task(keys, keys.protocols or study.file.protocols)
        task = study.tasks[-1]
        study.check_tuned(covered(task.spectra, study.damages), "a spectrum, in some condition,")
        if predictions and keys.predictions is not None:
            table = study.files.locate(keys.predictions)
            study.predictions[task.name] = read_predictions(
                table, task, study.damages, [*keys.exclude, *task.unscored], reporter
            )

    study.each_task(add)
    return study


def _damages(file: StudyFile) -> list[Damage]:
    """Each perturbation at each of its alphas."""
    perturbations = {kind.name: kind for kind in PERTURBATIONS.chosen(file.perturbations)}
    if len(perturbations) < 2:
        raise InputError("`perturbations` must list at least two.")
    alphas = {name: set(file.alphas) for name in perturbations}
    for name, strengths in file.strengths.items():
        if name not in perturbations:
            listable = name in PERTURBATIONS.known or "+" in name
            raise InputError(
                f"[strengths] has {name!r}, which is not among the study's `perturbations`. "
                + ("List it there." if listable else suggest(name, perturbations))
            )
        alphas[name] = {
            round_alpha(strength / perturbations[name].factor) for strength in strengths
        }
    check_limit(sum(map(len, alphas.values())), limits.CONDITIONS, "conditions")
    return [
        Damage(perturbations[name], alpha, file.perturbation_seed)
        for name in perturbations
        for alpha in sorted(alphas[name])
    ]
