"""Read a study and everything that it names, and refuse what would fail later."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from rqstats.core import limits
from rqstats.core.arrays import Floats
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, refuse, suggest, within
from rqstats.core.limits import check_limit
from rqstats.core.names import round_alpha
from rqstats.io.settings import parse, read_toml
from rqstats.measures import MEASURES
from rqstats.measures.registry import Measure
from rqstats.measures.tuned import Tuned
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Condition, covered
from rqstats.preprocessing.settings import as_toml, check_on, one_combination
from rqstats.preprocessing.step import Use
from rqstats.results.results import Results
from rqstats.results.tuned import load_tuned
from rqstats.study.building import build_task
from rqstats.study.file import StudyFile, TaskFile, TunedFile
from rqstats.study.input_files import InputFiles
from rqstats.study.labels import Labels
from rqstats.study.predictions import Predictions, read_predictions
from rqstats.tasks.task import Task

StudySource = str | PathLike[str] | Mapping[str, Any]


Made = TypeVar("Made")


@dataclass
class Study:
    source: str
    file: StudyFile
    files: InputFiles
    measures: list[Measure]
    conditions: list[Condition] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    preprocess: dict[str, tuple[Use, ...]] = field(default_factory=dict)
    predictions: dict[str, Predictions] = field(default_factory=dict)

    def each_task(self, make: Callable[[TaskFile], Made]) -> list[Made]:
        """One error has the problems of all tasks."""
        made, problems = [], []
        for task in self.file.task:
            try:
                made.append(make(task))
            except InputError as error:
                problems.append(f"task {task.name!r}: {error}")
        refuse(self.source, problems)
        self.files.forget_spectra()
        return made

    def add_task(self, given: TaskFile, protocols: list[Any]) -> Labels:
        """Add it to `tasks`, and return the labels of its spectra."""
        task, labels = build_task(given, protocols, self.conditions, self.files)
        self.check_tuned(covered(task.spectra, self.conditions), "a spectrum, in some condition,")
        with within("preprocess"):
            self.preprocess[given.name] = one_combination(given.preprocess)
            check_on(self.preprocess[given.name], task.grid)
        self.tasks.append(task)
        return labels

    def check_tuned(self, coverages: Sequence[Floats], by: str) -> None:
        """Refuse a tuned measure whose grid is not within each of these sets of stretches."""
        for measure in self.measures:
            if isinstance(measure.function, Tuned):
                with within(f"measure {measure.name!r}"):
                    for coverage in coverages:
                        measure.function.check_covered(coverage, by)

    def check_draws(self, draws: int) -> None:
        most = max(len(task.tested_clusters[0]) for task in self.tasks)
        check_limit(most * draws, limits.DRAWN_CLUSTERS, "draws times clusters")

    def settings(self) -> dict[str, Any]:
        """The study as it was run, in words that JSON can hold."""
        return {
            "perturbation_seed": self.file.perturbation_seed,
            "alphas": sorted(self.file.alphas),
            "strengths": self.file.strengths,
            "perturbations": list(dict.fromkeys(one.perturbation.name for one in self.conditions)),
            "measures": [one.name for one in self.measures],
            "tasks": [
                given.model_dump(
                    exclude={"spectra", "predictions", "model", "clean"}, exclude_none=True
                )
                | {
                    "cluster": given.cluster or given.target,
                    "protocols": task.protocols,
                    "model": "predictions" if task.name in self.predictions else task.model.name,
                    "own_model": task.model.kind is None,
                    "preprocess": as_toml(self.preprocess[task.name]),
                    "loss_scale": None
                    if task.targets.loss_scale is None
                    else task.targets.loss_scale.tolist(),
                    "spectra": len(task.spectra),
                    "splits": len(task.roles),
                    "grid": {
                        "start": task.grid[0],
                        "stop": task.grid[-1],
                        "points": len(task.grid),
                    },
                }
                for given, task in zip(self.file.task, self.tasks, strict=True)
            ],
        }


def open_study(given: StudySource, reporter: Reporter) -> Study:
    """The study without its conditions and tasks, which depend on the command."""
    if isinstance(given, Mapping):
        source, files = "The study", InputFiles(Path(), reporter)
        file = parse(StudyFile, given, source)
    else:
        source, files = str(given), InputFiles(Path(given).parent, reporter)
        file = parse(StudyFile, read_toml(Path(given)), source)
        files.locate(Path(given).name)
    with within(source):
        measures = [
            _tuned(one, files) if isinstance(one, TunedFile) else one for one in file.measures or ()
        ]
        return Study(source, file, files, MEASURES.chosen(measures))


def _tuned(entry: TunedFile, files: InputFiles) -> Measure:
    with within(f"measure {entry.name!r}"):
        if entry.name in MEASURES.reserved:
            raise InputError("that is a built-in measure. Give yours another name.")
        if isinstance(entry.tuned, str | PathLike):
            files.locate(Path(entry.tuned, "tuned_weights.parquet"))
        elif not isinstance(entry.tuned, Results):
            raise InputError("`tuned` must name the result folder of a run with --tune.")
        return load_tuned(
            entry.name, files.locate(entry.tuned), entry.task, entry.protocol, files.reporter
        )


def prepare(given: StudySource, reporter: Reporter, *, predictions: bool = True) -> Study:
    """Without `predictions`, files of predictions are not read: they may not exist yet."""
    study = open_study(given, reporter)
    with within(study.source):
        study.conditions = _conditions(study.file)

    def add(task: TaskFile) -> None:
        study.add_task(task, task.protocols or study.file.protocols)
        if predictions and task.predictions is not None:
            table = study.files.locate(task.predictions)
            study.predictions[task.name] = read_predictions(
                table, study.tasks[-1], study.conditions, task.exclude, reporter
            )

    study.each_task(add)
    return study


def _conditions(file: StudyFile) -> list[Condition]:
    perturbations = {one.name: one for one in PERTURBATIONS.chosen(file.perturbations)}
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
        alphas[name] = {round_alpha(one / perturbations[name].factor) for one in strengths}
    check_limit(sum(map(len, alphas.values())), limits.CONDITIONS, "conditions")
    return [
        Condition(perturbations[name], alpha, file.perturbation_seed)
        for name, own in alphas.items()
        for alpha in sorted(own)
    ]
