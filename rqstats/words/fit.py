"""What `fit` says of its model."""

import json
from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.nouns import cluster_noun, listed, plural_of
from rqstats.schemas.result_tables import Tables
from rqstats.trust.facts import ModelFacts
from rqstats.words import paragraphs
from rqstats.words import performance as performance_words
from rqstats.words.comparison import Scale, is_sure
from rqstats.words.phrases import TARGETS_NAMED, Answer, Listing, Words, number, percent, ranged

LEGEND = (
    "Covered: the share of reference values inside their intervals. Missed: the share that is ok "
    "and yet wrong, or outside its interval. Each row is judged by the other folds' limits."
)
BLIND = 0.1  # of a condition's rows are missed, beyond the clean share
_FEW_CLUSTERS = 20
_MATTERS = 0.05  # of the error
_PASTED = 10


def fit_answer(results: Tables) -> Answer:
    """How good the model is, what it cannot see, whether more samples help, and the suspects."""
    manifest = results.manifest
    [task] = manifest["study"]["tasks"]
    name = task["name"]
    settings = manifest["settings"]
    facts: ModelFacts = manifest["model"]
    rows = results.table("performance").filter(pl.col("method").is_null())
    standing = manifest["standings"][name]
    noun = cluster_noun(manifest, name)
    setting = performance_words.of_setting(facts["setting"])
    where = f" in {settings['to']}, after {settings['remedy']}" if settings["to"] else ""
    where += f" with {facts['standards']} standards," if facts["standards"] else ""
    sentences = [
        f"On new samples{where}{setting}, {performance_words.in_units(rows)}.".replace(",,", ","),
        *performance_words.against_guessing(rows, standing),
        *performance_words.of_classes(rows, noun),
    ]
    if standing["at_chance"]:
        sentences.append("The model is kept, but none of its predictions will be `ok`.")
    else:
        sentences += [_of_statuses(task, manifest), *_of_ok_spectra(results, facts)]
        sentences += [*_of_few_clusters(results, task, noun), *_of_strangers(results, facts)]
        sentences.append(_of_blind_spots(results.table("reliability")))
    sentences += _of_more_samples(results, task, standing["at_chance"])
    suspects = performance_words.of_suspects(
        results.table("suspects"), results.table("clusters").height
    )
    sentences += list(suspects) or ["No spectrum is suspect."]
    to_paste = ""
    if faulty := facts["faulty"]:
        sentences.append(
            f"In {len(faulty):,} of them the spectrum itself shows damage, such as a spike. Only "
            "those may be left out, by this line in the [[task]]:"
        )
        to_paste = (
            f"exclude = {json.dumps([*task['exclude'], *faulty[:_PASTED]], ensure_ascii=False)}"
        )
    title = f"{name}: the model to keep (95% intervals in brackets)"
    details = [
        "Damage that looks like a change of the sample cannot be seen. The shares hold for samples "
        "like these."
    ]
    return Answer(title, sentences, to_paste, details)


def _of_ok_spectra(results: Tables, facts: ModelFacts) -> Iterator[str]:
    """The RMSE among the spectra that would be `ok`, or each class's share that is missed."""
    rows = results.table("performance").filter(method="ok", statistic="rmse").to_dicts()
    if rows and facts["ok"] < 1:
        yield f"Among those, the RMSE is {listed(map(ranged, rows[:TARGETS_NAMED]))}."
    missed = sorted(facts.get("by_class", {}).items(), key=lambda entry: -entry[1][1])
    if said := [f"{shares[1]:.0%} of {name}" for name, shares in missed if shares[1]]:
        rest = ", and no more of any other class" * (len(said) > TARGETS_NAMED)
        yield f"Called `ok` and yet wrong: {listed(said[:TARGETS_NAMED])}{rest}."


def _of_few_clusters(results: Tables, task: Row, noun: str) -> Iterator[str]:
    tested = results.table("clusters")["cluster"].n_unique()
    if task["kind"] == "regression" and tested < _FEW_CLUSTERS:
        yield (
            f"The intervals rest on only {tested} {noun}. They hold on average over such fits, but "
            "one fit's can be far too narrow: check them on samples of known value."
        )


def _of_strangers(results: Tables, facts: ModelFacts) -> Iterator[str]:
    """How often a class that the model lacks, or a blank, is `ok`."""
    if facts["blanks_ok"] is None:
        return
    rows = results.table("unknowns").sort("ok", descending=True, maintain_order=True)
    if rows.is_empty():
        yield "How often an unknown class would be `ok` cannot be measured with so few classes."
    else:
        share = rows.select(pl.col("ok").dot("spectra") / pl.sum("spectra")).item()
        worst = f" ({rows['ok'][0]:.0%} for {rows['class'][0]})" * (rows.height > 1 and share > 0)
        yield f"When a class was left out of the fit, {share:.0%} of its spectra were `ok`{worst}."
    if rows.is_empty() or rows["ok"][0] > 0.05:
        yield "A substance that looks like a known class cannot be refused, and gets its name."
    if facts["blanks_ok"] > 0.05:
        yield (
            f"Of imitated blanks, {facts['blanks_ok']:.0%} are `ok`, as when some fitted "
            "spectra show little but noise. Add real blanks as a class of their own."
        )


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
        f"{name} of {listed(map(number, rows['strength'].sort()))} {rows['unit'][0]}, under which "
        f"{'up to ' * (rows.height > 1)}{rows['missed'][0]:.0%} of answers are `ok` and yet wrong"
        for (name,), rows in blind.group_by("perturbation", maintain_order=True)
    ]
    return f"It cannot see {'; or '.join(said)}."


def _of_more_samples(results: Tables, task: Row, at_chance: bool) -> Iterator[str]:
    """Whether more samples would help, by the learning curve's last two points."""
    gain = results.manifest["model"]["gain_from_half"]
    if gain is None:
        yield "Whether more samples would help is not known, since half of them are too few to fit."
        return
    half, every = results.table("learning_curve").tail(2).to_dicts()
    scale = Scale.of(task, half["error"], every["error"])
    groups = results.manifest["model"]["groups"]
    samples = (f"{groups:,} " if groups else "") + plural_of(task.get("group") or task["cluster"])
    change = (
        f"with {half['groups'] / every['groups']:.0%} of your {samples} "
        f"the {scale.name} would be {scale.plain(half['error'])}{scale.unit}, against "
        f"{scale.plain(every['error'])}{scale.unit} with all"
    )
    matters = gain["estimate"] > 0 and gain["estimate"] >= _MATTERS * half["error"]
    if matters and is_sure(gain):
        yield f"More samples would {'perhaps ' * at_chance}help: {change}."
    elif matters and not at_chance:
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
        (row["target"], row["statistic"]): row
        for row in results.table("performance").filter(pl.col("method").is_null()).to_dicts()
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
        headings = ["Class", "Tested", "Sensitivity", "Specificity"]
        if by_class := results.manifest.get("model", {}).get("by_class"):
            headings += ["Ok", "Missed"]
            for row in rows:
                row += [f"{share:.0%}" for share in by_class.get(row[0], ())] or ["", ""]
        return Listing(title, headings, rows)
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


WORDS = Words(lambda results: [fit_answer(results)], fit_listings, LEGEND, paragraphs.of_fit)
