"""The kinds of split. Each gives roles of shape (splits, spectra), for spectra sorted by id."""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, quoted
from rqstats.tasks.task import TEST, TRAIN, UNUSED, VALIDATION

SPLITS = 5
_FEW_SHOT_OFFSET = 20
_FEW_SHOT_VALIDATION = 10


def from_folds(fold: Ints) -> Ints:
    """Split k tests on fold k, validates on the next, and trains on the rest."""
    folds = int(fold.max()) + 1
    if folds < 3:
        raise InputError(f"there are only {folds} folds. Train, validation and test need three.")
    ahead = (fold - np.arange(folds)[:, None]) % folds
    return np.select([ahead == 0, ahead == 1], [TEST, VALIDATION], TRAIN)


def from_roles(role: Ints) -> Ints:
    """Five splits with the same roles."""
    return np.tile(role, (SPLITS, 1))


def make_folds(group: Ints, classes: Ints) -> Ints:
    """Each spectrum's fold, such that groups stay whole and classes are spread evenly."""
    # Largest first, each group joins the fold that has least of its classes, then least in all.
    group, counts = _counts(group, classes)
    held = np.zeros((SPLITS, counts.shape[1]), np.int64)
    fold = np.empty(len(counts), np.int64)
    for largest in np.lexsort((counts.argmax(axis=1), -counts.sum(axis=1))):
        fold[largest] = np.lexsort((held.sum(axis=1), held @ counts[largest]))[0]
        held[fold[largest]] += counts[largest]
    return fold[group]


def deal_folds(group: Ints, setups: Ints, values: Floats) -> Ints:
    """Each spectrum's fold, with the groups dealt in turn by their mean value, then by number.

    Groups that are in the same setups go together, so that a few standards reach every fold.

    >>> deal_folds(np.arange(10), np.zeros(10, int), np.arange(10.0) % 5)
    array([0, 2, 4, 1, 3, 1, 3, 0, 2, 4])
    """
    group, counts = _counts(group, setups)
    in_setups = np.unique(counts > 0, axis=0, return_inverse=True)[1].ravel()
    means = np.bincount(group, values) / np.bincount(group)
    # Equal values must tie, however many spectra each group has.
    order = np.lexsort((means.astype(np.float32), in_setups))
    return np.asarray((order.argsort() % SPLITS)[group])


def _counts(group: Ints, strata: Ints) -> tuple[Ints, Ints]:
    """The groups numbered from 0, and each one's number of spectra in each stratum."""
    group = np.unique(group, return_inverse=True)[1]
    groups = int(group.max()) + 1
    if groups < SPLITS:
        raise InputError(
            f"five folds need five groups, and there are {groups} (groups that share an identical "
            "spectrum count as one). Add samples, or give a `fold` or `role` column."
        )
    stratum = np.unique(strata, return_inverse=True)[1]
    counts = np.zeros((groups, stratum.max() + 1), np.int32)
    np.add.at(counts, (group, stratum), 1)
    return group, counts


def few_shot(role: Ints, classes: Ints, names: dict[int, str], shots: int) -> Ints:
    """Each split draws `shots` train spectra and ten validation spectra of each class."""
    pool = role <= VALIDATION
    start = max(shots, _FEW_SHOT_OFFSET)
    stop = start + _FEW_SHOT_VALIDATION
    used = np.unique(classes[role != UNUSED])
    if short := [names[number] for number in used if (classes[pool] == number).sum() < stop]:
        raise InputError(
            f"shots = {shots} needs {stop} train or validation spectra a class, and "
            f"{quoted(short)} have fewer. Add spectra, or leave `shots` out."
        )
    roles = from_roles(np.where(pool, UNUSED, role))
    for split, number, rng in _streams(classes[pool]):
        rows = rng.permutation(np.flatnonzero(pool & (classes == number)))
        roles[split, rows[:shots]] = TRAIN
        roles[split, rows[start:stop]] = VALIDATION
    return roles


def retrieval(group: Ints, classes: Ints) -> Ints:
    """Each split tests one group of each class that has several."""
    roles = np.full((SPLITS, len(group)), TRAIN)
    for split, number, rng in _streams(classes):
        in_class = classes == number
        groups = np.unique(group[in_class])
        if len(groups) > 1:
            roles[split, in_class & (group == rng.permutation(groups)[0])] = TEST
    return roles


def _streams(classes: Ints) -> Iterator[tuple[int, int, np.random.Generator]]:
    """Each split and class, with a random stream of its own."""
    for split in range(SPLITS):
        for number in np.unique(classes).tolist():
            yield split, number, np.random.default_rng([split, number % 2**64])


def on_two_sides(roles: Ints, group: Ints) -> Ints:
    """The groups that have two roles in some split."""
    has = np.zeros((len(roles), group.max() + 1, UNUSED + 1), bool)
    has[np.arange(len(roles))[:, None], group, roles] = True
    return np.flatnonzero((has[:, :, :UNUSED].sum(axis=2) > 1).any(axis=0))
