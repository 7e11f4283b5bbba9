"""The isotonic curves behind AG, for drawing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rqstats.core.arrays import Floats
from rqstats.core.console import Reporter
from rqstats.core.options import InferenceOptions
from rqstats.inference.design import MAIN, designs
from rqstats.schemas.result_tables import Tables
from rqstats.stats.isotonic import fit, sort_curves
from rqstats.stats.ties import dense_ranks


@dataclass(frozen=True)
class Curves:
    """One value for each observation."""

    perturbation: NDArray[np.str_]
    x: Floats
    y: Floats
    pooled: Floats
    separate: Floats


def fitted_curves(results: Tables, task: str, protocol: str) -> dict[str, Curves]:
    """Of each available measure in a main analysis."""
    rows = results.observations.filter(task=task, protocol=protocol, grid=MAIN.grid)
    options = InferenceOptions(exact_ties=results.manifest["settings"]["exact_ties"])
    [design] = designs(rows, options, Reporter(quiet=True))
    y = design.y[protocol]
    _, perturbations, kind = design.scope()
    present = design.present.ravel()
    names = np.tile(np.array(perturbations)[kind], len(y))
    curves = {}
    for measure, x in design.available(protocol, MAIN.grid).items():
        pooled, separate = sort_curves(dense_ranks(x), y, kind)
        fitted = np.empty((2, y.size))
        for row, curve in [(0, pooled), *((1, its_curve) for its_curve in separate)]:
            fitted[row, curve.cell] = fit(curve)
        curves[measure] = Curves(
            *(array[present] for array in (names, x.ravel(), y.ravel(), *fitted))
        )
    return curves
