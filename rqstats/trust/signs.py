"""Signs: what one model input shows by itself of being unlike those that were fitted on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.filters import gaussian_filtered, standardised
from rqstats.core.stored import stored
from rqstats.measures.tuned import band_starts
from rqstats.models.estimators import Estimator
from rqstats.models.training import Fit, Inputs
from rqstats.stats.components import leading_components
from rqstats.stats.dealing import dealt_evenly
from rqstats.tasks.task import Task
from rqstats.trust.open_world import OpenWorld

INPUTS_A_BLOCK = 2**17  # values to read at a time, which stay in the processor's cache
_COMPONENTS = 10
_MOST_NEIGHBOURS = 2_000
_TINY = 1e-300


class Readings(NamedTuple):
    """A model's answers and the signs of its inputs, with a first axis of spectra."""

    predicted: Any  # a class number, or a row of targets
    margin: Floats
    spread: Floats  # of a blend's members, in the shape of `predicted`
    similarity: Floats
    t2: Floats
    shift: Floats  # the apparent one, in cm-1
    energies: Floats  # of the residual, by octave
    size: Floats  # the input's sum of squares
    foreign: Floats
    extreme: Floats
    far: Floats
    is_unknown: Bools  # to a library

    @property
    def relative_energies(self) -> Floats:
        """The energies as shares of the input's sum of squares."""
        return np.asarray(self.energies / np.maximum(self.size, _TINY)[:, None])

    def take(self, rows: Any) -> "Readings":
        """Only these spectra's."""
        return Readings(*(array[rows] for array in self))


class Parts(NamedTuple):
    """Rows, taken apart by some components."""

    residuals: Floats
    t2: Floats
    shift: Floats
    of_shift: Floats  # the part of the residual's sum of squares that the shift explains


@stored("components")
@dataclass(frozen=True)
class Components:
    """The leading principal components of some rows."""

    mean: Floats
    components: Floats
    spreads: Floats  # of their scores
    derivatives: Floats  # along the grid, of the mean and each component, less their projections

    @classmethod
    def of(cls, x: Floats, grid: Floats) -> "Components":
        mean, components = leading_components(x, _COMPONENTS + 1)
        components = components[: max(1, min(_COMPONENTS, len(x) // 4, len(components) - 1))]
        spreads = (x @ components.T).std(axis=0, ddof=1)
        derivatives = np.gradient(np.vstack([mean, components]), grid, axis=1)
        return cls(mean, components, spreads, derivatives - derivatives @ components.T @ components)

    def parts(self, x: Floats) -> Parts:
        """What the components leave of each row, and its T2 and apparent shift."""
        residuals = x - self.mean
        scores = residuals @ self.components.T
        residuals -= scores @ self.components
        # A reconstruction's derivative is this mix of `derivatives`, so it need not be formed.
        mix = np.column_stack([np.ones(len(x)), scores])
        along = (residuals @ self.derivatives.T * mix).sum(axis=1)
        length = (mix @ (self.derivatives @ self.derivatives.T) * mix).sum(axis=1)
        shift = -along / np.where(length > 0, length, np.inf)
        return Parts(residuals, ((scores / self.spreads) ** 2).sum(axis=1), shift, -shift * along)


@stored("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """The standardised slopes of up to 2,000 fitted-on spectra, sorted by class."""

    shapes: Floats
    classes: Ints

    @classmethod
    def of(cls, slopes: Floats, classes: Ints) -> "Neighbours":
        rows = dealt_evenly(classes, _MOST_NEIGHBOURS, np.random.default_rng(0))
        rows = rows[np.argsort(classes[rows], kind="stable")]
        return cls(standardised(slopes[rows]).astype(np.float32), classes[rows])

    def distances(self, slopes: Floats, predicted: Ints) -> Floats:
        """Each slope's least squared distance from one of its predicted class."""
        shapes = standardised(slopes)
        distances = np.einsum("ij,ij->i", shapes, shapes)
        for number in np.unique(predicted):
            known = self.shapes[self.classes == number].astype(np.float64)
            rest = np.einsum("ij,ij->i", known, known) - 2 * shapes[predicted == number] @ known.T
            distances[predicted == number] += rest.min(axis=1, initial=4 * shapes.shape[1])
        return np.asarray(np.maximum(distances, 0))


def slopes_of(x: Floats, grid: Floats) -> Floats:
    """A smooth first derivative, which hides baselines and most noise."""
    return gaussian_filtered(x, gaps.stretches(grid), 3, order=1)


@stored("familiar")
@dataclass(frozen=True)
class Familiar:
    """What is known of the inputs that were fitted on. The kind of task says which parts exist."""

    inputs: Components
    slopes: Components | None = None
    neighbours: Neighbours | None = None
    open_world: OpenWorld | None = None

    @classmethod
    def of(cls, task: Task, fit: Fit, familiar: Inputs) -> "Familiar":
        inputs = Components.of(familiar.x, task.grid)
        if task.searches_library:
            return cls(inputs, open_world=OpenWorld.of(task, fit, familiar))
        slopes = slopes_of(familiar.x, task.grid)
        classes = np.asarray(task.targets.values[familiar.rows], np.int64)
        neighbours = Neighbours.of(slopes, classes) if task.targets.classes else None
        return cls(inputs, Components.of(slopes, task.grid), neighbours)

    def read(self, x: Floats, grid: Floats, estimator: Estimator) -> Readings:
        """The estimator's answer for each input, and its signs."""
        from scipy.fft import dct

        decision = estimator.decide(x)
        parts = self.inputs.parts(x)
        # Twice as fast, and exact to a millionth of the residual.
        coefficients = dct(parts.residuals.astype(np.float32), norm="ortho", overwrite_x=True)
        squares = np.square(coefficients, dtype=np.float64)
        zeros: Floats = np.zeros(len(x))
        foreign = extreme = far = zeros
        if self.slopes:
            slopes = slopes_of(x, grid)
            residuals, extreme, _, of_shift = self.slopes.parts(slopes)
            foreign = np.maximum(np.einsum("ij,ij->i", residuals, residuals) - of_shift, 0)
            if self.neighbours:
                far = self.neighbours.distances(slopes, np.ravel(decision.predicted))
        return Readings(
            predicted=decision.predicted,
            margin=zeros + decision.margin,
            spread=np.zeros(np.shape(decision.predicted)) + decision.spread,
            similarity=zeros + decision.similarity,
            t2=parts.t2,
            shift=parts.shift,
            energies=np.add.reduceat(squares, band_starts(x.shape[1]), axis=1),
            size=np.einsum("ij,ij->i", x, x, dtype=np.float64),
            foreign=foreign,
            extreme=extreme,
            far=far,
            is_unknown=self.open_world.is_unknown(decision) if self.open_world else zeros > 0,
        )
