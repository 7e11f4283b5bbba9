"""Say whether a task works at all, and whether the alphas and the measures suit it."""

from collections.abc import Iterable, Mapping

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted
from rqstats.core.options import Options
from rqstats.measures.registry import Measure
from rqstats.stats.bootstrap import draw_weights, drawn_means, percentile_intervals
from rqstats.stats.performance import cluster_means, error
from rqstats.study.stages import Stages
from rqstats.tasks.task import Predicted, Task

_HARMLESS, _RUINOUS, _NEARLY_ALL = 0.01, 0.9, 0.9


def _chance(task: Task) -> Floats:
    """The mean score of the best constant answer."""
    scores = task.targets.scores(task.pairs[1], task.constant_answer())
    return np.asarray(cluster_means(scores, task.tested_clusters[1]).mean())


def chance_error(task: Task) -> float:
    """Less rounding, so that an equal error reaches it."""
    return float(error(_chance(task), task.kind == "regression")) * (1 - 1e-12)


def is_at_chance(task: Task, clean: Predicted, options: Options, reporter: Reporter) -> bool:
    """Say how the clean spectra do, and whether the interval of their error reaches chance."""
    scores = cluster_means(task.scores(clean), task.tested_clusters[1])
    draws = drawn_means(draw_weights(len(scores), options.draws, options.seed), scores)
    regression = task.targets.classes is None
    own, chance = error(scores.mean(), regression), chance_error(task)
    said = f"accuracy {1 - own:.3f}, where chance is {1 - chance:.3f}"
    if regression:
        said = f"RMSE {own:.3g} of loss_scale, where the mean gives {chance:.3g}"
    reporter.say(f"Task {task.name!r}: unperturbed {said}.")
    if reaches := bool(percentile_intervals(error(draws, regression))[1] >= chance):
        reporter.warn(
            f"Task {task.name!r} is near chance ({said}, which its interval reaches). Harm to a "
            "task that never worked means nothing: check the labels, or use another model."
        )
    return reaches


def warn_of_alphas(stages: Stages, reporter: Reporter) -> None:
    """Harm is judged against the distance from the unperturbed score to chance."""
    task = stages.task
    for protocol in task.protocols:
        means = stages.cluster_scores(protocol).mean(axis=0)
        harms, room = means[1:] - means[0], _chance(task) - means[0]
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
