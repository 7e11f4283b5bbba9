"""Put every analysis of an observations table together into the result tables."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from rqstats.console import Reporter
from rqstats.inference import comparisons
from rqstats.inference.analysis import Analysis, analyse, estimate_rows, pair_rows, share_rows
from rqstats.inference.design import Design, Row, designs
from rqstats.inference.diagnostics import warn_of_analysis, warn_of_design
from rqstats.inference.families import Families
from rqstats.inference.responses import response_rows
from rqstats.inference.verdicts import verdict_rows
from rqstats.options import Options
from rqstats.parallel import Workers
from rqstats.results import STATISTIC_TABLES
from rqstats.schemas.tables import from_rows
from rqstats.stats.bootstrap import draw_weights


@dataclass(frozen=True)
class Inference:
    tables: dict[str, pl.DataFrame]
    constant_draws: list[Row]


def result_tables(
    observations: pl.DataFrame, options: Options, workers: Workers, reporter: Reporter
) -> Inference:
    tasks = list(designs(observations, options, reporter))
    for design in tasks:
        warn_of_design(design, options, reporter)
    work = _Work(Families(options), workers)
    total = sum(len(one.measures) * len(one.protocols) * len(one.views) for one in tasks)
    with reporter.progress("Statistics", total) as advance:
        for design in tasks:
            work.add_task(design, advance)
    work.families.adjust(reporter)
    for analysis, contrasts in work.analyses:
        warn_of_analysis(analysis, reporter)
        work.rows["verdicts"] += verdict_rows(analysis, contrasts)
    return Inference(
        {"observations": observations}
        | {name: from_rows(name, rows) for name, rows in work.rows.items()},
        [one.key | {"draws": one.constant_draws} for one, _ in work.analyses],
    )


@dataclass
class _Work:
    families: Families
    workers: Workers
    rows: dict[str, list[Row]] = field(default_factory=lambda: {n: [] for n in STATISTIC_TABLES})
    analyses: list[tuple[Analysis, list[Row]]] = field(default_factory=list)

    def add_task(self, design: Design, advance: Callable[[float], None]) -> None:
        rows, families = self.rows, self.families
        weights = draw_weights(len(design.clusters), families.options.draws, families.options.seed)
        done = {
            (protocol, view): analyse(design, protocol, view, weights, self.workers, advance)
            for protocol in design.protocols
            for view in design.views
        }
        for analysis in done.values():
            contrasts = list(comparisons.contrast_rows(design, analysis, families))
            self.analyses.append((analysis, contrasts))
            rows["contrasts"] += contrasts
            rows["estimates"] += estimate_rows(analysis)
            rows["ag_shares"] += share_rows(analysis)
            rows["oc_pairs"] += pair_rows(analysis)
        rows["responses"] += response_rows(design, weights)
        if len(design.protocols) == 2:
            rows["protocol_effects"] += comparisons.protocol_effect_rows(design, weights, families)
            for view in design.views:
                fixed, adapted = done["fixed", view], done["adapted", view]
                rows["interactions"] += comparisons.interaction_rows(
                    design, view, fixed, adapted, families
                )
        families.flip()
