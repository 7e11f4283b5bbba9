"""`rqstats.tuned_measure`: the measure that a run has tuned."""

from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, blame, suggest
from rqstats.measures.registry import Measure
from rqstats.measures.tuned import Tuned, band_starts
from rqstats.results.folder import read_folder
from rqstats.schemas.result_tables import Tables


def tuned_measure(
    results: Tables | str | PathLike[str], *, task: str | None = None, protocol: str | None = None
) -> Measure:
    """The measure that `run(tune=True)` made, to call on a clean and another spectrum.

    Each is a pair (wavenumber, intensity), or the intensities on the tuned grid. Lower is better,
    and the value reads as predicted task harm. It may fail on damage that it was not tuned on,
    and it misses small errors that lie along the signal.

    Parameters
    ----------
    results : the results, or their folder.
    task, protocol : which weights to use, if there are several.
    """
    return load_tuned("tuned", results, task, protocol, Reporter())


def load_tuned(
    name: str,
    source: Tables | str | PathLike[str],
    task: str | None,
    protocol: str | None,
    reporter: Reporter,
) -> Measure:
    """`tuned_measure` under that name, with its warnings sent to the reporter."""
    results = (
        source
        if isinstance(source, Tables)
        else Tables(*read_folder(Path(source), ["tuned_weights"]))
    )
    where = "These results" if source is results else str(source)
    rows = results.tuned_weights
    if rows is None or rows.is_empty():
        fix = "Run the study with --tune." if rows is None else "No damage harmed the task."
        raise InputError(f"{where}: there are no tuned weights. {fix}")
    tasks = rows["task"].unique(maintain_order=True).to_list()
    task = tasks[0] if task is None and len(tasks) == 1 else task
    if task not in tasks:
        raise InputError(f"{where}: name a `task` that has weights. {suggest(task or '', tasks)}")
    protocols = rows.filter(task=task)["protocol"].unique(maintain_order=True).to_list()
    if protocol is None and len(protocols) > 1:
        reporter.warn(
            f'{where}: {name!r} takes the weights of the protocol "fixed". For a model that is '
            'fitted on the damaged spectra, give protocol = "adapted".'
        )
    if (protocol := protocol or protocols[0]) not in protocols:
        raise InputError(f"{where}: {protocol!r} has no weights. {suggest(protocol, protocols)}")
    rows = rows.filter(pl.col("task") == task, protocol=protocol).sort("band")
    with blame(f"{where}: the weights do not fit the manifest's grid. Run the study again"):
        grid = np.array(results.manifest["tuned_grids"][task], np.float64)
        np.testing.assert_array_equal(
            rows["first_coefficient"], band_starts(len(grid)), verbose=False
        )
    tuned = Tuned(grid, rows["weight"].to_numpy())
    return Measure(name, tuned, "lower", "the clean spectrum is all zeros")
