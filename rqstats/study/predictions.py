"""Score the predictions of a model outside rqstats."""

from typing import Any

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import count, some
from rqstats.engine.predicting import Predicted
from rqstats.io.frames import crossed
from rqstats.io.labels import tidied
from rqstats.io.output import unescaped
from rqstats.io.table import UserTable, read_table
from rqstats.perturbations.damage import Damage
from rqstats.schemas.fields import PROTOCOLS
from rqstats.schemas.tables import checked, dtypes
from rqstats.tasks.task import Task

_KEY = list(dtypes("predictions"))

# By protocol: the clean spectra's predictions, which are the same in both, then each condition's.
Predictions = dict[str, list[Predicted]]


def read_predictions(
    source: Any, task: Task, damages: list[Damage], excluded: list[str], reporter: Reporter
) -> Predictions:
    """The predictions of a model outside rqstats, for every pair and condition."""
    table = read_table(source, [*_KEY, *task.targets.columns], "The predictions")
    rows, values = _parse(table, task, damages)
    # Both protocols start from the unperturbed fixed score, which people often give for each.
    spare = (pl.col("alpha") == 0) & (pl.col("protocol") == "adapted")
    if rows.filter(spare).height:
        reporter.say(
            f"{table.source}: not using the adapted rows at alpha 0; the fixed ones count."
        )
    rows = rows.filter(~spare, ~pl.col("spectrum_id").is_in(excluded))
    labels: list[tuple[str, str | None, float]] = [("fixed", None, 0.0)]
    labels += [(protocol, *damage.key) for protocol in task.protocols for damage in damages]
    wanted = crossed(
        labels=pl.DataFrame(
            labels,
            schema=["protocol", "perturbation", "alpha"],
            orient="row",
            infer_schema_length=None,
        ),
        pairs=pair_frame(task),
    )
    _check_rows(table, rows, wanted)
    order = wanted.join(rows, on=_KEY, nulls_equal=True, maintain_order="left")["at"].to_numpy()
    unchosen = [np.full(len(task.roles), empty) for empty in ("predictions", np.nan, False)]
    by_label = order.reshape(len(labels), -1)
    clean, *damaged = (Predicted(values[places], *unchosen) for places in by_label)
    size = len(damages)
    return {
        protocol: [clean, *damaged[number * size :][:size]]
        for number, protocol in enumerate(task.protocols)
    }


def _parse(table: UserTable, task: Task, damages: list[Damage]) -> tuple[pl.DataFrame, Any]:
    """The table's key columns, checked, and its predictions as an array."""
    their_names = table.require([*_KEY, *task.targets.columns])
    targets = [their_names[name] for name in task.targets.columns]
    classes = task.targets.classes
    numbers = table.numbers(
        [their_names["split"], their_names["alpha"], *([] if classes else targets)]
    )
    split = numbers[their_names["split"]]
    alpha = table.alphas(their_names["alpha"], numbers[their_names["alpha"]])
    whole = (split % 1 == 0) & split.is_between(0, 2**31)
    table.flag(~whole, "split is not a split's number", "Take it from the splits table.", split)

    def texts(column: str, known: Any, optional: bool = False) -> pl.Series:
        text = table.texts(column, optional=optional)  # as written by `perturb --format csv`, too
        return text.zip_with(text.is_in(list(known)).fill_null(True), unescaped(text))

    if classes:
        text = tidied(texts(targets[0], classes))
        values = text.replace_strict(classes, default=None, return_dtype=pl.Int64).to_numpy()
        unknown = ~text.is_in(list(classes))
        table.flag(unknown, f"{targets[0]} is no class", f"Use {some(sorted(classes))}.", text)
    else:
        values = np.column_stack([numbers[name].to_numpy() for name in targets])
    rows = pl.DataFrame(
        {
            "spectrum_id": texts(their_names["spectrum_id"], task.spectra.ids),
            "protocol": table.words(their_names["protocol"], {word: word for word in PROTOCOLS}),
            "split": split,
            "perturbation": texts(
                their_names["perturbation"], dict(damage.key for damage in damages), optional=True
            ),
            "alpha": alpha,
            "at": np.arange(len(split)),
        }
    )
    table.refuse()
    rows = rows.with_columns(
        pl.col("split").cast(pl.Int64), pl.when(pl.col("alpha") > 0).then("perturbation")
    )
    return checked("predictions", rows, table.source), values


def _check_rows(table: UserTable, rows: pl.DataFrame, wanted: pl.DataFrame) -> None:
    """Refuse rows that are repeated or not `wanted`, and name the wanted ones that lack."""

    def listed(these: pl.DataFrame) -> str:
        places = (
            (f"row {table.rows[row['at']]}, " if "at" in row else "")
            + "{spectrum_id!r}, {protocol}, split {split}, ".format(**row)
            + (
                "{perturbation}, alpha {alpha:g}".format(**row)
                if row["alpha"]
                else "unperturbed (alpha 0)"
            )
            for row in these.iter_rows(named=True)
        )
        return f"{count(these.height, 'row')}: {some(places, these.height, '; ')}"

    def absent(these: pl.DataFrame, those: pl.DataFrame) -> pl.DataFrame:
        return these.join(those, on=_KEY, how="anti", nulls_equal=True, maintain_order="left")

    for these, problem, fix in (
        (rows.filter(pl.len().over(_KEY) > 1), "duplicate", "Keep one of each."),
        (
            absent(rows, wanted),
            "unknown",
            "Give only each split's test spectra, in the study's protocols and conditions.",
        ),
        (absent(wanted, rows), "missing", "Predict these too."),
    ):
        if these.height:
            table.problems.append(f"{problem} predictions, {listed(these)}. {fix}")
    table.refuse()


def pair_frame(task: Task) -> pl.DataFrame:
    """The split and the spectrum id of each of the task's pairs."""
    ids = pl.Series(task.spectra.ids).gather(task.pairs.row)
    return pl.DataFrame({"split": task.pairs.split, "spectrum_id": ids})
