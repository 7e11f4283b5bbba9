"""`rqstats.perturb`: the tables that a model outside Python needs."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.console import Reporter
from rqstats.io.frames import crossed
from rqstats.io.output import check_format, check_output, safe_names, whole_folder, write_csv
from rqstats.models.inputs import TaskInputs
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.results.folder import new_manifest
from rqstats.schemas.fields import ROLES
from rqstats.schemas.tables import checked, from_rows
from rqstats.study.prepare import Study, StudySource, prepare
from rqstats.tasks.task import Task

KIND = "perturbed spectra"


def perturb(
    study: StudySource, folder: str | PathLike[str], *, format: str = "parquet", quiet: bool = False
) -> None:
    """Write each task's splits, targets, and spectra on the task grid in every condition.

    The table `conditions` in `folder` lists the files. `format` is "parquet" or "csv".
    """
    check_format(format)
    check_output(Path(folder), {"kind": KIND})
    reporter = Reporter(quiet)
    prepared = prepare(study, reporter, predictions=False)
    manifest = new_manifest(
        command="perturb",
        kind=KIND,
        study=prepared.settings(),
        inputs=prepared.files.digests,
        warnings=reporter.warnings,
    )
    total = len(prepared.tasks) * (2 + len(prepared.damages)) + 2
    with (
        whole_folder(Path(folder), manifest, prepared.files.paths) as new,
        reporter.progress("Writing", total) as advance,
    ):
        for name, table in _tables(prepared, format):
            (new / name).parent.mkdir(exist_ok=True)
            if format == "csv":
                write_csv(table.lazy(), new / name)
            else:
                table.write_parquet(new / name)
            advance(1)


def _tables(study: Study, format: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each file's path within the folder, and its table."""
    folders = safe_names([task.name for task in study.tasks])
    stems = safe_names(list(dict(damage.key for damage in study.damages)))
    index = []
    for task in study.tasks:
        folder = folders[task.name]
        yield f"{folder}/targets.{format}", _targets(task)
        for condition in (CLEAN, *map(Condition, study.damages)):
            damage = condition.damage
            stem = f"{stems[damage.perturbation.name]}_{damage.alpha:.12g}" if damage else "clean"
            file = f"{folder}/{stem}.{format}"
            index.append({"task": task.name, "file": file} | condition.columns)
            rows = task.tested if damage and "adapted" not in task.protocols else task.every_row
            yield file, _wide(task, condition, rows)
    yield f"conditions.{format}", from_rows("conditions", index)
    yield f"splits.{format}", checked("splits", pl.concat(map(_splits, study.tasks)))


def _splits(task: Task) -> pl.DataFrame:
    """The task's rows of the table `splits`."""
    table = crossed(task=[task.name], split=range(len(task.roles)), spectrum_id=task.spectra.ids)
    return table.with_columns(role=pl.Series(ROLES).gather(task.roles.ravel()))


def _targets(task: Task) -> pl.DataFrame:
    """Each spectrum's targets, with classes by their names."""
    targets = task.targets
    values = targets.values.T.tolist()
    if targets.classes:
        names = targets.class_names
        values = [[names[number] for number in values]]
    return pl.DataFrame(
        {"spectrum_id": task.spectra.ids} | dict(zip(targets.columns, values, strict=True))
    )


def _wide(task: Task, condition: Condition, rows: Ints) -> pl.DataFrame:
    """These spectra in that condition, with a column for each point of the task grid."""
    inputs = TaskInputs(task)
    # As doubles: a float32 written as text comes back as another double.
    x = inputs.of(condition, (), rows).astype(np.float64)
    table = pl.DataFrame(x, schema=list(map(repr, task.grid.tolist())), orient="row")
    return table.insert_column(0, pl.Series("spectrum_id", inputs.ids(rows)))
