"""Say whether a task works at all, and whether the alphas suit it."""

import numpy as np

from rqstats.console import Reporter
from rqstats.study.scoring import Scores
from rqstats.tasks.task import TEST, TRAIN, Scored, Task

_NEAR_CHANCE = 0.2
_HARMLESS, _RUINOUS, _NEARLY_ALL = 0.01, 0.9, 0.9


def _chance_loss(task: Task) -> float:
    """The mean score of always answering the commonest class, or the training mean."""
    targets, scores = task.targets, []
    for split in range(len(task.roles)):
        test = task.rows(split, TEST)
        if targets.classes:
            classes, times = np.unique(targets.values[test], return_counts=True)
            answer = classes[times.argmax()]
        else:
            answer = targets.values[task.rows(split, TRAIN)].mean(axis=0)
        scores.append(targets.scores(test, np.asarray(answer)))
    return float(np.concatenate(scores).mean())


def say_unperturbed(task: Task, scored: Scored, reporter: Reporter) -> None:
    loss, chance = float(scored["scores"].mean()), _chance_loss(task)
    margin = _NEAR_CHANCE * chance
    score = f"loss {loss:.4g}, where the mean gives {chance:.4g}"
    if task.targets.classes:
        error = np.sqrt(chance * (1 - chance) / len(task.tested))
        margin = max(_NEAR_CHANCE * min(chance, 1 - chance), min(2 * error, chance / 2))
        score = f"accuracy {1 - loss:.3f}, where chance is {1 - chance:.3f}"
    reporter.say(f"Task {task.name!r}: unperturbed {score}.")
    if loss >= chance - margin:
        reporter.warn(
            f"Task {task.name!r} is near chance ({score}). Harm to a task that never worked "
            "means nothing: check the labels, or use another model."
        )


def warn_of_alphas(task: Task, scores: Scores, reporter: Reporter) -> None:
    """Harm is judged against the distance from the unperturbed score to chance."""
    for protocol in task.protocols:
        means = scores.of(protocol).mean(axis=0)
        harms, room = means[1:] - means[0], _chance_loss(task) - means[0]
        for these, verdict, advice in (
            (harms <= _HARMLESS * room, "harmless", "larger"),
            (harms >= _RUINOUS * room, "ruinous", "smaller"),
        ):
            if room > 0 and these.mean() >= _NEARLY_ALL:
                reporter.warn(
                    f"Task {task.name!r}, {protocol}: {these.sum()} of {len(these)} conditions "
                    f"were {verdict}, which leaves little to track. Try {advice} `alphas`."
                )
