"""What a drift does to a model's answers, by replaying it on the model's own spectra."""

from dataclasses import dataclass, replace

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.instrument.drift import Axis, Curves, Drift
from rqstats.instrument.reference import Reference
from rqstats.models.estimators import Decision
from rqstats.trust.kept_model import Gridded, KeptModel
from rqstats.trust.statuses import UNFAMILIAR

_UNITS_A_LEAD = 5


@dataclass(frozen=True)
class Harm:
    """Of one day. Changes are in clean RMSEs, or in fifths of a class's usual lead."""

    drift: Drift
    unexplained: float
    changes: Floats  # of each anchor and target; NaN where a step fails
    miss: float  # what remains for the check sample, with the drift undone

    @property
    def change(self) -> float:
        return _rms(self.changes)

    def figures(self) -> dict[str, float]:
        rest = {"unexplained": self.unexplained, "change": self.change, "miss": self.miss}
        return self.drift.figures() | rest


class Replay:
    """A kept model's anchors, and its answers for them."""

    def __init__(self, kept: KeptModel, reference: Floats) -> None:
        self.axis = Axis(kept.model.grid)
        self._kept = kept
        self._anchors = Curves(kept.anchors.astype(np.float64), self.axis)
        self._before = self._decide(kept.anchors)[0]
        self._unit = kept.clean_rmse
        if kept.classes:
            self._unit = np.median(_leads(self._before, self._before), axis=0) / _UNITS_A_LEAD
        answers = kept.answers(Gridded(reference[None].astype(np.float32), {}, {}))
        # An uncertain answer still shows whether undoing the drift brings it back.
        self.is_like_samples = bool(answers.judgement.status[0] < UNFAMILIAR)

    def _decide(self, x: Floats) -> tuple[Decision, list[int]]:
        """The answers, and the rows on which a step fails."""
        inputs, failures = self._kept.model.after_grid(x.astype(np.float32))
        inputs[list(failures)] = self._kept.familiar.inputs.mean
        return self._kept.model.estimator.decide(inputs), list(failures)

    def _changes(self, before: Decision, x: Floats) -> Floats:
        after, failed = self._decide(x)
        if self._kept.classes:
            changes = _leads(after, before) - _leads(before, before)
        else:
            changes = np.reshape(after.predicted - before.predicted, (len(x), -1))
        changes = changes.astype(np.float64)
        changes[failed] = np.nan
        return np.asarray(changes / np.maximum(self._unit, np.finfo(np.float32).tiny))

    def harm(self, reference: Reference, today: Floats) -> Harm:
        drift, unexplained = reference.drift_to(today)
        miss = 0.0
        if self.is_like_samples:
            before = self._decide(reference.spectrum[None])[0]
            miss = _rms(self._changes(before, drift.undone(today[None], self.axis)))
        else:
            # The shape of another material's background is its own, as its fluorescence is.
            level = float((drift.background @ self.axis.cubics).mean())
            drift = replace(drift, background=(level, 0, 0, 0))
        changes = self._changes(self._before, drift.applied(self._anchors))
        return Harm(drift, unexplained, changes, miss)


def _leads(decision: Decision, before: Decision) -> Floats:
    """A column: by how much the class that was predicted before now leads the best other."""
    if decision.scores is None or before.scores is None:  # a user's model that gives only classes
        return np.where(decision.predicted == before.predicted, 1.0, -1.0).reshape(-1, 1)
    scores = decision.scores
    if scores.shape[1] == 1:
        return np.asarray(scores * np.sign(before.scores))
    is_own = np.arange(scores.shape[1]) == before.scores.argmax(axis=1)[:, None]
    return np.asarray(scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1))[:, None]


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
