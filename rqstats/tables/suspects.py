"""The table `suspects`: tested spectra that are predicted far worse than the others."""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.stats.errors import cluster_means
from rqstats.tasks.task import Task

_MEDIAN_ERRORS = 8
_CONFIDENT = 0.95
_ROUNDING = 1e-5  # of a target's scale; inputs are rounded to float32


def regression_suspects(task: Task, predicted: Floats) -> Iterator[Row]:
    """A row for each spectrum and target with eight times the median error, the worst first."""
    rows = task.pairs.row
    misses = (predicted - task.targets.values[rows]) / np.asarray(task.targets.loss_scale)
    limits = np.maximum(_MEDIAN_ERRORS * np.median(np.abs(misses), axis=0), _ROUNDING)
    # A spectrum may be tested in several splits.
    spectrum = task.tested.searchsorted(rows)
    squares = cluster_means(misses**2, spectrum)
    shares = squares * np.bincount(spectrum)[:, None] / ((misses**2).sum() or 1)
    means = cluster_means(predicted, spectrum)
    cells = np.argwhere(np.sqrt(squares) > limits).tolist()
    for place, target in sorted(cells, key=lambda cell: -shares[tuple(cell)]):
        row = task.tested[place]
        yield {
            "task": task.name,
            "spectrum_id": task.spectra.ids[row],
            "cluster": task.clusters[row],
            "target": task.targets.columns[target],
            "observed": task.targets.values[row, target],
            "predicted": means[place, target],
            "share": min(shares[place, target], 1),
        }


def class_suspects(task: Task, rows: Ints, predicted: Ints, confidence: Floats) -> Iterator[Row]:
    """A row for each spectrum that is wrong with a confidence of 0.95 or more, the surest first."""
    names = task.targets.class_names
    is_suspect = (predicted != task.targets.values[rows]) & (confidence >= _CONFIDENT)
    surest: dict[int, int] = {}
    for place in sorted(np.flatnonzero(is_suspect), key=lambda place: -confidence[place]):
        surest.setdefault(rows[place], predicted[place])
    for row, number in surest.items():
        yield {
            "task": task.name,
            "spectrum_id": task.spectra.ids[row],
            "cluster": task.clusters[row],
            "target": task.targets.columns[0],
            "observed_class": names[task.targets.values[row]],
            "predicted_class": names[number],
        }
