"""Say whether a task works at all, and whether the alphas and the measures suit it."""

from collections.abc import Iterable, Mapping

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted
from rqstats.engine.predicting import Predicted
from rqstats.measures.registry import Measure
from rqstats.models.registry import ModelKind
from rqstats.tables.chance import chance_score
from rqstats.tables.performance import figures
from rqstats.tables.run_tables import RunScores
from rqstats.tasks.task import Task

# Shares of the distance from the clean score to chance.
_HARMLESS = 0.01
_RUINOUS = 0.9
_NEARLY_ALL = 0.9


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


def warn_of_run(scores: RunScores, reporter: Reporter) -> None:
    """Warn of undefined measures, and of alphas that are nearly all harmless or ruinous."""
    task = scores.task
    for grid, values in scores.values.items():
        by_measure = dict(zip(scores.measures, values, strict=True))
        warn_of_undefined(task, grid, task.tested, by_measure, reporter)
    for protocol in task.protocols:
        clean, *damaged = scores.cluster_scores(protocol).mean(axis=0)
        harms = np.array(damaged) - clean
        room = chance_score(task) - clean
        for these, verdict, advice in (
            (harms <= _HARMLESS * room, "harmless", "larger"),
            (harms >= _RUINOUS * room, "ruinous", "smaller"),
        ):
            if room > 0 and these.mean() >= _NEARLY_ALL:
                reporter.warn(
                    f"Task {task.name!r}, {protocol}: {these.sum()} of {len(these)} conditions "
                    f"were {verdict}, which leaves little to track. Try {advice} `alphas`."
                )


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
