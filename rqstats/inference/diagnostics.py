"""Warnings about a table that can be analysed, but may mislead."""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import count
from rqstats.core.options import InferenceOptions
from rqstats.inference.analysis import Analysis
from rqstats.inference.design import MAIN, Design
from rqstats.inference.evidence import FALLING_HARM
from rqstats.stats.bootstrap import ratio
from rqstats.tables.health import warn_of_clusters


def warn_of_design(design: Design, options: InferenceOptions, reporter: Reporter) -> None:
    """Warn of few clusters, of nothing to compare, and of a harm with the wrong sign."""
    about = f"Task {design.task!r}"
    warn_of_clusters(design.task, len(design.clusters), reporter)
    if not design.candidates:
        reporter.warn(f"{about} has no measure to compare with {design.reference!r}.")
    elif len(design.views) > 1 and design.focus not in design.candidates:
        reporter.warn(
            f"{about}: the focus measure {options.focus!r} is not a candidate, so all controls "
            "share one Holm family. Choose another with --focus."
        )
    for protocol in design.protocols:
        for measure, x in design.available(protocol, MAIN.grid).items():
            if _always_falls(design, x):
                reporter.warn(
                    f"{about}: the harm of {measure!r} falls as alpha rises, under every "
                    "perturbation that changes it. Its sign is probably wrong: "
                    "metric_harm must be larger for worse spectra."
                )


def _trends(design: Design, harm: Floats) -> Floats:
    """The harm's rise with alpha, for each cluster and perturbation; 0 where it is rounding."""
    _, perturbations, kind = design.scope()
    alphas = np.array([alpha for _, alpha in design.conditions])
    trends = []
    for number in range(len(perturbations)):
        its_harms = harm[:, kind == number]
        alpha = np.where(
            np.isnan(its_harms), np.nan, alphas[kind == number] / alphas[kind == number].max()
        )
        if alpha.shape[1] == 1:
            alpha = np.insert(alpha, 0, 0, axis=1)
            its_harms = np.insert(its_harms, 0, 0, axis=1)
        mean = ratio(np.nansum(alpha, axis=1), np.sum(~np.isnan(alpha), axis=1))
        trends.append(np.nansum((alpha - mean[:, None]) * its_harms, axis=1))
    return np.where(np.abs(trends) > 1e-12 * np.nanmax(np.abs(harm)), trends, 0).T


def _always_falls(design: Design, x: Floats) -> bool:
    """Whether the harm falls with alpha under every perturbation that changes it."""
    trends = _trends(design, x).sum(axis=0)
    return bool(trends.min() < 0 and trends.max() <= 0)


def falling_task_harm(design: Design, reporter: Reporter) -> Iterator[Row]:
    """The protocols in which task harm clearly falls, in all and under most that change it."""
    for protocol, y in design.y.items():
        trends = _trends(design, y)
        trends = np.column_stack([trends.sum(axis=1), trends])
        mean = trends.mean(axis=0)
        error = trends.std(axis=0, ddof=1) / np.sqrt(len(trends))
        overall, *by_perturbation = np.sign(mean) * (np.abs(mean) > 2 * error)
        if overall < 0 and sum(by_perturbation) <= 0:
            reporter.warn(f"Task {design.task!r}, {protocol}: {FALLING_HARM}")
            yield {"task": design.task, "protocol": protocol}


def warn_of_analysis(analysis: Analysis, reporter: Reporter) -> None:
    """Warn of an unusable reference, and of constant task harm."""
    about = "Task {task!r}, {protocol}, {grid} grid, scope {scope}".format(**analysis.key)
    reference = analysis.measures[analysis.reference]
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
