"""Fit every member of a blend, and weigh the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.models.blend.kernels import Distinct, Kernels
from rqstats.models.blend.members import Blend, LibraryViews, Member
from rqstats.models.blend.views import Layout
from rqstats.models.estimators import Candidates, TrainingData, Unchanged
from rqstats.models.library import Library

_MOST_LANDMARKS = 512
_MEMBERS_A_TARGET = 6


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
    distinct = Distinct.of(data, y, landmarks)
    if settings:
        [recipe] = settings
        fitted = list(_following(recipe, distinct))
    else:
        recipe, fitted = _chosen(distinct, is_one_target=bool(len(classes)))
    return Candidates(
        Unchanged(), {recipe: Blend(data.grid, data.x[landmarks], tuple(fitted), classes)}
    )


def _chosen(distinct: Distinct, is_one_target: bool) -> tuple[Recipe, list[Member]]:
    """The members with weight. Classes share their penalty and their weights."""
    tried = _tried(distinct, is_one_target)
    if not tried:
        raise InputError("its train spectra are all the same. Check the spectra and the steps.")
    weights = _weights(np.array([member.errors for _, member in tried]))
    kept = [
        (penalties, replace(member, weights=its_weights))
        for (penalties, member), its_weights in zip(tried, weights, strict=True)
        if its_weights.any()
    ]
    targets = slice(1 if is_one_target else None)
    ingredients = (
        Ingredient(
            member.view, member.kind, tuple(penalties[targets]), tuple(member.weights[targets])
        )
        for penalties, member in kept
    )
    return Recipe(tuple(ingredients)), [member for _, member in kept]


def _tried(distinct: Distinct, is_one_target: bool) -> list[tuple[Ints, Member]]:
    """Each member that may be among the best, with its targets' penalties."""

    def pooled(errors: Floats) -> Floats:
        sums = np.broadcast_to(errors.sum(axis=-1, keepdims=True), errors.shape)
        return sums if is_one_target else errors

    def attempt(kernels: Kernels, kind: str) -> None:
        ridge = kernels.ridge(kind)
        least = pooled(ridge.least_errors())
        if np.all(sum(member.errors < least for _, member in tried) >= _MEMBERS_A_TARGET):
            return
        errors = pooled(ridge.held_out_errors(distinct.groups))
        penalties = errors.argmin(axis=0)
        tried.append((penalties, kernels.member(kind, ridge, penalties, errors.min(axis=0))))

    tried: list[tuple[Ints, Member]] = []
    for view in Layout(distinct.data.grid).names:
        kernels = Kernels(distinct, view)
        for kind in ("linear", "curved") if kernels.median_distance else ():
            attempt(kernels, kind)
        del kernels  # before the next are made, since they are large
    return tried


def _following(recipe: Recipe, distinct: Distinct) -> Iterator[Member]:
    targets = distinct.y.shape[1]
    kernels = None
    for view, kind, penalties, weights in recipe.ingredients:
        kernels = kernels if kernels and kernels.view == view else Kernels(distinct, view)
        if not kernels.median_distance:
            raise InputError(f"its train spectra are all the same in the view {view}.")
        ridge = kernels.ridge(kind)
        member = kernels.member(kind, ridge, np.array(penalties), np.full(targets, np.nan))
        yield replace(member, weights=np.broadcast_to(weights, targets))


def _weights(errors: Floats) -> Floats:
    """Of shape (members, targets): for the six lowest errors, in proportion to their power -4.

    >>> _weights(np.array([[1.0], [2.0]])).ravel() * 17
    array([16.,  1.])
    """
    errors = np.maximum(errors, np.finfo(float).tiny)  # a target may be fitted exactly
    is_best = errors.argsort(axis=0, kind="stable").argsort(axis=0) < _MEMBERS_A_TARGET
    weights = is_best * (errors.min(axis=0) / errors) ** 4
    return np.asarray(weights / weights.sum(axis=0))
