"""Predictions as the tables `performance`, `test_predictions` and `clusters`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Bools, Floats, Ints, Row
from rqstats.engine.predicting import Predicted
from rqstats.io.frames import crossed
from rqstats.schemas.tables import dtypes, from_rows
from rqstats.stats.performance import class_figures, regression_figures
from rqstats.study.predictions import pair_frame
from rqstats.tasks.task import Task

_ROWS_A_PART = 2**18
_ALL = slice(None)

# What a set of test predictions is of (its protocol, condition and method), and those predictions.
Labelled = tuple[Row, Floats | Ints]


def _classes(task: Task) -> tuple[list[str], Ints]:
    """The classes' names and numbers, in the numbers' order."""
    names = task.targets.class_names
    return list(names.values()), np.array(list(names))


def figures(task: Task, predicted: Any, among: Bools | slice = _ALL) -> Iterator[Row]:
    """The performance of test predictions, `among` some pairs: `target`, `statistic`, interval."""
    observed: Any = task.targets.values[task.pairs.row[among]]
    predicted = predicted[among]
    if not len(predicted):
        return
    cluster = np.unique(task.pair_clusters[among], return_inverse=True)[1]
    classes, numbers = _classes(task)
    if classes:
        both = numbers.searchsorted(observed), numbers.searchsorted(predicted)
        statistics = class_figures(*both, len(classes), cluster, task.kind == "classification")
    else:
        statistics = regression_figures(observed, np.asarray(predicted, np.float64), cluster)
    names = classes or task.targets.columns
    for figure in statistics:
        yield figure._asdict() | {"target": None if figure.target is None else names[figure.target]}


def performance(
    task: Task, predictions: Sequence[Labelled], among: Bools | slice = _ALL
) -> pl.DataFrame:
    """The table `performance`, for each set of predictions."""
    rows = (
        {"task": task.name, **key, **row}
        for key, predicted in predictions
        for row in figures(task, predicted, among)
    )
    return from_rows("performance", rows)


def prediction_parts(task: Task, predictions: Sequence[Labelled]) -> Iterator[pl.DataFrame]:
    """The table `test_predictions`, in parts of bounded size."""
    schema = dtypes("test_predictions")
    classes, numbers = _classes(task)

    def column(name: str, values: Any) -> pl.Series:
        if classes:
            return pl.Series(f"{name}_class", classes).gather(numbers.searchsorted(values))
        return pl.Series(name, values.ravel(), pl.Float64)

    pairs = crossed(pairs=pair_frame(task), target=task.targets.columns)
    pairs = pairs.with_columns(column("observed", task.targets.values[task.pairs.row]))
    size = max(1, _ROWS_A_PART // pairs.height)
    for start in range(0, len(predictions), size):
        keys, values = zip(*predictions[start : start + size], strict=True)
        predicted = column("predicted", np.concatenate(values))
        rest = {
            name: schema[name] for name in schema if name not in (*pairs.columns, predicted.name)
        }
        labels = pl.DataFrame([key | {"task": task.name} for key in keys], schema=rest)
        yield crossed(labels=labels, pairs=pairs).with_columns(predicted).select(list(schema))


def clusters(task: Task, setup: str | None = None) -> pl.DataFrame:
    """The table `clusters`."""
    rows = ((task.name, task.spectra.ids[row], task.clusters[row], setup) for row in task.tested)
    return pl.DataFrame(rows, dtypes("clusters"), orient="row")


def fit_rows(task: Task, key: Row, predicted: Predicted) -> Iterator[Row]:
    """Rows of the table `fits`: the candidate that each split chose, and its scores."""
    for number in range(len(task.roles)):
        in_split = task.pairs.split == number
        yield key | {
            "task": task.name,
            "split": number,
            "setting": str(predicted.setting[number]),
            "validation_score": predicted.validation_score[number],
            "test_score": task.targets.criterion(
                task.pairs.row[in_split], predicted.test[in_split]
            ),
        }
