"""The tested rows: contrasts, interactions and protocol effects."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from rqstats.core.arrays import Floats, Row
from rqstats.inference.analysis import Analysis, described
from rqstats.inference.design import MAIN, Design, View
from rqstats.inference.responses import mean_rows
from rqstats.schemas.fields import PROTOCOLS, STATISTICS
from rqstats.stats.bootstrap import ratio
from rqstats.stats.statistic import Statistic
from rqstats.tables.families import Families, Family

PAPER_STATISTICS = STATISTICS[:2]


def contrast_rows(design: Design, analysis: Analysis, families: Families) -> Iterator[Row]:
    """Rows of the table `contrasts`, whose tests `families` fills in."""
    task, protocol, grid, scope = analysis.key.values()
    focus = design.focus
    for measure in design.candidates:
        for statistic in STATISTICS:
            family: Family = ("controls", "focus" if measure == focus else "other")
            if statistic not in PAPER_STATISTICS:
                family = ("corrected", task, protocol, grid, scope)
            elif (grid, scope) == MAIN:
                family = ("main", task, protocol)
            contrast = analysis.contrast(measure, statistic)
            row = analysis.key | _row(design, measure, statistic, contrast)
            yield families.add(family, row, analysis.contributions(contrast))


def interaction_rows(
    design: Design, analyses: dict[tuple[str, View], Analysis], families: Families
) -> Iterator[Row]:
    """Rows of the table `interactions`: each contrast when adapted, less when fixed."""
    for view, measure, statistic in product(design.views, design.candidates, PAPER_STATISTICS):
        before, after = (
            analyses[protocol, view].contrast(measure, statistic) for protocol in PROTOCOLS
        )
        change = after - before if after and before else None
        row = {"task": design.task, **view._asdict(), **_row(design, measure, statistic, change)}
        if view == MAIN:
            families.add(("protocol", design.task), row, change.contributions if change else None)
        yield row


def _row(design: Design, measure: str, statistic: str, value: Statistic | None) -> Row:
    """The columns that a contrast and an interaction share."""
    key = {"measure": measure, "reference": design.reference, "statistic": statistic}
    return key | described(value)


def effect_rows(design: Design, weights: Floats, families: Families) -> Iterator[Row]:
    """Rows of the table `protocol_effects`, which hold G_p."""
    effect = design.y["fixed"] - design.y["adapted"]
    unit = max(np.nanmax(np.abs(y)) for y in design.y.values()) or 1.0
    _, perturbations, kind = design.scope()
    for number, perturbation in enumerate(perturbations):
        key = {"task": design.task, "perturbation": perturbation}
        its_effects = effect[:, kind == number]
        overall = ratio(np.nansum(its_effects, axis=1), np.sum(~np.isnan(its_effects), axis=1))
        alphas = [alpha for name, alpha in design.conditions if name == perturbation]
        keys = [key | {"alpha": alpha} for alpha in (None, *alphas)]
        rows = mean_rows(keys, weights, np.column_stack([overall, its_effects]))
        families.add(("protocol", design.task), rows[0], np.nan_to_num(overall) / unit)
        yield from rows
