"""Read a study and everything that it names, and refuse what would fail later."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rqstats import limits
from rqstats.arrays import Ints
from rqstats.console import Reporter
from rqstats.errors import InputError, refuse, within
from rqstats.io.files import file_digest
from rqstats.io.instruments.found import Choices
from rqstats.io.settings import parse, read_toml
from rqstats.io.spectra import import_spectra
from rqstats.io.spectra_table import checked_spectra, spectrum_set
from rqstats.io.table import read_table
from rqstats.limits import check_limit
from rqstats.measures import MEASURES
from rqstats.measures.evaluate import Measure
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.conditions import Conditions
from rqstats.schemas.fields import PROTOCOLS
from rqstats.spectrum import SpectrumSet
from rqstats.study.file import StudyFile, TaskFile
from rqstats.study.fingerprint import fingerprint
from rqstats.study.labels import label
from rqstats.study.predictions import Predicted, read_predictions
from rqstats.tasks.grid import task_grid
from rqstats.tasks.models import MODELS, own_model
from rqstats.tasks.task import TRAIN, Task

StudySource = str | PathLike[str] | Mapping[str, Any]


@dataclass
class Study:
    source: str
    file: StudyFile
    conditions: Conditions
    measures: list[Measure]
    tasks: list[Task] = field(default_factory=list)
    predictions: dict[str, Predicted] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)  # digests, by the study's own names

    def settings(self) -> dict[str, Any]:
        """The study as it was run, in words that JSON can hold."""
        return {
            "perturbation_seed": self.conditions.seed,
            "alphas": list(self.conditions.alphas),
            "perturbations": [one.name for one in self.conditions.perturbations],
            "measures": [one.name for one in self.measures],
            "tasks": [
                given.model_dump(exclude={"spectra", "predictions", "model"}, exclude_none=True)
                | {
                    "protocols": task.protocols,
                    "model": "predictions" if task.name in self.predictions else task.model.name,
                    "spectra": len(task.spectra),
                    "grid": {
                        "start": task.grid[0],
                        "stop": task.grid[-1],
                        "points": len(task.grid),
                    },
                }
                for given, task in zip(self.file.task, self.tasks, strict=True)
            ],
        }


def prepare(given: StudySource, reporter: Reporter, *, predictions: bool = True) -> Study:
    """Without `predictions`, files of predictions are not read: they may not exist yet."""
    if isinstance(given, Mapping):
        source, folder, inputs = "The study", Path(), {}
        file = parse(StudyFile, given, source)
    else:
        source, folder = str(given), Path(given).parent
        file = parse(StudyFile, read_toml(Path(given)), source)
        inputs = {Path(given).name: file_digest(Path(given))}
    with within(source):
        measures = [MEASURES.get(one) for one in file.measures or MEASURES.entries]
        perturbations = [
            PERTURBATIONS.get(one) for one in file.perturbations or PERTURBATIONS.entries
        ]
        if len(perturbations) < 2:
            raise InputError("`perturbations` must list at least two.")
        conditions = Conditions(perturbations, sorted(file.alphas), file.perturbation_seed)
        check_limit(len(conditions), limits.CONDITIONS, "conditions")
    study = Study(source, file, conditions, measures, inputs=inputs)
    shelf, problems = _Shelf(folder, study.inputs, reporter), []
    for task in file.task:
        try:
            study.tasks.append(_task(task, study, *shelf.spectra(task), reporter))
            if predictions and task.predictions is not None:
                table = shelf.locate(task.predictions)
                study.predictions[task.name] = read_predictions(
                    table, study.tasks[-1], conditions, reporter
                )
        except InputError as error:
            problems.append(f"task {task.name!r}: {error}")
    refuse(source, problems)
    return study


@dataclass
class _Shelf:
    """Reads each file once, however many tasks use it."""

    folder: Path
    inputs: dict[str, str]
    reporter: Reporter
    _read: dict[object, tuple[SpectrumSet, pl.DataFrame, Ints]] = field(default_factory=dict)

    def locate(self, table: Any) -> Any:
        if not isinstance(table, str | PathLike):
            return table
        path = self.folder / table
        if path.is_file():
            self.inputs[Path(table).as_posix()] = file_digest(path)
        return path

    def spectra(self, task: TaskFile) -> tuple[SpectrumSet, pl.DataFrame, Ints]:
        """The spectra as stored, their labels sorted by id, and the rows in that order."""
        key = task.spectra if isinstance(task.spectra, str | PathLike) else id(task.spectra)
        if key not in self._read:
            table = self.locate(task.spectra)
            if isinstance(table, Path):
                frame = import_spectra(table, self.reporter, Choices())
            else:
                frame = checked_spectra(read_table(table, (), "its spectra"))
            spectra = spectrum_set(frame)
            if not (isinstance(table, Path) and table.is_file()):
                self.inputs[f"spectra of {task.name}"] = fingerprint(spectra)
            order = frame["spectrum_id"].arg_sort().to_numpy()
            self._read[key] = spectra, frame.drop("wavenumber", "intensity")[order], order
        return self._read[key]


def _task(
    task: TaskFile,
    study: Study,
    stored: SpectrumSet,
    labels: pl.DataFrame,
    order: Ints,
    reporter: Reporter,
) -> Task:
    labelling = label(task, labels, reporter)
    spectra = stored.take(order[labelling.rows])
    given = task.task_grid
    grid = task_grid(
        spectra, study.conditions, (given.start, given.stop, given.step) if given else None
    )
    most_components = np.minimum(np.sum(labelling.roles == TRAIN, axis=1) - 1, len(grid))
    model = own_model(task.kind, task.settings, most_components.tolist())
    return Task(
        name=task.name,
        kind=task.kind,
        protocols=[one for one in PROTOCOLS if one in (task.protocols or study.file.protocols)],
        spectra=spectra,
        targets=labelling.targets,
        clusters=labelling.clusters,
        roles=labelling.roles,
        grid=grid,
        model=model if task.model is None else MODELS.get(task.model),
    )
