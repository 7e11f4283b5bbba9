"""The model that a user keeps: it answers for new spectra, and says whether to trust it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.errors import InputError, blame
from rqstats.core.spectrum import Spectrum, per_array
from rqstats.core.stored import stored
from rqstats.models.fitted_model import FittedModel, on_grid
from rqstats.preprocessing.step import Failures
from rqstats.trust.signs import Familiar, Readings
from rqstats.trust.statuses import INVALID, UNCERTAIN, Allowance, Judgement, Trust

AS_FITTED = Allowance()
_COARSER = 1.5
_LARGEST_CHANGE = 1e-5
_WIDENED = "with what is left of the day's drift, its error may be over twice the usual"


class Gridded(NamedTuple):
    """Spectra on the grid, after the crop and a leading despike."""

    x: Floats
    failures: Failures
    doubts: dict[int, str]  # by row: why it cannot be `ok`, though its signs may be

    def take(self, rows: Ints) -> "Gridded":
        numbered = list(enumerate(rows.tolist()))
        failures, doubts = (
            {new: why[old] for new, old in numbered if old in why} for why in self[1:]
        )
        return Gridded(self.x[rows], failures, doubts)


class Answers(NamedTuple):
    """A model's answers for some spectra. The rows of those that failed mean nothing."""

    x: Floats
    readings: Readings
    judgement: Judgement
    failures: Failures
    doubts: dict[int, str]


@stored("entries")
@dataclass(frozen=True)
class Entries:
    """A library's spectra in its own order, to name and draw its hits."""

    ids: Sequence[str]
    inputs: Floats


@stored("kept_model")
@dataclass(frozen=True, eq=False)
class KeptModel:
    """All that predicting needs, without the study."""

    model: FittedModel
    familiar: Familiar
    trust: Trust
    targets: Sequence[str]
    classes: dict[str, int] | None
    crop: Sequence[float] | None
    band: Floats  # two rows, between which 98% of the familiar inputs lie at each point
    digests: Ints  # of the spectra that it was fitted on
    anchors: Floats  # some of those, on the grid, for `check` to try a drift on
    clean_rmse: Floats  # of each target; 0 for classes
    widest_step: float = 0  # of the axes that it was fitted on, by their medians
    entries: Entries | None = None
    probe: dict[str, Floats] | None = None  # with a user's code: spectra, and what became of them

    @property
    def knows_foreign_samples(self) -> bool:
        """Whether it has limits for them, as a model of format 3 has not."""
        return bool(self.familiar.slopes or self.familiar.open_world)

    def was_fitted_on(self, spectra: Sequence[Spectrum]) -> Bools:
        return np.isin(digests_of(spectra, self.model.grid), self.digests)

    def gridded(self, spectra: Sequence[Spectrum]) -> Gridded:
        """The first half of the way, which ends where a drift is undone."""
        grid = self.model.grid
        parts = [_needed_part(spectrum.wavenumber, self) for spectrum in spectra]
        blank = Spectrum("", grid, np.zeros(len(grid)))
        cut = [
            _cut(spectrum, part) if part else blank
            for spectrum, part in zip(spectra, parts, strict=True)
        ]
        failures = {
            row: f"it covers {gaps.in_words(gaps.stretch_ends(spectra[row].wavenumber))} cm-1, and "
            f"the model needs {gaps.in_words(gaps.stretch_ends(grid))}"
            for row, part in enumerate(parts)
            if not part
        }
        doubts = {
            row: doubt
            for row, (spectrum, part) in enumerate(zip(spectra, parts, strict=True))
            if part and (doubt := _coarseness(spectrum.wavenumber, self))
        }
        return Gridded(on_grid(cut, self.model.steps, grid)[0], failures, doubts)

    def answers(self, gridded: Gridded, allowance: Allowance = AS_FITTED) -> Answers:
        """Predict and judge each spectrum. No spectrum's answer depends on the others."""
        x = gridded.x
        if allowance.correction:
            is_constant = np.ptp(x, axis=1, keepdims=True) == 0  # and must still fail for that
            x = np.where(is_constant, x, allowance.correction(x)).astype(np.float32)
        x, failures = self.model.after_grid(x)
        failures |= gridded.failures
        readings = read_inputs(self.model, self.familiar, x, failures, self.classes is None)
        readings = readings._replace(
            foreign=readings.foreign / allowance.noisier,
            extreme=readings.extreme / allowance.noisier,
        )
        judgement = self.trust(readings, allowance.widening * self.clean_rmse)
        doubts = dict(gridded.doubts)
        if allowance.doubt:
            doubts = dict.fromkeys(range(len(x)), allowance.doubt)
        elif allowance.widening:
            widened = np.flatnonzero(judgement.status > self.trust(readings).status)
            doubts = dict.fromkeys(widened.tolist(), _WIDENED) | doubts
        judgement.status[list(doubts)] = np.maximum(judgement.status[list(doubts)], UNCERTAIN)
        judgement.status[list(failures)] = INVALID
        return Answers(x, readings, judgement, failures, doubts)

    def probed(self, spectra: Floats) -> dict[str, Floats]:
        """What becomes of these rows of intensities on the grid."""
        x = self.model.attempt(
            [Spectrum("a probe", self.model.grid, row.copy()) for row in spectra]
        )[0]
        decision = self.model.estimator.decide(x)
        answers = np.column_stack([decision.predicted, np.zeros(len(x)) + decision.margin])
        return {"spectra": spectra, "input": x, "answer": answers}

    def check_probe(self) -> None:
        """Refuse a user's code that no longer does what it did when the model was fitted."""
        if self.probe is None:
            return
        with blame("its plug-in's code fails"):
            now = self.probed(self.probe["spectra"])
        for name, before in self.probe.items():
            changes = np.abs(now[name] - before).max(axis=1)
            if not (changes <= _LARGEST_CHANGE * np.abs(before).max(axis=1)).all():
                raise InputError(
                    f"its plug-in now gives another {name} for a stored spectrum, so the "
                    "code or its weights have changed. Restore them, or fit the model again."
                )


