"""How good a model is, in the user's units. `rows` are one set of rows of `performance`."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.errors import count
from rqstats.core.nouns import listed
from rqstats.words.phrases import TARGETS_NAMED, number, percent, ranged

_LARGE_SHARE = 0.2


def in_units(rows: pl.DataFrame) -> str:
    """The headline: `the accuracy is ...`, or each target's RMSE and R2."""
    if accuracy := _figures(rows, "accuracy"):
        return f"the accuracy is {ranged(accuracy[0], percent)}"
    said = [
        f"{ranged(rmse)} for {rmse['target']}"
        + ("" if r2["estimate"] is None else f" (R² {r2['estimate']:z.3f})")
        for rmse, r2 in zip(_figures(rows, "rmse"), _figures(rows, "r2"), strict=True)
    ]
    if len(said) > TARGETS_NAMED:
        said[TARGETS_NAMED - 1 :] = [f"{len(said) - TARGETS_NAMED + 1} more in `performance`"]
    return f"the RMSE is {listed(said)}"


def against_guessing(rows: pl.DataFrame, standing: Row) -> Iterator[str]:
    """What must be known of chance, unequal classes and bias."""
    guessing = "always answering the mean"
    if "guess" in standing:
        share = percent(standing["guess_accuracy"])
        guessing = f"always answering {standing['guess']!r}, which is right {share} of the time"
    if standing["worse_than_guessing"]:
        yield f"That is worse than guessing, that is, than {guessing}. Do not use this model."
    elif standing["at_chance"] and is_merely_imprecise(rows):
        yield (
            "R² is high, yet the interval is too wide to rule out guessing. Either a few spectra "
            "are far off, or the samples are too few."
        )
    elif standing["at_chance"]:
        yield f"That cannot be told from chance, which is {guessing}. Do not use this model."
    elif "guess" in standing:
        [accuracy] = _figures(rows, "accuracy")
        [balanced] = _figures(rows, "balanced_accuracy")
        if standing["guess_accuracy"] >= (accuracy["conf_low"] or 0):
            yield (
                f"The classes are unequal, so accuracy cannot tell it from {guessing}. Its "
                f"balanced accuracy does: {ranged(balanced, percent)}."
            )
    biases = [
        f"{bias['target']} is predicted {number(abs(bias['estimate']))} too "
        + ("high" if bias["estimate"] > 0 else "low")
        for bias, rmse in zip(_figures(rows, "bias"), _figures(rows, "rmse"), strict=True)
        if bias["estimate"] ** 2 > rmse["estimate"] ** 2 / 2
    ]
    if biases:
        yield f"Most of the error is a bias: on average, {listed(biases)}."


def is_merely_imprecise(rows: pl.DataFrame) -> bool:
    """Whether a regression explains most of each target, whatever its interval says."""
    r2 = [row["estimate"] or 0 for row in _figures(rows, "r2")]
    return min(r2, default=0) > 0.5


def of_votes(rows: pl.DataFrame, clusters: str) -> Iterator[str]:
    """The majority vote of the `clusters`."""
    for row in _figures(rows, "cluster_accuracy"):
        share = ranged(row, percent)
        yield f"By majority vote, {share} of the {clusters} are right; a tie is wrong."


def of_classes(rows: pl.DataFrame, clusters: str) -> Iterator[str]:
    """The majority vote of the `clusters`, and the sensitivities."""
    yield from of_votes(rows, clusters)
    classes = rows.filter(statistic="sensitivity").drop_nulls("estimate").sort("estimate", "target")
    said = [f"{ranged(row, percent)} for {row['target']}" for row in classes.to_dicts()]
    if 0 < len(said) <= 3:
        yield f"Sensitivity is {listed(said)}."
    elif said:
        yield f"Sensitivity runs from {said[0]} to {said[-1]}."


def of_setting(setting: str) -> str:
    """Such as ` with 8 components`; nothing for a setting that means little to a chemist."""
    name, _, value = setting.partition("=")
    return (
        f" with {count(int(value), 'component')}"
        if name == "components" and value.isdigit()
        else ""
    )


def of_suspects(suspects: pl.DataFrame, tested: int) -> Iterator[str]:
    """A sentence on the suspects, if there are any."""
    ids = suspects["spectrum_id"].unique(maintain_order=True).to_list()
    if not ids:
        return
    verb = "is" if len(ids) == 1 else "are"
    finding = f"{verb} predicted wrongly yet confidently. Check for mistaken labels"
    if not suspects["share"].has_nulls():
        share = suspects["share"].sum()
        doubt = ", so the RMSE is less sure than shown" * (float(share) > _LARGE_SHARE)
        finding = (
            f"{verb} far off, with {share:.0%} of the squared error{doubt}. Check for cosmic rays "
            "and mistyped values"
        )
    yield f"Suspects: {len(ids):,} of {tested:,} spectra {finding}, first in {ids[0]!r}."


def _figures(rows: pl.DataFrame, statistic: str) -> list[Row]:
    """The rows of that statistic."""
    return rows.filter(statistic=statistic).to_dicts()
