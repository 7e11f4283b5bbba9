"""Why a spectrum is not `ok`, in plain words."""

import numpy as np

from rqstats.measures.tuned import band_starts
from rqstats.models.kept import Answers, KeptModel
from rqstats.models.trust import INVALID, OUTSIDE, UNFAMILIAR, ExpectedError

_BROAD = 60  # cm-1: wider than any band
_SPIKE = 8  # times the residual's RMS


def reason(kept: KeptModel, answers: Answers, row: int) -> str:
    """For a spectrum that is not `ok`."""
    status = answers.judgement.status[row]
    if status == INVALID:
        return answers.failures[row].removesuffix(".")
    readings = answers.readings.take([row])
    value = answers.judgement.value[row]
    gauge = kept.trust.gauge
    if status == UNFAMILIAR:
        octave = (readings.relative_energies[0] / kept.trust.familiar_limits).argmax()
        return (
            f"it has {_feature(kept, answers, row, int(octave))}, beyond what the model tolerates"
        )
    if kept.trust.at_chance:
        return "the model is no better than guessing"
    if not isinstance(gauge, ExpectedError):
        if not gauge.weights.any():
            return "too few samples were tested right to be sure of any class"
        sign = int(((gauge.signs(readings)[0] - gauge.centre) * gauge.weights).argmin())
        if sign == 0 or not gauge.weights[sign]:
            return "another class fits it nearly as well"
        return f"it has {_sign(kept, answers, row, sign)}, which makes the class doubtful"
    if status == OUTSIDE:
        target = kept.trust.beyond_range(readings.predicted, value)[0].argmax()
        span = f"{gauge.low[target]:g} to {gauge.high[target]:g}"
        return f"{kept.targets[target]} lies outside the range that was fitted on, {span}"
    target = (value - gauge.largest > 0).argmax()
    shares = gauge.signs(readings)[0] * gauge.weights[:, target]
    cause = _sign(kept, answers, row, 1 + int(shares[1:].argmax()))
    return f"it has {cause}, so the error of {kept.targets[target]} may be over twice the usual"


def _sign(kept: KeptModel, answers: Answers, row: int, sign: int) -> str:
    """Both gauges have T2 in place 1, the shift in place 2, and then the octaves."""
    if sign == 1:
        return "an unusual intensity or composition"
    return _shift(answers, row) if sign == 2 else _feature(kept, answers, row, sign - 3)


def _shift(answers: Answers, row: int) -> str:
    return f"an apparent shift of {answers.readings.shift[row]:+.2g} cm-1"


def _feature(kept: KeptModel, answers: Answers, row: int, octave: int) -> str:
    """What the residual's excess in that octave looks like."""
    grid = kept.model.grid
    first = max(band_starts(len(grid))[octave], 1)
    if (grid[-1] - grid[0]) / first > _BROAD or octave < 2:
        return "a baseline or background"
    [residual], [scores] = kept.familiar.residuals(answers.x[row : row + 1])
    slope = np.r_[1, scores] @ kept.familiar.slopes
    if answers.readings.shift[row] ** 2 * (slope @ slope) > residual @ residual / 2:
        return _shift(answers, row)
    is_narrow = first >= len(grid) / 8
    roughness = np.abs(np.diff(residual, 2))
    if is_narrow and roughness.max() > _SPIKE * np.sqrt(np.mean(roughness**2)):
        return f"a spike at {grid[1 + roughness.argmax()]:.0f} cm-1"
    if is_narrow:
        return "noise"
    return f"other bands than usual, most of all near {grid[np.abs(residual).argmax()]:.0f} cm-1"
