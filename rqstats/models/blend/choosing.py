"""Fit every member of a blend, and weigh the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.models.blend import members
from rqstats.models.blend.members import Blend, LibraryViews, Member
from rqstats.models.blend.ridge import Ridge
from rqstats.models.blend.views import Layout, Views
from rqstats.models.estimators import Candidates, TrainingData, Unchanged
from rqstats.models.library import Library

_MOST_LANDMARKS = 512
_MEMBERS_A_TARGET = 6
_ROUNDING = 1e-12


class Ingredient(NamedTuple):
    """A member that was chosen, with an entry for each target."""

    view: str
    kind: str
    penalties: tuple[int, ...]  # places among `ridge.PENALTIES`
    weights: tuple[float, ...]


@dataclass(frozen=True)
class Recipe:
    """A blend's setting: what it chose, so that it can be fitted again without choosing."""

    ingredients: tuple[Ingredient, ...]

    def __str__(self) -> str:
        return "blend"


def blend(data: TrainingData, settings: Sequence[Recipe]) -> Candidates:
    """One candidate, which follows the recipe if there is one."""
    if data.kind == "retrieval":
        front = LibraryViews(data.grid)
        return Candidates(front, {Recipe(()): Library.of(front.transform(data.x), data.y)})
    if len(np.unique(data.groups)) < 2:
        raise InputError("it needs two groups or more to validate its members. Add samples.")
    classes = np.unique(data.y) if data.kind == "classification" else np.empty(0, np.int64)
    y = np.asarray(
        data.y[:, None] == classes if len(classes) else data.y.reshape(len(data.y), -1), np.float64
    )
    count = min(len(data.originals), _MOST_LANDMARKS)
    landmarks = data.originals[np.arange(count) * len(data.originals) // count]
    if settings:
        [recipe] = settings
        fitted = list(_following(recipe, data, landmarks, y))
    else:
        recipe, fitted = _chosen(data, landmarks, y, is_one_target=bool(len(classes)))
    return Candidates(
        Unchanged(), {recipe: Blend(data.grid, data.x[landmarks], tuple(fitted), classes)}
    )


def _chosen(
    data: TrainingData, landmarks: Ints, y: Floats, is_one_target: bool
) -> tuple[Recipe, list[Member]]:
    """The members with weight. Classes share their penalty and their weights."""
    tried = []
    for view in Layout(data.grid).names:
        kernels = Kernels(data, view, landmarks)
        for kind in ("linear", "curved") if kernels.median_distance else ():
            ridge = Ridge(kernels.of(kind), landmarks, y)
            errors = ridge.held_out_errors(data.groups)
            if is_one_target:
                errors[:] = errors.sum(axis=1, keepdims=True)
            penalties = errors.argmin(axis=0)
            tried.append((penalties, kernels.member(kind, ridge, penalties, errors.min(axis=0))))
    if not tried:
        raise InputError("its train spectra are all the same. Check the spectra and the steps.")
    weights = _weights(np.array([member.errors for _, member in tried]))
    kept = [
        (penalties, replace(member, weights=its_weights))
        for (penalties, member), its_weights in zip(tried, weights, strict=True)
        if its_weights.any()
    ]
    distinct = slice(1 if is_one_target else None)
    ingredients = (
        Ingredient(
            member.view, member.kind, tuple(penalties[distinct]), tuple(member.weights[distinct])
        )
        for penalties, member in kept
    )
    return Recipe(tuple(ingredients)), [member for _, member in kept]


def _following(recipe: Recipe, data: TrainingData, landmarks: Ints, y: Floats) -> Iterator[Member]:
    kernels = None
    for view, kind, penalties, weights in recipe.ingredients:
        kernels = kernels if kernels and kernels.view == view else Kernels(data, view, landmarks)
        if not kernels.median_distance:
            raise InputError(f"its train spectra are all the same in the view {view}.")
        ridge = Ridge(kernels.of(kind), landmarks, y)
        member = kernels.member(kind, ridge, np.array(penalties), np.full(y.shape[1], np.nan))
        yield replace(member, weights=np.broadcast_to(weights, y.shape[1]))


def _weights(errors: Floats) -> Floats:
    """Of shape (members, targets): for the six lowest errors, in proportion to their power -4.

    >>> _weights(np.array([[1.0], [2.0]])).ravel() * 17
    array([16.,  1.])
    """
    errors = np.maximum(errors, np.finfo(float).tiny)  # a target may be fitted exactly
    is_best = errors.argsort(axis=0, kind="stable").argsort(axis=0) < _MEMBERS_A_TARGET
    weights = is_best * (errors.min(axis=0) / errors) ** 4
    return np.asarray(weights / weights.sum(axis=0))


class Kernels:
    """One view's two kernels, which share one product of the inputs and the landmarks."""

    def __init__(self, data: TrainingData, view: str, landmarks: Ints) -> None:
        layout = Layout(data.grid)
        size = max(1, members.VALUES_A_BLOCK // len(data.grid))
        centred = np.empty((len(data.x), Views(data.x[:1], layout)[view].shape[1]))
        for start in range(0, len(centred), size):
            centred[start : start + size] = Views(data.x[start : start + size], layout)[view]
        self.view = view
        self._mean = centred.mean(axis=0)
        centred -= self._mean
        self._landmarks = centred[landmarks]
        self._products = centred @ self._landmarks.T
        lengths = members.squared_lengths(centred)
        self._squares = members.squared_distances(self._products, lengths, lengths[landmarks])
        between = self._squares[landmarks]
        rounding = _ROUNDING * lengths.max() + _ROUNDING**2 * (self._mean @ self._mean)
        apart = between[between > rounding]
        self.median_distance = float(np.median(np.sqrt(apart))) if len(apart) else 0.0

    def of(self, kind: str) -> Floats:
        """Each is to be asked for once, since a `Ridge` changes it."""
        if kind == "linear":
            return self._products
        return members.curved(np.sqrt(self._squares) / self.median_distance)

    def member(self, kind: str, ridge: Ridge, penalties: Ints, errors: Floats) -> Member:
        """As yet without weight."""
        coefficients, intercepts = ridge.solution(penalties)
        if kind == "linear":
            coefficients = self._landmarks.T @ coefficients
        return Member(
            self.view,
            kind,
            self._mean,
            self.median_distance,
            coefficients,
            intercepts,
            errors,
            0 * errors,
        )
