"""What `fit` says of its model."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.schemas.result_tables import Tables
from rqstats.words import performance as performance_words
from rqstats.words.comparison import Scale, is_sure
from rqstats.words.phrases import (
    TARGETS_NAMED,
    Answer,
    Listing,
    cluster_noun,
    listed,
    number,
    percent,
    ranged,
)

LEGEND = (
    "Covered: the share of reference values inside their intervals. Missed: the share that is ok "
    "and yet wrong, or outside its interval. The measure was learned from these same rows."
)
BLIND = 0.1  # of a condition's rows are missed, beyond the clean share


def fit_answer(results: Tables) -> Answer:
    """How good the model is, what it cannot see, whether more samples help, and the suspects."""
    manifest = results.manifest
    [task] = manifest["study"]["tasks"]
    name = task["name"]
    settings = manifest["settings"]
    rows = results.table("performance")
    standing = manifest["standings"][name]
    setting = performance_words.of_setting(manifest["model"]["setting"])
    where = f" in {settings['to']}, after {settings['remedy']}" if settings["to"] else ""
    sentences = [
        f"On new samples{where}{setting}, {performance_words.in_units(rows)}.",
        *performance_words.against_guessing(rows, standing),
        *performance_words.of_classes(rows, cluster_noun(manifest, name)),
    ]
    if standing["at_chance"]:
        sentences.append("The model is kept, but none of its predictions will be `ok`.")
    else:
        sentences += [_of_statuses(task, manifest), _of_blind_spots(results.table("reliability"))]
    sentences += _of_more_samples(results, task, standing["at_chance"])
    suspects, to_paste = performance_words.of_suspects(
        results.table("suspects"), results.table("clusters").height, task["exclude"]
    )
    title = f"{name}: the model to keep (95% intervals in brackets)"
    details = [
        "Damage that looks like a change of the sample cannot be seen. The shares are from the "
        "trial that the statuses were learned on, and hold for samples like these."
    ]
    return Answer(title, sentences + (suspects or ["No spectrum is suspect."]), to_paste, details)


def _of_statuses(task: Row, manifest: Row) -> str:
    """How many clean spectra are `ok`, and how wide or how often right their answers are."""
    facts = manifest["model"]
    share = f"Of undamaged spectra, {facts['ok']:.0%} are `ok`"
    if "half_widths" not in facts:
        right = facts["ok_right"]
        return share + ("." if right is None else f", and {right:.0%} of those are right.")
    widths = [
        f"±{number(half)} for {target}"
        for target, half in zip(task["target"], facts["half_widths"], strict=True)
    ]
    level = f"{100 * manifest['settings']['level']:g}%"
    wide = (
        " That is wider than the RMSE needs, since some damage looks like a change of the sample; "
        "a normalising step such as snv may help."
    )
    typical = f"A typical {level} interval is {listed(widths[:TARGETS_NAMED])}."
    return f"{share}. {typical}{wide * facts['is_widened']}"


def _of_blind_spots(reliability: pl.DataFrame) -> str:
    """Which damages leave wrong answers `ok`."""
    clean = reliability.filter(pl.col("perturbation").is_null())["missed"][0]
    blind = reliability.filter(pl.col("missed") > clean + BLIND).sort("missed", descending=True)
    if blind.is_empty():
        kinds = reliability["perturbation"].drop_nulls().n_unique()
        return f"It has no blind spot among the {kinds} kinds of damage that were tried."
    said = [
        f"{name} of {listed(map(number, rows['strength'].sort()))} {rows['unit'][0]} "
        f"({'up to ' * (rows.height > 1)}{rows['missed'][0]:.0%})"
        for (name,), rows in blind.group_by("perturbation", maintain_order=True)
    ]
    return f"It cannot see {listed(said)}: that share is `ok` and yet wrong."


def _of_more_samples(results: Tables, task: Row, at_chance: bool) -> Iterator[str]:
    """Whether more samples would help, by the learning curve's last two points."""
    gain = results.manifest["model"]["gain_from_half"]
    if gain is None:
        yield "Whether more samples would help is not known, since half of them are too few to fit."
        return
    half, every = results.table("learning_curve").tail(2).to_dicts()
    scale = Scale.of(task, half["error"], every["error"])
    change = (
        f"going from {half['groups']:,} to {every['groups']:,} of them took the {scale.name} from "
        f"{scale.plain(half['error'])}{scale.unit} to {scale.plain(every['error'])}{scale.unit}"
    )
    if is_sure(gain):
        yield f"More samples would {'perhaps ' * at_chance}help: {change}."
    elif gain["estimate"] > 0 and not at_chance:
        yield f"More samples may help, though that is not proven: {change}."
    else:
        yield f"More samples are not shown to help: {change}."


