"""`rqstats.perturb`: the tables that a model outside Python needs."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.arrays import Floats, Ints
from rqstats.console import Reporter
from rqstats.io.output import check_format, check_replaceable, safe_names, whole_folder, write_csv
from rqstats.results import new_manifest
from rqstats.schemas.fields import ROLES
from rqstats.schemas.tables import checked, from_rows
from rqstats.study.harms import crossed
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
    check_replaceable(Path(folder), KIND)
    reporter = Reporter(quiet)
    prepared = prepare(study, reporter, predictions=False)
    manifest = new_manifest(
        kind=KIND, study=prepared.settings(), inputs=prepared.inputs, warnings=reporter.warnings
    )
    total = len(prepared.tasks) * (2 + len(prepared.conditions)) + 2
    with (
        whole_folder(Path(folder), manifest) as new,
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
    folders = safe_names([task.name for task in study.tasks])
    stems = safe_names([one.name for one in study.conditions.perturbations])
    index = []
    for task in study.tasks:
        folder, rows = folders[task.name], task.perturbed_rows(task.protocols)
        yield f"{folder}/targets.{format}", _targets(task)
        index.append({"task": task.name, "alpha": 0.0, "file": f"{folder}/clean.{format}"})
        yield (
            f"{folder}/clean.{format}",
            _wide(task, np.arange(len(task.spectra)), task.clean_features()),
        )
        for one in study.conditions.in_groups(1):
            [(name, alpha)] = one.labels()
            file = f"{folder}/{stems[name]}_{alpha:.12g}.{format}"
            index.append({"task": task.name, "perturbation": name, "alpha": alpha, "file": file})
            yield file, _wide(task, rows, one.features(task.spectra, rows, task.grid)[0])
    yield f"conditions.{format}", from_rows("conditions", index)
    yield f"splits.{format}", checked("splits", pl.concat(map(_splits, study.tasks)))


def _splits(task: Task) -> pl.DataFrame:
    table = crossed(task=[task.name], split=range(len(task.roles)), spectrum_id=task.spectra.ids)
    return table.with_columns(role=pl.Series(ROLES).gather(task.roles.ravel()))


def _targets(task: Task) -> pl.DataFrame:
    targets = task.targets
    values = targets.values.T.tolist()
    if targets.classes:
        names = {number: name for name, number in targets.classes.items()}
        values = [[names[number] for number in values]]
    return pl.DataFrame(
        {"spectrum_id": task.spectra.ids} | dict(zip(targets.columns, values, strict=True))
    )


def _wide(task: Task, rows: Ints, features: Floats) -> pl.DataFrame:
    # As doubles: a float32 written as text comes back as another double.
    table = pl.DataFrame(
        features.astype(np.float64), schema=list(map(repr, task.grid.tolist())), orient="row"
    )
    return table.insert_column(0, pl.Series("spectrum_id", [task.spectra.ids[at] for at in rows]))