def read_inputs(
    model: FittedModel, familiar: Familiar, x: Floats, failures: Failures, regression: bool
) -> Readings:
    """The readings of `attempt`'s inputs. An answer that is no number joins the `failures`."""
    x[list(failures)] = familiar.inputs.mean  # which any estimator can take
    with blame("The model failed on these spectra"):
        readings = familiar.read(x, model.grid, model.estimator)
    predicted = np.array(readings.predicted, np.float64).reshape(len(x), -1)
    for row in np.flatnonzero(~np.isfinite(predicted).all(axis=1)).tolist():
        failures[row] = "the model gave no finite answer"
        predicted[row] = 0
    if not regression:
        return readings._replace(predicted=np.ravel(readings.predicted))
    return readings._replace(predicted=predicted, spread=readings.spread.reshape(predicted.shape))


def digests_of(spectra: Sequence[Spectrum], grid: Floats) -> Ints:
    """Eight bytes for each spectrum, from its points within the grid, whatever file held them."""
    inset = 0.37 * (grid[1] - grid[0])  # so that the rounding of a saved axis moves no point out
    digests = []
    for spectrum in spectra:
        start, stop = spectrum.wavenumber.searchsorted([grid[0] + inset, grid[-1] - inset])
        digests.append(
            hashlib.sha256(spectrum.intensity[start:stop].astype("<f4").data).digest()[:8]
        )
    return np.frombuffer(b"".join(digests), "<i8")


@per_array(16)
def _needed_part(axis: Floats, kept: KeptModel) -> slice | None:
    """The points within the crop, and any beyond it that the grid needs; None if those lack."""
    grid = kept.model.grid
    if not gaps.nearly_covers(gaps.stretch_ends(axis), grid):
        return None
    low, high = kept.crop or (-np.inf, np.inf)
    around = _around(axis, grid)
    return slice(
        min(axis.searchsorted(low), around.start),
        max(axis.searchsorted(high, "right"), around.stop),
    )


def _around(axis: Floats, grid: Floats) -> slice:
    """The points from which the grid is interpolated."""
    start = max(int(axis.searchsorted(grid[0], "right")) - 1, 0)
    return slice(start, axis.searchsorted(grid[-1]) + 1)


def median_step(axis: Floats, grid: Floats) -> float:
    """Of an axis that covers the grid, within that."""
    return float(np.median(np.diff(axis[_around(axis, grid)])))


@per_array(16)
def _coarseness(axis: Floats, kept: KeptModel) -> str | None:
    """Interpolation smooths a coarse spectrum, which hides that its bands are blunted."""
    grid = kept.model.grid
    step = median_step(axis, grid)
    usual = max(kept.widest_step, median_step(grid, grid))
    if step <= _COARSER * usual:
        return None
    return (
        f"its axis is coarser than the model's, with steps of {step:.3g} cm-1 against {usual:.3g}"
    )


def _cut(spectrum: Spectrum, part: slice) -> Spectrum:
    """Only that part of the spectrum's points."""
    if part.start == 0 and part.stop >= len(spectrum.wavenumber):
        return spectrum
    return Spectrum(spectrum.id, spectrum.wavenumber[part], spectrum.intensity[part])
