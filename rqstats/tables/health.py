"""Say whether a task works at all, and whether the alphas and the measures suit it."""

from collections.abc import Iterable, Mapping

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted
from rqstats.measures.registry import Measure
from rqstats.tables.chance import chance_score
from rqstats.tables.performance import figures
from rqstats.tables.run_tables import Stages
from rqstats.tasks.task import Predicted, Task

_HARMLESS, _RUINOUS, _NEARLY_ALL = 0.01, 0.9, 0.9


def say_standing(task: Task, clean: Predicted, at_chance: bool, reporter: Reporter) -> None:
    """Say early how the clean spectra do, so that a hopeless run can be stopped."""
    if task.targets.classes:
        said = f"the accuracy is {1 - task.scores(clean).mean():.1%}"
    else:
        r2 = [row["estimate"] for row in figures(task, clean.test) if row["statistic"] == "r2"]
        said = f"R2 is {', '.join(f'{value:.3f}' for value in r2)}"
    if at_chance:
        reporter.warn(
            f"Task {task.name!r} is not shown to beat guessing: {said}. Harm to a task that never "
            "worked means nothing. Check the labels, add samples, or use another model."
        )
    else:
        reporter.say(f"Task {task.name!r}: on clean spectra {said}.")


def warn_of_alphas(stages: Stages, reporter: Reporter) -> None:
    """Harm is judged against the distance from the unperturbed score to chance."""
    task = stages.task
    for protocol in task.protocols:
        means = stages.cluster_scores(protocol).mean(axis=0)
        harms, room = means[1:] - means[0], chance_score(task) - means[0]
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
    """A measure's values have a row for each of `rows`."""
    alike = dict[str, list[str]]()
    for measure, own in values.items():
        undefined = np.unique(rows[np.isnan(own).any(axis=1)])
        if ids := [task.spectra.ids[at] for at in undefined]:
            reason = measure.undefined_when or "the value is not a finite number"
            if not any(np.ptp(task.spectra.stored(at)) for at in undefined):
                reason = "a spectrum is all zero or saturated throughout. `exclude` those"
            where = f"{count(len(ids), 'spectrum', 'spectra')} ({quoted(ids)}): {reason}"
            alike.setdefault(where, []).append(measure.name)
    for where, names in alike.items():
        reporter.warn(
            f"Task {task.name!r}, {grid} grid: {', '.join(names)} unavailable, "
            f"being undefined for {where}."
        )


def warn_of_solver(predictions: Mapping[Task, Iterable[Predicted]], reporter: Reporter) -> None:
    if short := [
        task.name
        for task, own in predictions.items()
        if task.model.name == "logistic"
        and task.model.kind
        and any(one.stopped_short.any() for one in own)
    ]:
        reporter.warn(
            f"In {quoted(short)}, the paper's logistic regression stopped at 1,000 iterations "
            "without converging, and its results depend on the intensities' unit. "
            "The default model has neither fault."
        )
