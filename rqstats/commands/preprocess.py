"""`rqstats preprocess`: a task's spectra after its `preprocess` steps."""

from pathlib import Path

import numpy as np

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, suggest, within
from rqstats.engine.variants import CLEAN, Features
from rqstats.io.output import write_spectra
from rqstats.io.spectra_table import spectra_frame
from rqstats.study.prepare import StudySource, open_study


def write_preprocessed(
    source: StudySource, target: Path, name: str | None, split: int | None, reporter: Reporter
) -> int:
    """Write a spectra table on the task grid, with the labels, and return its length."""
    study = open_study(source, reporter)
    tasks = {one.name: one for one in study.file.task}
    name = next(iter(tasks)) if name is None and len(tasks) == 1 else name
    if name not in tasks:
        raise InputError(f"{study.source}: name a task with --task. {suggest(name or '', tasks)}")
    with within(f"{study.source}: task {name!r}"):
        labels = study.add_task(
            tasks[name].model_copy(update={"model": None, "settings": None}), []
        )
        [task], steps = study.tasks, study.preprocess[name]
        splits = f"--split, from 0 to {task.splits[-1]}"
        if split is None and (learning := [one.step.name for one in steps if one.learns]):
            raise InputError(f"{quoted(learning)} learns from train spectra. Give {splits}.")
        if split is not None and split not in task.splits:
            raise InputError(f"there is no split {split}. Give {splits}.")
        if not steps:
            reporter.warn(
                f"Task {name!r} has no `preprocess` steps, so it is only put on its grid."
            )
        variant, rows = CLEAN.then(steps, CLEAN), np.arange(len(task.spectra))
        x = Features(task, [variant], rows).of(variant, rows, split or 0)
    spectra = spectra_frame(task.spectra.ids, [task.grid] * len(x), list(x))
    write_spectra(spectra.hstack(labels.frame.drop("spectrum_id")), target, study.files.paths)
    return len(x)
