"""Say whether a task works at all, and warn of what makes its figures doubtful."""

from collections.abc import Iterable, Mapping

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted
from rqstats.engine.predicting import Predicted
from rqstats.measures.registry import Measure
from rqstats.models.registry import ModelKind
from rqstats.tables.performance import figures
from rqstats.tasks.task import Task

_FEW_CLUSTERS = 10


def warn_of_clusters(task: str, clusters: int, reporter: Reporter, setup: str = "") -> None:
    """Warn if they are too few for reliable intervals."""
    if clusters < _FEW_CLUSTERS:
        noun = reporter.cluster_noun(task)
        where = f" in {setup!r}" if setup else ""
        reporter.warn(
            f"Task {task!r} has only {clusters} {noun}{where}. Intervals from under "
            f"{_FEW_CLUSTERS} {noun} are unreliable."
        )


def say_standing(task: Task, clean: Floats | Ints, at_chance: bool, reporter: Reporter) -> None:
    """Say early how the clean spectra do, so that a hopeless run can be stopped."""
    if task.targets.classes:
        said = f"the accuracy is {1 - task.scores(clean).mean():.1%}"
    else:
        r2 = [row["estimate"] for row in figures(task, clean) if row["statistic"] == "r2"]
        said = f"R2 is {', '.join(f'{value:.3f}' for value in r2)}"
    if at_chance:
        reporter.warn(
            f"Task {task.name!r} is not shown to beat guessing: {said}. Harm to a task that never "
            "worked means nothing. Check the labels, add samples, or use another model."
        )
    else:
        reporter.say(f"Task {task.name!r}: on clean spectra {said}.")


def warn_of_undefined(
    task: Task, grid: str, rows: Ints, values: Mapping[Measure, Floats], reporter: Reporter
) -> None:
    """Name the spectra that make a measure unavailable. Its values are those of `rows`."""
    alike = dict[str, list[str]]()
    for measure, its_values in values.items():
        undefined = np.unique(rows[np.isnan(its_values).any(axis=1)])
        if ids := [task.spectra.ids[row] for row in undefined]:
            reason = measure.undefined_when or "the value is not a finite number"
            if not any(np.ptp(task.spectra.stored(row)) for row in undefined):
                reason = "a spectrum is all zero or saturated throughout. `exclude` those"
            where = f"{count(len(ids), 'spectrum', 'spectra')} ({quoted(ids)}): {reason}"
            alike.setdefault(where, []).append(measure.name)
    for where, names in alike.items():
        reporter.warn(
            f"Task {task.name!r}, {grid} grid: {', '.join(names)} unavailable, "
            f"being undefined for {where}."
        )


def warn_of_solver(model: ModelKind, predictions: Iterable[Predicted], reporter: Reporter) -> None:
    """Warn if a candidate's solver did not converge."""
    if not any(predicted.stopped_short.any() for predicted in predictions):
        return
    if model.name == "logistic":
        reporter.warn(
            "The paper's logistic regression stopped at 1,000 iterations without converging, and "
            "its results depend on the intensities' unit. The default model has neither fault."
        )
    else:
        fix = "Leave out its largest `settings`." if model.built_in else "Allow it more iterations."
        reporter.warn(f"The solver of the model {model.name!r} stopped without converging. {fix}")
