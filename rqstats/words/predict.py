"""What `predict` says of new spectra."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.errors import count, quoted, some
from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.core.nouns import listed
from rqstats.schemas.result_tables import Tables
from rqstats.words import paragraphs
from rqstats.words import performance as performance_words
from rqstats.words.fit_tables import figure_listing
from rqstats.words.phrases import Answer, Listing, Words, decimals_for, number

LEGEND = (
    "Trust only what is ok. Outside: beyond the range that was fitted on. Uncertain: a large error "
    "is likely. Unfamiliar: unlike anything that the model tolerates. Invalid: no prediction."
)
_BY_VERDICT = {
    "steady": "The check of {days} says steady, which leaves {spectra} as measured.",
    "correct": "The drift of {days} was undone in {spectra}, and intervals allow for what is left.",
    "stop": "The check of {days} says stop, so nothing of its {spectra} is `ok`.",
    None: "There is no check of {days}, so nothing of its {spectra} is `ok`. Run `rqstats check`.",
}
_FEWEST_SAMPLES = 5
_MOST_LISTED = 2_000
_SHOWN = 10


def predict_answers(results: Tables) -> list[Answer]:
    """The counts, and the validation if the spectra carry targets."""
    manifest = results.manifest
    [task] = manifest["study"]["tasks"]
    statuses = _spectra(results)["status"].to_list()
    counts = [
        f"{statuses.count(name):,} {name}"
        for name in SPECTRUM_STATUSES
        if name in statuses or name == "ok"
    ]
    said = f"Of {count(len(statuses), 'spectrum', 'spectra')}: {listed(counts)}."
    sentences = [said, *_of_the_check(manifest)]
    is_many = bool(manifest.get("positions")) or len(statuses) > _SHOWN
    if manifest.get("positions"):
        sentences.append(f"They lie along {listed(manifest['positions'])}; the report draws them.")
    summary = _summary(results.table("new_predictions")) if is_many else []
    answers = [Answer(f"{task['name']}: predictions", sentences, table=summary)]
    if facts := manifest["validation"]:
        title = f"{task['name']}: against the known values (95% intervals in brackets)"
        answers.append(Answer(title, list(_validation(results, task, facts))))
    return answers


def _summary(table: pl.DataFrame) -> list[list[str]]:
    """The range of each target, or the count of each class, among the `ok` spectra."""
    ok = table.filter(status="ok")
    if table["predicted"].count():
        value = pl.col("predicted")
        figures = value.min().alias("low"), value.median(), value.max().alias("high")
        rows = ok.group_by("target", maintain_order=True).agg(figures).rows()
        said = [[target, *map(number, rest)] for target, *rest in rows]
        return [["Of the ok spectra", "Lowest", "Median", "Highest"], *said] if said else []
    counts = (
        ok["predicted_class"]
        .value_counts()
        .sort("count", "predicted_class", descending=[True, False])
        .rows()
    )
    others = sum(size for _, size in counts[_SHOWN:])
    counts = [*counts[:_SHOWN], ("other classes", others), ("unknown", table.height - ok.height)]
    said = [[name, f"{size:,}", f"{size / table.height:.0%}"] for name, size in counts if size]
    return [["Class", "Spectra", "Share"], *said]


def _of_the_check(manifest: Row) -> Iterator[str]:
    """What the check that was followed did to the spectra."""
    followed = manifest.get("followed") or []
    for verdict, done in _BY_VERDICT.items():
        if days := [each for each in followed if each["verdict"] == verdict]:
            spectra = count(sum(each["spectra"] for each in days), "spectrum", "spectra")
            yield done.format(days=some(each["day"] or "no day" for each in days), spectra=spectra)


def _validation(results: Tables, task: Row, facts: Row) -> Iterator[str]:
    """How good the predictions are, and how often their intervals and statuses hold."""
    spectra = count(task["spectra"], "predicted spectrum", "predicted spectra")
    rows = results.table("performance")
    samples = results.table("clusters")["cluster"].n_unique()
    if samples < _FEWEST_SAMPLES:
        yield (
            f"Too few to validate the model: {count(samples, 'sample')} cannot show its error, "
            "so no interval is given. Measure more of known value."
        )
        rows = rows.with_columns(conf_low=None)
    yield f"On the {spectra}, of any status, {performance_words.in_units(rows)}."
    if "ok_rmse" in facts:
        yield f"On the `ok` ones alone, it is {listed(map(number, facts['ok_rmse']))}."
    held = facts["ok_hold"]
    if "covered" in facts:
        level = f"{100 * results.manifest['level']:g}%"
        among = "" if held is None else f", and for {held:.0%} among the `ok` spectra"
        yield f"The {level} intervals hold for {facts['covered']:.0%} of the values{among}."
    elif held is not None:
        yield f"Of the `ok` spectra, {held:.0%} are right."
    if facts.get("unseen"):
        yield f"The model has never seen {quoted(facts['unseen'])}; those spectra count as wrong."
    if not facts["has_clusters"]:
        yield (
            "Each spectrum counts as its own sample, since they lack the task's `cluster` column. "
            "If some are replicates, the brackets are too narrow."
        )


def _spectra(results: Tables) -> pl.DataFrame:
    """The first row of each spectrum."""
    table = results.table("new_predictions")
    return table.filter(pl.col("target") == table["target"][0])


def predict_listings(results: Tables) -> list[Listing]:
    """The predictions, and the reasons for those that are not `ok`."""
    table = results.table("new_predictions")
    spectra = _spectra(results)
    targets = table["target"].unique(maintain_order=True).to_list()
    cells = list(map(_cell, table.head(_MOST_LISTED * len(targets)).to_dicts()))
    rows = [
        [spectrum_id, *cells[place * len(targets) : (place + 1) * len(targets)], status]
        for place, (spectrum_id, status) in enumerate(
            spectra["spectrum_id", "status"].head(_MOST_LISTED).rows()
        )
    ]
    title = f"Predictions, with {100 * results.manifest['level']:g}% intervals"
    if table["predicted_class"].count():
        title = "Predictions" + ", with the chance of being right" * bool(
            table["confidence"].count()
        )
    key = "" if results.manifest.get("positions") else LEGEND  # a map's rows are for the report
    listings = [Listing(title, ["Spectrum", *targets, "Status"], rows, key, _SHOWN, spectra.height)]
    if results.matches is not None and results.matches.height:
        listings.append(_hit_list(results.matches, key))
    flagged = spectra.filter(pl.col("status") != "ok")["spectrum_id", "status", "reason"]
    if flagged.height:
        rows = list(map(list, flagged.head(_MOST_LISTED).rows()))
        headings = ["Spectrum", "Status", "Reason"]
        listings.append(
            Listing("Not ok", headings, rows, LEGEND, 2 * _SHOWN if key else 3, flagged.height)
        )
    return listings + ([figure_listing(results)] if results.manifest["validation"] else [])


def _hit_list(matches: pl.DataFrame, key: str) -> Listing:
    ranks = matches["rank"].n_unique()
    rows = [
        [name if rank == 1 else "", str(rank), found, _shortened(entry or ""), f"{similarity:.3f}"]
        for name, rank, found, entry, similarity in matches.head(_MOST_LISTED).rows()
    ]
    headings = ["Spectrum", "Rank", "Nearest classes", "Library spectrum", "Similarity"]
    return Listing("Hit lists", headings, rows, key, 3 * ranks, matches.height)


def _shortened(name: str) -> str:
    """A long id by its end; the table has it whole."""
    return name if len(name) <= 30 else f"...{name[-27:]}"


def _cell(row: Row) -> str:
    """A prediction for a table, with its half interval or its confidence."""
    if row["status"] == "invalid":
        return ""
    if row["predicted"] is None:
        name = str(row["predicted_class"])
        if row["status"] != "ok":
            return f"unknown (nearest: {name})"
        return name if row["confidence"] is None else f"{name} ({min(row['confidence'], 0.99):.0%})"
    half = row["conf_high"] - row["predicted"]
    decimals = min(max(0, decimals_for(half) - 1), 12)
    return f"{row['predicted']:z.{decimals}f} ±{half:.{decimals}f}"


WORDS = Words(predict_answers, predict_listings, LEGEND, paragraphs.of_predict)
