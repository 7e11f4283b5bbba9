"""A fitted blend: its members, their weighted answer, and how that depends on each point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.stored import stored
from rqstats.models.blend.views import Layout, Views
from rqstats.models.estimators import Decision, by_scores
from rqstats.models.library import unit

VALUES_A_BLOCK = 2**17  # of the inputs, so that their views stay in the processor's cache


def squared_distances(products: Floats, lengths: Floats, landmark_lengths: Floats) -> Floats:
    """From the dot products with the landmarks, and each side's squared lengths."""
    squares = lengths[:, None] + landmark_lengths
    squares -= 2 * products
    return np.asarray(np.maximum(squares, 0, out=squares))


def curved(distances: Floats) -> Floats:
    """The kernel, from distances in units of their median."""
    return np.asarray((1 + distances) * np.exp(-distances))


def squared_lengths(x: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", x, x))


@stored("blend_member")
@dataclass(frozen=True)
class Member:
    """One view and kernel. Its arrays have a last axis of targets, or of classes."""

    view: str
    kind: str  # `linear` or `curved`
    mean: Floats  # of the view
    median_distance: float
    coefficients: Floats  # of the view's points if it is linear, and else of the landmarks
    intercepts: Floats
    errors: Floats  # held-out, and squared
    weights: Floats


@stored("blend")
@dataclass(frozen=True, eq=False)
class Blend:
    """The weighted mean of its members."""

    grid: Floats
    landmarks: Floats
    members: tuple[Member, ...]
    classes: Ints  # none for a regression

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.grid)

    @cached_property
    def _landmarks(self) -> dict[str, tuple[Floats, Floats]]:
        """By view of a curved member: the centred landmarks, and their squared lengths."""
        views = Views(self.landmarks, self._layout)
        centred = {
            each.view: views[each.view] - each.mean
            for each in self.members
            if each.kind == "curved"
        }
        return {view: (rows, squared_lengths(rows)) for view, rows in centred.items()}

    def _distances(self, member: Member, centred: Floats) -> Floats:
        landmarks, lengths = self._landmarks[member.view]
        squares = squared_distances(centred @ landmarks.T, squared_lengths(centred), lengths)
        return np.sqrt(squares, out=squares) / member.median_distance

    def _of_members(self, x: Floats) -> Floats:
        """Each member's predictions."""
        views = Views(x, self._layout)
        answers = []
        for member in self.members:
            centred = views[member.view] - member.mean
            features = (
                centred if member.kind == "linear" else curved(self._distances(member, centred))
            )
            answers.append(features @ member.coefficients + member.intercepts)
        return np.array(answers)

    def scores(self, x: Floats) -> tuple[Floats, Floats]:
        """Each row's targets or its score for each class, and the members' variance about those."""
        size = max(1, VALUES_A_BLOCK // x.shape[1])
        blocks = np.split(x, range(size, len(x), size))
        answers = np.concatenate(list(map(self._of_members, blocks)), axis=1)
        weights = np.array([member.weights for member in self.members])[:, None]
        mean = (weights * answers).sum(axis=0)
        return mean, (weights * (answers - mean) ** 2).sum(axis=0)

    def decide(self, x: Floats) -> Decision:
        scores, spread = self.scores(x)
        if len(self.classes):
            return by_scores(self.classes[scores.argmax(axis=1)], scores)
        return Decision(scores, spread=spread)

    def predict(self, x: Floats) -> Floats:
        return np.asarray(self.decide(x).predicted)

    def gradient(self, x: Floats) -> Floats:
        """The mean over the landmarks, whatever `x` is."""
        views = Views(self.landmarks, self._layout)
        gradient = np.zeros((len(self.grid), len(self.members[0].weights)))
        for member in self.members:
            centred = views[member.view] - member.mean
            for target in np.flatnonzero(member.weights):
                coefficients = member.coefficients[:, target]
                if member.kind == "linear":
                    in_view = np.broadcast_to(coefficients, centred.shape)
                else:
                    pulls = (
                        coefficients
                        * np.exp(-self._distances(member, centred))
                        / member.median_distance**2
                    )
                    in_view = pulls @ centred - pulls.sum(axis=1, keepdims=True) * centred
                gradient[:, target] += member.weights[target] * views.pulled_back(
                    member.view, in_view
                ).mean(axis=0)
        return gradient


@stored("library_views")
@dataclass(frozen=True, eq=False)
class LibraryViews:
    """Two views side by side, so that a cosine of the whole is the mean of their cosines."""

    grid: Floats

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.grid)

    def transform(self, x: Floats) -> Floats:
        views = Views(x, self._layout)
        return np.hstack([unit(views["root_snv"]), unit(views["fine_slope_snv"])])
