"""Take a sample that does justice to small sets."""

import numpy as np

from rqstats.core.arrays import Ints


def dealt_evenly(sets: Ints, most: int, rng: np.random.Generator) -> Ints:
    """The places of up to `most` entries, dealt in turn from their sets at random.

    >>> sets = np.array([0] * 9 + [1, 1])
    >>> sets[dealt_evenly(sets, 4, np.random.default_rng(0))]
    array([0, 0, 1, 1])
    """
    shuffled = rng.permutation(len(sets))
    by_set = shuffled[np.argsort(sets[shuffled], kind="stable")]
    turn = np.arange(len(sets)) - sets[by_set].searchsorted(sets[by_set])
    return np.sort(by_set[np.lexsort((np.argsort(shuffled)[by_set], turn))[:most]])
