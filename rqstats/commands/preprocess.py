"""`rqstats preprocess`: a task's spectra after its `preprocess` steps."""

from pathlib import Path

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, within
from rqstats.io.output import write_spectra
from rqstats.io.spectra_table import spectra_frame
from rqstats.models.inputs import TaskInputs
from rqstats.perturbations.conditions import CLEAN
from rqstats.study.prepare import StudySource, open_study


def write_preprocessed(
    source: StudySource, target: Path, name: str | None, split: int | None, reporter: Reporter
) -> int:
    """Write a spectra table on the task grid, with the labels, and return its length."""
    study = open_study(source, reporter)
    keys = study.named_task(name).model_copy(update={"model": None, "settings": None})
    with within(f"{study.source}: task {keys.name!r}"):
        labels = study.add_task(keys, protocols=[])
        [task] = study.tasks
        steps = study.trainings[task.name].steps
        advice = f"Give --split, from 0 to {len(task.splits) - 1}."
        if split is None and (learning := [step.name for step in steps if step.learns]):
            raise InputError(f"{quoted(learning)} learns from train spectra. {advice}")
        if split is not None and not 0 <= split < len(task.splits):
            raise InputError(f"there is no split {split}. {advice}")
        if not steps:
            reporter.warn(f"Task {task.name!r} has no `preprocess`, so it is only put on its grid.")
        inputs = TaskInputs(task)
        fitted = inputs.fit_steps(
            steps, study.trainings[task.name].examples, task.splits[split or 0]
        )
        x = inputs.of(CLEAN, fitted, task.every_row)
    spectra = spectra_frame(task.spectra.ids, [task.grid] * len(x), list(x))
    write_spectra(spectra.hstack(labels.frame.drop("spectrum_id")), target, study.files.paths)
    return len(x)
