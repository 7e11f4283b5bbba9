"""Put every analysis of an observations table together into the result tables."""

from collections.abc import Collection
from typing import Any, NamedTuple

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.console import Reporter
from rqstats.core.options import InferenceOptions
from rqstats.core.parallel import Workers
from rqstats.inference import comparisons
from rqstats.inference.analysis import analyse, estimate_rows, pair_rows, share_rows
from rqstats.inference.design import designs
from rqstats.inference.diagnostics import falling_task_harm, warn_of_analysis, warn_of_design
from rqstats.inference.evidence import evidence
from rqstats.inference.responses import response_rows
from rqstats.inference.verdicts import verdict_rows
from rqstats.schemas.result_tables import STATISTIC_TABLES, Tables
from rqstats.schemas.statistics import KEY
from rqstats.schemas.tables import from_rows
from rqstats.stats.bootstrap import draw_weights
from rqstats.tables.families import Families


class Inference(NamedTuple):
    """The statistics' tables, by name."""

    tables: dict[str, Any]
    facts: dict[str, Any]  # for the manifest


def result_tables(
    observations: pl.DataFrame,
    options: InferenceOptions,
    workers: Workers,
    reporter: Reporter,
    at_chance: Collection[str] = (),
    of_methods: bool = False,
    is_users_table: bool = False,
) -> Inference:
    """`at_chance` names the tasks whose models do no better than chance on clean spectra.

    Observations `of_methods` are meant to help, so they get no protocol effects or sign warnings.
    Only in a user's table can task harm have the wrong sign.
    """
    task_designs = list(designs(observations, options, reporter))
    damaged = [] if of_methods else task_designs
    for design in damaged:
        warn_of_design(design, options, reporter)
    rows: dict[str, list[Row]] = {name: [] for name in STATISTIC_TABLES}
    families = Families(options)
    analyses = []
    total = sum(len(task.measures) * len(task.protocols) * len(task.views) for task in task_designs)
    with reporter.progress("Statistics", total) as advance:
        for design in task_designs:
            weights = draw_weights(len(design.clusters), options.draws, options.seed)
            by_view = {
                (protocol, view): analyse(design, protocol, view, weights, workers, advance)
                for protocol in design.protocols
                for view in design.views
            }
            for analysis in by_view.values():
                contrasts = list(comparisons.contrast_rows(design, analysis, families))
                analyses.append((analysis, contrasts))
                rows["contrasts"] += contrasts
                rows["ag_shares"] += share_rows(analysis)
                rows["oc_pairs"] += pair_rows(analysis)
            rows["estimates"] += estimate_rows(list(by_view.values()), options)
            rows["responses"] += response_rows(design, weights)
            if len(design.protocols) == 2 and not of_methods:
                rows["protocol_effects"] += comparisons.effect_rows(design, weights, families)
                rows["interactions"] += comparisons.interaction_rows(design, by_view, families)
            families.flip(workers)
    families.adjust(reporter)
    for analysis, contrasts in analyses:
        warn_of_analysis(analysis, reporter)
        rows["verdicts"] += verdict_rows(analysis, contrasts)
    facts = {
        "constant_draws": [
            analysis.key | {"draws": analysis.constant_draws} for analysis, _ in analyses
        ],
        "at_chance": sorted(at_chance),
        "falling_harm": [
            falling
            for design in task_designs
            if is_users_table
            for falling in falling_task_harm(design, reporter)
        ],
    }
    verdicts = rows.pop("verdicts")
    tables = {"observations": observations} | {
        table_name: from_rows(table_name, its_rows) for table_name, its_rows in rows.items()
    }
    by_analysis = evidence(Tables(tables, facts | {"settings": options.settings()}))
    for row in verdicts:
        row["advice"] = by_analysis[tuple(row[name] for name in KEY)].advice(row["measure"])
    return Inference(tables | {"verdicts": from_rows("verdicts", verdicts)}, facts)
