"""The model that a user keeps: it answers for new spectra, and says whether to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, blame
from rqstats.core.spectrum import Spectrum, per_array
from rqstats.models.fitted import FittedModel
from rqstats.models.signs import Familiar, Readings
from rqstats.models.trust import INVALID, Judgement, Trust
from rqstats.preprocessing.step import Failures

_LARGEST_CHANGE = 1e-5


class Answers(NamedTuple):
    """A model's answers for some spectra. The rows of those that failed mean nothing."""

    x: Floats
    readings: Readings
    judgement: Judgement
    failures: Failures


@dataclass(frozen=True, eq=False)
class KeptModel:
    """All that predicting needs, without the study or its spectra."""

    model: FittedModel
    familiar: Familiar
    trust: Trust
    targets: Sequence[str]
    classes: dict[str, int] | None
    crop: Sequence[float] | None
    band: Floats  # two rows, between which 98% of the familiar inputs lie at each point
    probe: dict[str, Floats] | None = None  # with a user's code: a spectrum, and what became of it

    def answers(self, spectra: Sequence[Spectrum]) -> Answers:
        """Predict and judge each spectrum. No spectrum's answer depends on the others."""
        grid = self.model.grid
        parts = [_needed_part(spectrum.wavenumber, self) for spectrum in spectra]
        blank = Spectrum("", grid, np.zeros(len(grid)))
        x, failures = self.model.attempt(
            [
                _cut(spectrum, part) if part else blank
                for spectrum, part in zip(spectra, parts, strict=True)
            ]
        )
        for row in (row for row, part in enumerate(parts) if not part):
            failures[row] = (
                f"it covers {gaps.in_words(gaps.stretch_ends(spectra[row].wavenumber))} cm-1, and "
                f"the model needs {gaps.in_words(gaps.stretch_ends(grid))}"
            )
        readings = read_inputs(self.model, self.familiar, x, failures, self.classes is None)
        judgement = self.trust(readings)
        judgement.status[list(failures)] = INVALID
        return Answers(x, readings, judgement, failures)

    def probed(self, spectrum: Floats) -> dict[str, Floats]:
        """What becomes of these intensities on the grid."""
        x = self.model.attempt([Spectrum("the mean", self.model.grid, spectrum.copy())])[0]
        predicted, margin = self.model.estimator.decide(x)
        answer = np.r_[np.ravel(predicted), margin]
        return {"spectrum": spectrum, "input": x[0], "answer": answer}

    def check_probe(self) -> None:
        """Refuse a user's code that no longer does what it did when the model was fitted."""
        if self.probe is None:
            return
        with blame("its plug-in's code fails"):
            now = self.probed(self.probe["spectrum"])
        for name, before in self.probe.items():
            if not np.abs(now[name] - before).max() <= _LARGEST_CHANGE * np.abs(before).max():
                raise InputError(
                    f"its plug-in now gives another {name} for the mean training spectrum, so the "
                    "code or its weights have changed. Restore them, or fit the model again."
                )


def read_inputs(
    model: FittedModel, familiar: Familiar, x: Floats, failures: Failures, regression: bool
) -> Readings:
    """The readings of `attempt`'s inputs. An answer that is no number joins the `failures`."""
    x[list(failures)] = familiar.mean  # which any estimator can take
    with blame("The model failed on these spectra"):
        readings = familiar.read(x, model.estimator)
    predicted = np.array(readings.predicted, np.float64).reshape(len(x), -1)
    for row in np.flatnonzero(~np.isfinite(predicted).all(axis=1)).tolist():
        failures[row] = "the model gave no finite answer"
        predicted[row] = 0
    return readings._replace(predicted=predicted if regression else np.ravel(readings.predicted))


@per_array(16)
def _needed_part(axis: Floats, kept: KeptModel) -> slice | None:
    """The points within the crop, and any beyond it that the grid needs; None if those lack."""
    grid = kept.model.grid
    if not gaps.nearly_covers(gaps.stretch_ends(axis), grid):
        return None
    low, high = kept.crop or (-np.inf, np.inf)
    start = min(axis.searchsorted(low), max(int(axis.searchsorted(grid[0], "right")) - 1, 0))
    return slice(start, max(axis.searchsorted(high, "right"), axis.searchsorted(grid[-1]) + 1))


def _cut(spectrum: Spectrum, part: slice) -> Spectrum:
    """Only that part of the spectrum's points."""
    if part.start == 0 and part.stop >= len(spectrum.wavenumber):
        return spectrum
    return Spectrum(spectrum.id, spectrum.wavenumber[part], spectrum.intensity[part])
