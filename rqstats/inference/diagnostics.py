"""Warnings about a table that can be analysed, but may mislead."""

import numpy as np

from rqstats.arrays import Floats
from rqstats.console import Reporter
from rqstats.errors import count
from rqstats.inference.analysis import Analysis
from rqstats.inference.design import MAIN, Design, spelling
from rqstats.options import Options

_FEW_CLUSTERS = 10


def warn_of_design(design: Design, options: Options, reporter: Reporter) -> None:
    about = f"Task {design.task!r}"
    if len(design.clusters) < _FEW_CLUSTERS:
        reporter.warn(
            f"{about} has only {len(design.clusters)} clusters. Intervals from under "
            f"{_FEW_CLUSTERS} clusters are unreliable."
        )
    if not design.candidates:
        reporter.warn(f"{about} has no measure to compare with {design.reference!r}.")
    elif (
        len(design.views) > 1 and spelling(options.focus, design.measures) not in design.candidates
    ):
        reporter.warn(
            f"{about}: the focus measure {options.focus!r} is not a candidate, so all controls "
            "share one Holm family. Choose another with --focus."
        )
    for protocol in design.protocols:
        for measure, x in zip(design.measures, design.x[protocol, MAIN.grid], strict=True):
            if not np.isnan(x).any() and _always_falls(design, x):
                reporter.warn(
                    f"{about}: the harm of {measure!r} falls as alpha rises, under every "
                    "perturbation that changes it. Its sign is probably wrong: "
                    "metric_harm must be larger for worse spectra."
                )


def _always_falls(design: Design, x: Floats) -> bool:
    _, perturbations, kind = design.scope()
    alphas, means = np.array([alpha for _, alpha in design.conditions]), x.mean(axis=0)
    falls = []
    for at in range(len(perturbations)):
        alpha, mean = alphas[kind == at], means[kind == at]
        if len(alpha) == 1:
            alpha, mean = np.r_[0, alpha], np.r_[0, mean]
        if np.ptp(mean) > 1e-12 * np.abs(means).max():
            falls.append((alpha - alpha.mean()) @ (mean - mean.mean()) < 0)
    return bool(falls) and all(falls)


def warn_of_analysis(analysis: Analysis, reporter: Reporter) -> None:
    about = "Task {task!r}, {protocol}, {grid} grid, scope {scope}".format(**analysis.key)
    reference = analysis.scores[analysis.reference]
    if not reference.statistics:
        reporter.warn(
            f"{about}: the reference {analysis.reference!r} is unavailable, so there are no "
            "contrasts or verdicts. Choose another with --reference."
        )
    elif reference.constant:
        reporter.warn(f"{about}: the harm of the reference {analysis.reference!r} is constant.")
    if analysis.constant_y:
        reporter.warn(f"{about}: task harm is constant, so no measure can track it.")
    elif analysis.constant_draws:
        reporter.warn(
            f"{about}: task harm is constant in {count(analysis.constant_draws, 'draw')}, "
            "which AG's intervals leave out."
        )
