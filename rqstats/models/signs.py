"""Signs: what one model input shows by itself of being unlike those that were fitted on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.measures.tuned import band_starts
from rqstats.models.estimators import Estimator
from rqstats.stats.components import leading_components

INPUTS_A_BLOCK = 2**17  # values to read at a time, which stay in the processor's cache
_COMPONENTS = 10
_TINY = 1e-300


class Readings(NamedTuple):
    """A model's answers and the signs of its inputs, with a first axis of spectra."""

    predicted: Any  # a class number, or a row of targets
    margin: Floats
    t2: Floats
    shift: Floats  # the apparent one, in cm-1
    energies: Floats  # of the residual, by octave
    size: Floats  # the input's sum of squares

    @property
    def relative_energies(self) -> Floats:
        """The energies as shares of the input's sum of squares."""
        return np.asarray(self.energies / np.maximum(self.size, _TINY)[:, None])

    def take(self, rows: Any) -> "Readings":
        """Only these spectra's."""
        return Readings(*(array[rows] for array in self))


@dataclass(frozen=True)
class Familiar:
    """The leading principal components of the inputs that were fitted on."""

    mean: Floats
    components: Floats
    spreads: Floats  # of their scores
    slopes: Floats  # along the grid, of the mean and of each component, less their projections

    @classmethod
    def of(cls, x: Floats, grid: Floats) -> "Familiar":
        """From the inputs that a model was fitted on."""
        mean, components = leading_components(x, _COMPONENTS + 1)
        components = components[: max(1, min(_COMPONENTS, len(x) // 4, len(components) - 1))]
        spreads = ((x - mean) @ components.T).std(axis=0, ddof=1)
        slopes = np.gradient(np.vstack([mean, components]), grid, axis=1)
        return cls(mean, components, spreads, slopes - slopes @ components.T @ components)

    def residuals(self, x: Floats) -> tuple[Floats, Floats]:
        """What the components leave of each input, and its scores."""
        residuals = x - self.mean
        scores = residuals @ self.components.T
        residuals -= scores @ self.components
        return residuals, scores

    def read(self, x: Floats, estimator: Estimator) -> Readings:
        """The estimator's answer for each input, and its signs."""
        from scipy.fft import dct

        residuals, scores = self.residuals(x)
        # A reconstruction's derivative is this mix of `slopes`, so it need not be formed.
        mix = np.column_stack([np.ones(len(x)), scores])
        along = (residuals @ self.slopes.T * mix).sum(axis=1)
        length = (mix @ (self.slopes @ self.slopes.T) * mix).sum(axis=1)
        # Twice as fast, and exact to a millionth of the residual.
        coefficients = dct(residuals.astype(np.float32), norm="ortho", overwrite_x=True)
        squares = np.square(coefficients, dtype=np.float64)
        return Readings(
            *estimator.decide(x),
            t2=((scores / self.spreads) ** 2).sum(axis=1),
            shift=-along / np.where(length > 0, length, np.inf),
            energies=np.add.reduceat(squares, band_starts(x.shape[1]), axis=1),
            size=np.einsum("ij,ij->i", x, x, dtype=np.float64),
        )
