"""What a tuned measure is sensitive to, and how far it can be trusted."""

import polars as pl

from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.inference.evidence import Evidence
from rqstats.schemas.result_tables import Tables
from rqstats.words.phrases import Answer, number

_CARRIES_OVER = 0.8  # of the tuned measure's held-out R2
LIMITS = (
    "Two limits: it may fail on damage that it was not tuned on, and it misses small errors that "
    "lie along the signal. To choose between methods, use `rqstats compare`."
)


def sensitivity(weights: pl.DataFrame) -> str:
    """A sentence on the width of the errors that harm the task most."""
    top = weights.sort("weight", "band").row(-1, named=True)
    widths = f"{number(top['width_low'])} to {number(top['width_high'])} cm-1"
    return f"For their size, errors that are {widths} wide harm this task most."


def tuned_answer(results: Tables, analysis: Evidence) -> Answer:
    """What the tuned measure weighs, and how well it does."""
    task, protocol = analysis.key[:2]
    title = f"{task}, {protocol}: the tuned measure"
    sentences = []
    if analysis.estimate(TUNED, "oc") is None:
        return Answer(title, ["None could be tuned: too little of the damage harms the task."])
    if analysis.obstacle() or not analysis.tracks(TUNED):
        return Answer(title, ["It is not shown to track the task, so do not use it."])
    if results.tuned_weights is not None:
        its_weights = results.tuned_weights.filter(task=task, protocol=protocol)
        sentences += [sensitivity(its_weights)] if its_weights.height else []
    seen, unseen = (analysis.estimate(measure, "r2_holdout") for measure in (TUNED, TUNED_UNSEEN))
    said = f"It predicts {seen:.0%} of the variation in task harm"
    if unseen is not None:
        said += f", and {max(unseen, 0):.0%} for a kind of damage that it has not seen"
    if analysis.tracks(TUNED_UNSEEN) and unseen >= _CARRIES_OVER * seen:
        sentences.append(f"{said}. So it carries over between these kinds.")
    else:
        sentences.append(f"{said}. So it holds for the listed damage only.")
    return Answer(title, sentences[-1:], details=[*sentences[:-1], LIMITS])
