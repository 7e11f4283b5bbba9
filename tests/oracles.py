"""Slow, literal versions of the statistics. `baseline` has those that are plain library calls."""

from itertools import combinations, product

import numpy as np
from scipy import stats
from sklearn.isotonic import IsotonicRegression


def matrices(table, measure, protocol="fixed"):
    """x and y as (clusters, conditions), and each condition's perturbation."""
    rows = table.filter(measure=measure, protocol=protocol, grid="native")
    rows = rows.sort("cluster", "perturbation", "alpha")
    shape = (rows["cluster"].n_unique(), -1)
    x, y, names = (
        rows[c].to_numpy().reshape(shape) for c in ("metric_harm", "task_harm", "perturbation")
    )
    return x, y, np.unique(names[0], return_inverse=True)[1]


def pair_scores(x, y, kind):
    """For each cluster and each pair of perturbations, the list of scores."""
    scores = [{} for _ in x]
    for cluster, (i, j) in product(range(len(x)), combinations(range(len(kind)), 2)):
        if kind[i] != kind[j]:
            dx, dy = x[cluster, i] - x[cluster, j], y[cluster, i] - y[cluster, j]
            score = 0.5 if dx == 0 or dy == 0 else float((dx > 0) == (dy > 0))
            scores[cluster].setdefault((kind[i], kind[j]), []).append(score)
    return scores


def cluster_oc(x, y, kind):
    return np.array(
        [np.mean(np.concatenate(list(one.values()))) for one in pair_scores(x, y, kind)]
    )


def held_out_errors(x, y):
    errors = np.empty(y.shape)
    for cluster in range(len(x)):
        known_x, known_y = (np.delete(one, cluster, axis=0).ravel() for one in (x, y))
        fitted = IsotonicRegression().fit_transform(known_x, known_y)
        for at, value in enumerate(x[cluster]):
            step = known_x[known_x <= value].max(initial=known_x.min())
            errors[cluster, at] = (y[cluster, at] - fitted[known_x == step][0]) ** 2
    return errors.sum(axis=1)


def r2_parts(x, y):
    """Each cluster's numerator and denominator."""
    total = np.array([((y[c] - np.delete(y, c, axis=0).mean()) ** 2).sum() for c in range(len(y))])
    return total - held_out_errors(x, y), total


def held_out_shares(x, y, kind):
    separate = sum(held_out_errors(x[:, kind == one], y[:, kind == one]) for one in set(kind))
    return (held_out_errors(x, y) - separate) / ((y - y.mean()) ** 2).sum()


def student_interval(parts, denominators):
    size, total = len(parts), parts.sum()
    variance = size / (size - 1) * ((parts - total * denominators / denominators.sum()) ** 2).sum()
    return stats.t.interval(0.95, size - 1, total, np.sqrt(variance))


def flip_p(parts, flips, seed):
    parts = np.where(abs(parts) <= 1e-12, 0, parts)
    needed = abs(parts.sum()) - 1e-12 * abs(parts).sum()
    if 2 ** len(parts) <= flips:
        return np.mean(
            [abs(parts @ signs) >= needed for signs in product((1, -1), repeat=len(parts))]
        )
    signs = np.where(np.random.default_rng([seed, 1]).random((flips, len(parts))) < 0.5, -1, 1)
    return ((abs(signs @ parts) >= needed).sum() + 1) / (flips + 1)


def holm(p_values):
    ordered = sorted(p_values)
    steps = [min(1, (len(ordered) - rank) * p) for rank, p in enumerate(ordered)]
    return [max(steps[: ordered.index(p) + 1]) for p in p_values]


def corrected_interval(a, h, y, single):
    """From each cluster's in-sample and held-out share of AG."""
    parts, size = (a + 2 * h) / 3, len(y)
    others = [np.delete(y, cluster, axis=0) for cluster in range(size)]
    without = (parts.sum() - parts) * y.var() * y.size / [one.var() * one.size for one in others]
    error = np.sqrt((size - 1) / size * ((without - without.mean()) ** 2).sum())
    margin = stats.t.ppf(0.975, size - 1) * error
    centres = (a + h).sum() / 2, (a + 3 * h).sum() / 4
    extra = min(margin, margin**2 / 4 / a.sum()) if a.sum() > 0 else margin
    return min(centres) - margin, max(centres) + margin + single * extra


def in_best_set(own, rivals, flips, seed):
    leads = [
        d / np.linalg.norm(d) for d in (rival - own for rival in rivals) if abs(d).max() > 1e-12
    ]
    if not leads:
        return True
    exact = 2 ** len(own) <= flips
    signs = np.where(np.random.default_rng([seed, 1]).random((flips, len(own))) < 0.5, -1, 1)
    signs = np.array(list(product((1, -1), repeat=len(own)))) if exact else signs
    reached = np.sum(
        (signs @ np.transpose(leads)).max(axis=1) >= np.sum(leads, axis=1).max() - 1e-10
    )
    return (reached + (not exact)) / (len(signs) + (not exact)) >= 0.05
