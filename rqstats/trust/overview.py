"""What a model was fitted on, for the report: some spectra, and each one's scores and order."""

import numpy as np
import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.spectrum import Spectrum
from rqstats.io.occasions import order_of_measurement
from rqstats.models.inputs import TaskInputs
from rqstats.perturbations.conditions import CLEAN
from rqstats.schemas.tables import dtypes
from rqstats.stats.dealing import dealt_evenly
from rqstats.tables.example_spectra import example_rows
from rqstats.tasks.task import Task
from rqstats.trust.kept_model import KeptModel

_MOST_DRAWN = 60
_MOST_POINTS = 2_000  # of a drawn spectrum
_ROWS_A_BLOCK = 256


def example_spectra(task: Task, among: Ints) -> pl.DataFrame:
    """The table `example_spectra`: some of these on the grid, dealt evenly from the clusters."""
    clusters = np.unique(np.array(task.clusters)[among], return_inverse=True)[1]
    rows = among[dealt_evenly(clusters, _MOST_DRAWN, np.random.default_rng(0))]
    shown = slice(None, None, -(-len(task.grid) // _MOST_POINTS))
    return pl.concat(
        example_rows(
            task.name, Spectrum(task.spectra.ids[row], task.grid[shown], x[shown]), CLEAN.columns
        )
        for row, x in zip(rows, TaskInputs(task).of(CLEAN, (), rows), strict=True)
    )


def scores(task: Task, kept: KeptModel, labels: pl.DataFrame) -> pl.DataFrame:
    """The table `scores`, of the tested spectra."""
    familiar = kept.familiar.inputs
    blocks = np.split(task.tested, range(_ROWS_A_BLOCK, len(task.tested), _ROWS_A_BLOCK))
    inputs = (kept.model.attempt([task.spectra[row] for row in rows])[0] for rows in blocks)
    leading = np.vstack([(x - familiar.mean) @ familiar.components[:2].T for x in inputs])
    first, second = np.pad(leading, ((0, 0), (0, 2 - leading.shape[1]))).T
    table = pl.DataFrame(
        {
            "task": task.name,
            "spectrum_id": [task.spectra.ids[row] for row in task.tested],
            "first": first,
            "second": second,
        }
    )
    order = labels.select("spectrum_id", order=order_of_measurement(labels))
    return table.join(order, "spectrum_id", "left", maintain_order="left").cast(
        pl.Schema(dtypes("scores"))
    )
