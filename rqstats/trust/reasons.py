"""Why a spectrum is not `ok`, in plain words."""

import numpy as np

from rqstats.trust.differences import Differences
from rqstats.trust.gauges import Confidence
from rqstats.trust.kept_model import Answers, KeptModel
from rqstats.trust.signs import Readings
from rqstats.trust.statuses import INVALID, OK, OUTSIDE, UNFAMILIAR, Intervals, Judgement


def reasons(kept: KeptModel, answers: Answers, differences: Differences) -> dict[int, str]:
    """By row, for those that are not `ok`."""
    judgement = answers.judgement
    said = {row: failure.removesuffix(".") for row, failure in answers.failures.items()}
    rows = np.flatnonzero((judgement.status != OK) & (judgement.status != INVALID))
    if not len(rows):
        return said
    by_slope = (judgement.status == UNFAMILIAR) & ~judgement.is_damaged
    causes = differences.words(answers.x[rows], answers.readings.shift[rows], by_slope[rows])
    for row, cause in zip(rows.tolist(), causes, strict=True):
        its_judgement = Judgement(*(array[row] for array in judgement))
        said[row] = _reason(kept, answers.readings.take([row]), its_judgement, cause)
        if doubt := answers.doubts.get(row):
            said[row] = f"{doubt}; and {said[row]}" if its_judgement.status == UNFAMILIAR else doubt
    return said


def _reason(kept: KeptModel, readings: Readings, judgement: Judgement, cause: str) -> str:
    """For one spectrum, which has that `cause` of being unlike the familiar ones."""
    gauge = kept.trust.gauge
    if judgement.status == UNFAMILIAR:
        return _unfamiliar(kept, readings, judgement, cause)
    if kept.trust.at_chance or gauge is None:
        return "the model is no better than guessing"
    if isinstance(gauge, Confidence):
        parts = gauge.parts(readings)
        if not parts:
            return "too few samples were tested right to be sure of any class"
        if min(parts, key=lambda sign: parts[sign][0]) == "margin":
            return "another class fits it nearly as well"
        return f"it has {cause}, which makes the class doubtful"
    if judgement.status == OUTSIDE:
        target = gauge.beyond_range(readings.predicted, judgement.half_width)[0].argmax()
        span = f"{gauge.expected.low[target]:g} to {gauge.expected.high[target]:g}"
        return f"{kept.targets[target]} lies outside the range that was fitted on, {span}"
    return _uncertain(kept, gauge, readings, judgement, cause)


def _unfamiliar(kept: KeptModel, readings: Readings, judgement: Judgement, cause: str) -> str:
    beyond = {name for name, multiple in kept.trust.multiples(readings).items() if multiple[0] > 1}
    is_vague = cause.startswith("an unusual")
    if readings.is_unknown[0] and not (judgement.is_damaged and cause.startswith("a spike")):
        return "it matches nothing in the library clearly enough"
    if "far" in beyond and (is_vague or (len(beyond) == 1 and not judgement.is_damaged)):
        return "its bands are not those of any one class, as with a mixture or another substance"
    return f"it has {cause}" + ", beyond what the model tolerates" * (not cause.startswith("bands"))


def _uncertain(
    kept: KeptModel, gauge: Intervals, readings: Readings, judgement: Judgement, cause: str
) -> str:
    target = int((judgement.value > gauge.largest).argmax())
    parts = gauge.expected.parts(readings, target)
    name = kept.targets[target]
    largest = max(parts.keys() - {"constant"}, key=lambda sign: (parts[sign][0], sign))
    if largest == "value":
        return f"{name} is high, and its error grows with it, to over twice the usual"
    return f"it has {cause}, so the error of {name} may be over twice the usual"
