"""The best set: the entrants that sign flips cannot tell from the best."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import rel_entr

from rqstats.core.arrays import Bools, Floats, Ints, compiled
from rqstats.core.options import LEVEL
from rqstats.stats.flips import NEGLIGIBLE, enumerates, negative_signs, p_values_of

_FLIPS_A_BLOCK = 256
# An entrant is settled early if the remaining flips would overturn it with a chance under 1e-12.
_SETTLED = -np.log(1e-12)


def best_sets(contests: Sequence[Floats], flips: int, seed: int) -> list[Bools]:
    """Who is in each contest's set. A contest is unitless, of shape (entrants, clusters).

    With d(j) the contributions to j's lead over m, T is the largest sum d / sqrt(sum d^2) over
    the j for which d is not all zero. m is in the set if T's p under the flips is at least 0.05.
    """
    clusters = contests[0].shape[1]
    tallies = [_Tally(np.ascontiguousarray(contest)) for contest in contests]
    for negative in _signs_in_random_order(clusters, flips, seed):
        unsettled = [tally for tally in tallies if len(tally.open)]
        if not unsettled:
            break
        signs = 1 - 2 * negative.T.astype(np.float64)
        for tally in unsettled:
            tally.add(signs)
    for tally in tallies:
        tally.kept[tally.open] = p_values_of(tally.reached[tally.open], clusters, flips) >= LEVEL
    return [tally.kept for tally in tallies]


def _signs_in_random_order(clusters: int, flips: int, seed: int) -> Iterator[Bools]:
    """The flips' signs, in blocks. True stands for -1."""
    # The first flips must be a fair sample of them all, even if all are enumerated.
    if not enumerates(clusters, flips):
        yield from negative_signs(clusters, flips, seed, _FLIPS_A_BLOCK)
        return
    numbers = np.random.default_rng(seed).permutation(2**clusters)
    for block in np.split(numbers, range(_FLIPS_A_BLOCK, len(numbers), _FLIPS_A_BLOCK)):
        yield block[:, None] >> np.arange(clusters) & 1 == 1


class _Tally:
    """Counts the flips that reach each entrant's T, as long as that entrant is in doubt."""

    def __init__(self, contest: Floats) -> None:
        self.contest = contest
        self.leads = np.empty((len(contest), len(contest)))
        _leads_to_reach(contest, np.abs(contest).sum(axis=1), self.leads)
        self.kept: Bools = np.asarray(np.isinf(self.leads).all(axis=1))  # nobody differs from it
        self.open = np.flatnonzero(~self.kept)
        self.reached = np.zeros(len(contest))
        self.flips = 0

    def add(self, signs: Floats) -> None:
        """Count a block of flips, and settle what Chernoff's bound allows."""
        room = np.empty(signs.shape[1])
        _count_reached(self.contest @ signs, self.leads, self.open, room, self.reached)
        self.flips += signs.shape[1]
        share = self.reached[self.open] / self.flips
        divergence = rel_entr(share, LEVEL) + rel_entr(1 - share, 1 - LEVEL)
        settled = self.flips * divergence > _SETTLED
        self.kept[self.open[settled]] = share[settled] > LEVEL
        self.open = self.open[~settled]


@compiled(reorder_sums=True)
def _leads_to_reach(contest: Floats, sizes: Floats, leads: Floats) -> None:
    """[m, j]: the flipped lead of j over m that reaches m's T; infinite if they do not differ."""
    for m in range(len(contest)):
        largest = -np.inf
        for j in range(len(contest)):
            total = squares = 0.0
            differing = 0
            for cluster in range(contest.shape[1]):
                d = contest[j, cluster] - contest[m, cluster]
                total += d
                squares += d * d
                differing += abs(d) > NEGLIGIBLE
            leads[m, j] = np.sqrt(squares) if differing else np.inf
            if differing and total / leads[m, j] > largest:
                largest = total / leads[m, j]
        for j in range(len(contest)):
            if leads[m, j] < np.inf:
                rounding = 1e-15 * (sizes[j] + sizes[m])
                for cluster in range(contest.shape[1]):
                    rounding += NEGLIGIBLE * abs(contest[j, cluster] - contest[m, cluster])
                leads[m, j] = largest * leads[m, j] - rounding


@compiled()
def _count_reached(
    sums: Floats, leads: Floats, entrants: Ints, highest: Floats, reached: Floats
) -> None:
    """Add to `reached` the flips in which some rival's lead reaches the entrant's T."""
    # `sums` has each entrant's flipped total, a column for each flip. `highest` is room.
    for m in entrants:
        for flip in range(len(highest)):
            highest[flip] = -np.inf
        for j in range(len(sums)):
            rival = sums[j]
            lead = leads[m, j]
            for flip in range(len(highest)):
                bar = rival[flip] - lead
                highest[flip] = bar if bar > highest[flip] else highest[flip]
        for flip in range(len(highest)):
            reached[m] += highest[flip] >= sums[m, flip]
