"""What a comparison's answer and figures need beyond its tables. The manifest holds it."""

from collections import Counter

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.options import LEVEL, Options
from rqstats.inference.methods.scores import BY_TASK, ComparisonScores
from rqstats.stats.errors import first_lowest
from rqstats.stats.flips import flip_p_values, holm
from rqstats.tables.chance import standing
from rqstats.tables.rankings import tested_gain, unitless
from rqstats.tables.suspects import regression_suspects
from rqstats.tasks.task import Task


def comparison_facts(scores: ComparisonScores, options: Options) -> Row:
    """The facts of one task and protocol."""
    names = scores.names
    if scores.recommended is None:
        predicted = scores.predicted[first_lowest(scores.scores.mean(axis=0))].test
    else:
        predicted = scores.picked(BY_TASK)
    means = {
        measure.name: scores.by_cluster(values).mean(axis=0)
        for measure, values in scores.values.items()
    }
    return scores.key | {
        **_of_choice(scores, options),
        **standing(scores.task, predicted),
        "suspects": _suspects(scores.task, predicted),
        "most_robust": _most_robust(scores, options),
        "unavailable": {
            name: str(outcome.failure[0])
            for name, outcome in zip(names, scores.predicted, strict=True)
            if len(outcome.failure)
        },
        "picks": {
            chooser.name: [names[number] for number in scores.picks(chooser)]
            for chooser in reversed(scores.merits)  # so that `task` is the one among all
        },
        "measure_means": {
            measure: {
                names[column]: mean[column]
                for column in scores.restoring
                if not np.isnan(mean[column])
            }
            for measure, mean in means.items()
        },
    }


def _of_choice(scores: ComparisonScores, options: Options) -> Row:
    """What choosing by the task gains, and what is to be said of the recommended candidate."""
    if scores.recommended is None:
        return {"gain": None}
    chosen = scores.task.cluster_scores(scores.picked(BY_TASK))
    candidate = scores.comparison.candidates[scores.recommended]
    settings = Counter(scores.predicted[scores.recommended].setting.tolist())
    return {
        "gain": tested_gain(scores.scores[:, 0], chosen, scores.task.regression, options),
        "setting": settings.most_common(1)[0][0],
        "at_ends": candidate.at_ends,
        "may_be_pretrained": candidate.may_be_pretrained,
    }


def _suspects(task: Task, predicted: Floats | Ints) -> Row | None:
    """A regression's suspects, if they carry most of its squared error and so sway the ranking."""
    if task.kind != "regression":
        return None
    rows = list(regression_suspects(task, np.asarray(predicted, np.float64)))
    share = float(sum(row["share"] for row in rows))
    ids = list(dict.fromkeys(row["spectrum_id"] for row in rows))
    return {"spectra": len(ids), "worst": ids[0], "share": share} if share > 1 / 2 else None


def _most_robust(scores: ComparisonScores, options: Options) -> str | None:
    """The leader with the lowest stressed error, if it beats `none` there."""
    stressed = list(scores.stressed_scores)
    if stressed[:1] != [0] or len(stressed) < 2:
        return None
    table = unitless(np.column_stack(list(scores.stressed_scores.values())))
    gains = table[:, :1] - table[:, 1:]
    best = int(first_lowest(table[:, 1:].mean(axis=0)))
    p_values = np.ones(len(scores.leaders) - 1)  # one that fails under stress keeps its place
    p_values[: gains.shape[1]] = flip_p_values(gains, options.flips, options.seed)
    beats_none = gains[:, best].sum() > 0 and holm(p_values)[best] < LEVEL
    return scores.names[stressed[1 + best]] if beats_none else None