def fit_listings(results: Tables) -> list[Listing]:
    """The tables of the validation report."""
    facts = results.manifest["model"]
    splits = [
        [str(place), *(f"{size:,}" for size in sizes)]
        for place, sizes in enumerate(facts["splits"])
    ]
    for row, setting in zip(splits, results.table("fits")["setting"], strict=True):
        row.append(setting)
    headings = ["Split", "Train", "Validation", "Test", "Chosen setting"]
    return [
        figure_listing(results, facts["repeatability"]),
        Listing(
            f"The splits, in spectra. The final setting is {facts['setting']}", headings, splits
        ),
        _reliability_listing(results),
    ]


def figure_listing(results: Tables, repeatability: list[float] | None = None) -> Listing:
    """Each target's or class's figures on the test spectra."""
    figures = {
        (row["target"], row["statistic"]): row for row in results.table("performance").to_dicts()
    }
    tested = results.table("test_predictions")

    def shown(target: str | None, statistic: str, share: bool = False) -> str:
        row = figures.get((target, statistic), {"estimate": None})
        return "" if row["estimate"] is None else ranged(row, percent if share else number)

    if tested["observed"].has_nulls():
        rows = [["all", f"{tested.height:,}", shown(None, "accuracy", True), ""]] + [
            [name, f"{size:,}", shown(name, "sensitivity", True), shown(name, "specificity", True)]
            for name, size in tested["observed_class"].value_counts().sort("observed_class").rows()
            if (name, "sensitivity") in figures
        ]
        title = "Classes"
        if repeatability:
            title += f". Of a group's replicates, {repeatability[0]:.0%} get its commonest answer"
        return Listing(title, ["Class", "Tested", "Sensitivity", "Specificity"], rows)
    rows = []
    for place, ((target,), part) in enumerate(tested.group_by("target", maintain_order=True)):
        observed = part["observed"].to_numpy()
        rmse = figures[target, "rmse"]["estimate"]
        rpd = number(observed.std(ddof=1) / rmse) if rmse and len(observed) > 1 else ""
        span = f"{number(observed.min())} to {number(observed.max())}"
        rows.append([target, *(shown(target, name) for name in ("rmse", "bias", "r2")), rpd, span])
        rows[-1] += [number(repeatability[place])] if repeatability else []
    headings = ["Target", "RMSE", "Bias", "R²", "RPD", "Range covered"]
    return Listing("Targets", headings + ["Repeatability (SD)"] * bool(repeatability), rows)


def _reliability_listing(results: Tables) -> Listing:
    """The error and the shares under each damage."""
    table = results.table("reliability")
    [task] = results.manifest["study"]["tasks"]
    scale = Scale.of(task, table["error"][0], table["error"][0])
    shares = [name for name in ("covered", "ok", "missed") if table[name].count()]
    rows = [
        [
            row["perturbation"] or "none",
            f"{number(row['strength'])} {row['unit']}" if row["unit"] else "",
            "a step fails" if row["error"] is None else scale.plain(row["error"]),
            *("" if row[name] is None else f"{row[name]:.0%}" for name in shares),
        ]
        for row in table.to_dicts()
    ]
    headings = ["Damage", "Strength", scale.heading, *map(str.capitalize, shares)]
    return Listing("Under each damage", headings, rows)
