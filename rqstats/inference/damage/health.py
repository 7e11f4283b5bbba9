"""Say whether the alphas and the measures suit a task."""

import numpy as np

from rqstats.core.console import Reporter
from rqstats.inference.damage.scores import RunScores
from rqstats.tables.chance import chance_score
from rqstats.tables.health import warn_of_undefined

# Shares of the distance from the clean score to chance.
_HARMLESS = 0.01
_RUINOUS = 0.9
_NEARLY_ALL = 0.9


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
