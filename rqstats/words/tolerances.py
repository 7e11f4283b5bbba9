"""What a run says of its model: how good it is, and what it tolerates."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.names import TUNED_UNSEEN
from rqstats.core.nouns import cluster_noun, listed
from rqstats.inference.evidence import Evidence
from rqstats.schemas.result_tables import Tables
from rqstats.words import performance as performance_words
from rqstats.words.phrases import Answer, number, ranged

_USE = {"fixed": "with the model as it is", "adapted": "if the model is fitted again"}


def model_answer(results: Tables, task: Row) -> Answer:
    """How well the clean test spectra are predicted. `task` is the manifest's description."""
    name = task["name"]
    rows = results.table("performance").filter(task=name, alpha=0)
    settings = results.table("fits").filter(task=name, alpha=0)["setting"]
    setting = performance_words.of_setting(max(settings, key=settings.to_list().count))
    standing = results.manifest["standings"][name]
    sentences = [
        f"On clean spectra{setting}, {performance_words.in_units(rows)}.",
        *performance_words.against_guessing(rows, standing),
        *performance_words.of_classes(rows, cluster_noun(results.manifest, name)),
    ]
    sentences += performance_words.of_suspects(
        results.table("suspects").filter(task=name),
        results.table("clusters").filter(task=name).height,
    )
    return Answer(f"{name}: how good the model is (95% intervals in brackets)", sentences)


def tolerance_answer(results: Tables, analysis: Evidence) -> Answer:
    """How much of each damage one task takes in one protocol."""
    task, protocol = analysis.key[:2]
    tolerances = results.table("tolerances").filter(task=task, protocol=protocol)
    tried = results.table("performance").filter(task=task, protocol=protocol)
    return Answer(
        f"{task}, {protocol}: what it tolerates {_USE[protocol]}",
        list(_strengths(tolerances.filter(pl.col("measure").is_null()), tried)),
        details=list(_limits(tolerances, results.responses.filter(task=task), analysis)),
    )


def _strengths(tolerances: pl.DataFrame, tried: pl.DataFrame) -> Iterator[str]:
    """The damages that cost the tolerated share, and those that never did."""
    share = f"{100 * tolerances['tolerance'][0]:g}%"
    what, does = ("RMSE", "rises") if "rmse" in tried["statistic"] else ("Accuracy", "falls")
    if "unavailable" in tolerances["status"]:
        yield f"{what} is 0 on clean spectra, so no share of it can be lost."
        return
    reached = []
    withstood = []
    for row in tolerances.to_dicts():
        name = row["perturbation"]
        unit = "in alpha" if row["unit"] == "alpha" else row["unit"]
        if row["status"] == "ok":
            reached.append(f"{name} {ranged(row, unit=unit)}")
        elif row["status"] == "below_range":
            reached.append(f"{name} under {number(row['conf_high'])} {unit}, the weakest tried")
        else:
            strongest = tried.filter(perturbation=name)["strength"].sort()[-1]
            withstood.append(f"{name} {number(strongest)} {unit}")
    if reached:
        yield f"{what} {does} by {share} of its clean value at: {'; '.join(reached)}."
    if withstood:
        yield f"It {does} by less than {share} up to the strongest tried: {'; '.join(withstood)}."


def _limits(tolerances: pl.DataFrame, responses: pl.DataFrame, analysis: Evidence) -> Iterator[str]:
    """What the measures show at the tolerances. These are no acceptance limits."""
    limits = tolerances.drop_nulls(["measure", "estimate"]).sort("estimate", "perturbation")
    blind: dict[str, list[str]] = {}
    for measure in (analysis.reference, *analysis.candidates):
        rows = limits.filter(measure=measure)
        # Harms that are 0 in theory differ from it by rounding.
        largest = responses.filter(measure=measure).select(pl.col("estimate").abs().max()).item()
        is_seen = rows["estimate"] > 1e-12 * (largest or 0)
        if not is_seen.all() and measure != TUNED_UNSEEN:
            unseen = rows["perturbation"].filter(~is_seen).sort()
            blind.setdefault(listed(unseen), []).append(measure)
        seen = rows.filter(is_seen).to_dicts()
        if measure == analysis.reference and len(seen) > 1:
            least = seen[0]
            most = seen[-1]
            yield (
                f"That same loss goes with a harm to {measure} of {number(least['estimate'])} "
                f"under {least['perturbation']}, and of {number(most['estimate'])} under "
                f"{most['perturbation']}. These compare a spectrum with its own damaged copy, so "
                "they cannot accept or reject a measured one."
            )
    if blind:
        said = "; ".join(f"{listed(names)} to {damage}" for damage, names in blind.items())
        yield f"Blind to damage that harms the task: {said}."
