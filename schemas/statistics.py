"""The tables that inference gives."""

import pandera.polars as pa

from rqstats.schemas.fields import (
    ADVICE,
    GRIDS,
    PROTOCOLS,
    SCOPES,
    STATISTICS,
    STATUSES,
    VERDICTS,
    Table,
    number,
    optional,
    word,
)

KEY = ("task", "protocol", "grid", "scope")


class _OfMeasure(Table):
    task: str
    protocol: str = word(PROTOCOLS)
    grid: str = word(GRIDS)
    scope: str = word(SCOPES)
    measure: str


class Interval(Table):
    estimate: float = number(nullable=True)
    conf_low: float = number(nullable=True)
    conf_high: float = number(nullable=True)


class _Test(Interval):
    p_value: float = number(0, 1, nullable=True)
    p_holm: float = number(0, 1, nullable=True)
    holm_family: str = optional()
    holm_size: int = pa.Field(ge=1, nullable=True)


class _Status(Table):
    status: str = word(STATUSES)


# Columns follow the bases from last to first, so each table's own key is its last base.
class _EstimateKey(_OfMeasure):
    statistic: str = word(STATISTICS)


class _ContrastKey(_OfMeasure):
    reference: str
    statistic: str = word(STATISTICS)


class _InteractionKey(Table):
    task: str
    grid: str = word(GRIDS)
    scope: str = word(SCOPES)
    measure: str
    reference: str
    statistic: str = word(STATISTICS[:2])


class _EffectKey(Table):
    task: str
    perturbation: str
    alpha: float = number(0, nullable=True)


class _ResponseKey(Table):
    task: str
    protocol: str = word(PROTOCOLS)
    grid: str = word(GRIDS)
    perturbation: str
    alpha: float = number(0)
    measure: str = optional()


class Estimates(Interval, _EstimateKey):
    """Each statistic of each measure, with its 95% interval."""

    in_best_set: bool = optional()
    status: str = word(STATUSES)

    class Config:
        unique = (*KEY, "measure", "statistic")


class Contrasts(_Status, _Test, _ContrastKey):
    """Each candidate against the reference; positive favours the candidate."""

    class Config:
        unique = (*KEY, "measure", "statistic")


class Verdicts(_OfMeasure):
    """The paper's verdict on each candidate, and our advice, which format 1 does not have."""

    verdict: str = word(VERDICTS)
    caution: str = optional()
    advice: str | None = word(ADVICE)

    class Config:
        unique = (*KEY, "measure")


class ProtocolEffects(_Test, _EffectKey):
    """G_p, fixed minus adapted task harm; alpha is null for the mean over all alphas."""

    class Config:
        unique = ("task", "perturbation", "alpha")


class Interactions(_Status, _Test, _InteractionKey):
    """The adapted contrast minus the fixed contrast."""

    class Config:
        unique = ("task", "grid", "scope", "measure", "statistic")


class AgShares(_OfMeasure):
    """Each perturbation's share of AG."""

    perturbation: str
    share: float = number(nullable=True)

    class Config:
        unique = (*KEY, "measure", "perturbation")


class OcPairs(_OfMeasure):
    """OC for each pair of perturbations, with its counts of pairs of conditions."""

    perturbation_1: str
    perturbation_2: str
    estimate: float = number(0, 1, nullable=True)
    concordant: int = pa.Field(ge=0, nullable=True)
    discordant: int = pa.Field(ge=0, nullable=True)
    tied: int = pa.Field(ge=0, nullable=True)

    class Config:
        unique = (*KEY, "measure", "perturbation_1", "perturbation_2")


class Responses(Interval, _ResponseKey):
    """Mean harm in each condition; the measure is null for task harm."""

    class Config:
        unique = ("task", "protocol", "grid", "perturbation", "alpha", "measure")
