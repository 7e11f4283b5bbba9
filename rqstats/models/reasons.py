"""Why a spectrum is not `ok`, in plain words."""

import numpy as np

from rqstats.measures.tuned import band_starts
from rqstats.models.kept import Answers, KeptModel
from rqstats.models.trust import INVALID, OUTSIDE, UNFAMILIAR, ExpectedError

_BROAD = 60  # cm-1: wider than any band
_SHARP = 0.6  # a second difference of this share of its height is no band's
_SPIKED_POINTS = 4


def reason(kept: KeptModel, answers: Answers, row: int) -> str:
    """Why the spectrum in that row of the answers is not `ok`."""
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
    """Words for the sign of that number."""
    # Both gauges have T2 in place 1, the shift in place 2, and then the octaves.
    if sign == 1:
        return "an unusual intensity or composition"
    return _shift(answers, row) if sign == 2 else _feature(kept, answers, row, sign - 3)


def _shift(answers: Answers, row: int) -> str:
    """Words for the spectrum's apparent shift."""
    return f"an apparent shift of {answers.readings.shift[row]:+.2g} cm-1"


def _feature(kept: KeptModel, answers: Answers, row: int, octave: int) -> str:
    """What the residual's excess in that octave looks like."""
    grid = kept.model.grid
    [residual], [scores] = kept.familiar.residuals(answers.x[row : row + 1])
    peak = np.abs(residual).argmax()
    half = residual @ residual / 2
    # A large spike raises every octave, so it is looked for first.
    about_peak = (answers.x[row] - kept.familiar.mean)[max(peak - 2, 0) : peak + 3]
    is_sharp = np.abs(np.diff(about_peak, 2)).max() > _SHARP * abs(residual[peak])
    if is_sharp and np.sort(residual**2)[-_SPIKED_POINTS:].sum() > half:
        return f"a spike at {grid[peak]:.0f} cm-1"
    slope = np.r_[1, scores] @ kept.familiar.slopes
    if answers.readings.shift[row] ** 2 * (slope @ slope) > half:
        return _shift(answers, row)
    first = max(band_starts(len(grid))[octave], 1)
    # Noise raises every octave too, and has most of its energy in the last two.
    if first >= len(grid) / 8 or (is_sharp and answers.readings.energies[row, -2:].sum() > half):
        return "noise"
    if (grid[-1] - grid[0]) / first > _BROAD or octave < 2:
        return "a baseline or background"
    return f"other bands than usual, most of all near {grid[peak]:.0f} cm-1"
