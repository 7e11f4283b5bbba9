"""How good the model is and what it tolerates, in the user's units."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.names import TUNED_UNSEEN
from rqstats.results.advice import Evidence, Row, tasks_at_chance
from rqstats.results.measure_words import advised_measure
from rqstats.results.phrases import Answer, listed, number, percent, ranged
from rqstats.results.tables import Tables

_USE = {"fixed": "with the model as it is", "adapted": "if the model is fitted again"}


def task_answers(results: Tables, analyses: list[Evidence]) -> Iterator[Answer]:
    if results.performance is None or results.tolerances is None:
        return
    for (task,), rows in results.performance.group_by("task", maintain_order=True):
        sentences = [f"On clean spectra, {in_units(rows.filter(alpha=0))}."]
        sentences += _of_classes(rows.filter(alpha=0))
        if hopeless := task in tasks_at_chance(results):
            sentences.append("That cannot be told from chance, so its tolerances mean nothing.")
        yield Answer(f"{task}: how good the model is (95% intervals in brackets)", sentences)
        for one in analyses:
            if one.key[0] == task and not hopeless:
                own = results.tolerances.filter(task=task, protocol=one.key[1])
                tried = rows.filter(protocol=one.key[1])
                sentences = [
                    *_strengths(own, tried),
                    *_limits(own, results.responses.filter(task=task), one),
                ]
                yield Answer(
                    f"{task}, {one.key[1]}: what it tolerates {_USE[one.key[1]]}", sentences
                )


def in_units(rows: pl.DataFrame) -> str:
    """The headline of one set of predictions' rows of `performance`."""
    if accuracy := rows.filter(statistic="accuracy").to_dicts():
        return f"the accuracy is {ranged(accuracy[0], percent)}"
    errors = [f"{ranged(r)} for {r['target']}" for r in rows.filter(statistic="rmse").to_dicts()]
    return f"the RMSE is {listed(errors)}, in {'its' if len(errors) == 1 else 'their'} own unit"


def _of_classes(rows: pl.DataFrame) -> Iterator[str]:
    for row in rows.filter(statistic="cluster_accuracy").to_dicts():
        yield f"By majority vote, {ranged(row, percent)} of the clusters are right."
    classes = rows.filter(statistic="sensitivity").drop_nulls("estimate").sort("estimate", "target")
    said = [f"{ranged(row, percent)} for {row['target']}" for row in classes.to_dicts()]
    if 0 < len(said) <= 3:
        yield f"Sensitivity is {listed(said)}."
    elif said:
        yield f"Sensitivity runs from {said[0]} to {said[-1]}."


def _strengths(tolerances: pl.DataFrame, tried: pl.DataFrame) -> Iterator[str]:
    rows = tolerances.filter(pl.col("measure").is_null())
    regression, share = "rmse" in tried["statistic"], f"{100 * rows['tolerance'][0]:g}%"
    what, does = ("RMSE", "rises") if regression else ("Accuracy", "falls")
    if "unavailable" in rows["status"]:
        yield f"{what} is 0 on clean spectra, so no share of it can be lost."
        return

    def unit(row: Row) -> str:
        return "in alpha" if row["unit"] == "alpha" else str(row["unit"])

    def having(status: str) -> list[Row]:
        return rows.filter(status=status).to_dicts()

    def end(row: Row, which: int) -> str:
        strengths = tried.filter(perturbation=row["perturbation"])["strength"].sort()
        return f"{number(strengths[which])} {unit(row)}"

    if found := [f"{r['perturbation']} {ranged(r, unit=unit(r))}" for r in having("ok")]:
        yield f"{what} {does} by {share} of its clean value at: {'; '.join(found)}."
    if weak := [f"{r['perturbation']} {end(r, 0)}" for r in having("below_range")]:
        yield (
            f"{what} {does} by more than {share} already at the weakest strength tried: "
            f"{'; '.join(weak)}. Try smaller `alphas` or [strengths] to find those tolerances."
        )
    if strong := [f"{r['perturbation']} {end(r, -1)}" for r in having("above_range")]:
        yield f"{what} {does} by less than {share} up to the strongest tried: {'; '.join(strong)}."


def _limits(tolerances: pl.DataFrame, responses: pl.DataFrame, one: Evidence) -> Iterator[str]:
    limits = tolerances.drop_nulls(["measure", "estimate"]).sort("estimate", "perturbation")
    blind: dict[str, list[str]] = {}
    for measure in (m for m in (one.reference, *one.candidates) if m != TUNED_UNSEEN):
        own = limits.filter(measure=measure)
        # Harms that are 0 in theory differ from it by rounding.
        largest = responses.filter(measure=measure).select(pl.col("estimate").abs().max()).item()
        unseen = own.filter(pl.col("estimate") <= 1e-12 * (largest or 0))
        if unseen.height:
            blind.setdefault(listed(unseen["perturbation"].sort()), []).append(measure)
        elif own.height and measure == advised_measure(one):
            least = own.row(0, named=True)
            rough = ", a rough figure" * (least["status"] == "below_range")
            yield (
                f"To stay within that for the damage tried, keep the harm to {measure} under "
                f"{ranged(least)}, its limit for {least['perturbation']}{rough}."
            )
    if blind:
        said = "; ".join(f"{listed(names)} to {damage}" for damage, names in blind.items())
        yield f"Blind to damage that harms the task, and so without a safe limit: {said}."
