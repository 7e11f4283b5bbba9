"""The tables of `fit`: the short one of its answer, and those of its report."""

import polars as pl

from rqstats.core.arrays import Row
from rqstats.schemas.result_tables import Tables
from rqstats.trust.facts import ModelFacts
from rqstats.words.comparison import Scale
from rqstats.words.phrases import Listing, number, percent, ranged

SIMPLE_NAMES = {"pls": "PLS", "whitened_logistic": "PCA + logistic", "cosine": "raw cosine"}
_CLASSES_SHOWN = 12


def short_table(results: Tables, task: Row) -> list[list[str]]:
    """Headings, and a row for each target or class."""
    facts: ModelFacts = results.manifest["model"]
    simple = facts["yardstick"]["name"] if facts["yardstick"] else None
    figures = {
        (row["method"], row["target"], row["statistic"]): row
        for row in results.table("performance").drop_nulls("estimate").to_dicts()
    }
    form = number if task["kind"] == "regression" else percent

    def estimate(*key: str | None) -> str:
        return form(figures[key]["estimate"]) if key in figures else ""

    if task["kind"] == "regression":
        level = f"{100 * results.manifest['settings']['level']:g}% interval"
        table = [["Target", "RMSE", "R²", "RMSE if ok", level]]
        keys = [(target, "rmse") for target in task["target"]]
        for (target, _), half in zip(keys, facts["half_widths"], strict=True):
            r2 = figures.get((None, target, "r2"))
            rmse = ranged(figures[None, target, "rmse"])
            table.append(
                [
                    target,
                    rmse,
                    f"{r2['estimate']:z.3f}" if r2 else "",
                    estimate("ok", target, "rmse"),
                    f"±{number(half)}",
                ]
            )
    else:
        right = facts["ok_right"]
        overall = [facts["ok"], facts["ok"] * (1 - (right or 0))]
        by_class = facts.get("by_class", {}) if task["kind"] == "classification" else {}
        worst = sorted(by_class, key=lambda name: -by_class[name][1])[:_CLASSES_SHOWN]
        keys = [(None, "accuracy"), *((name, "sensitivity") for name in by_class if name in worst)]
        table = [
            [
                "Class" if len(worst) == len(by_class) else "Class (most missed)",
                "Right",
                "Ok",
                "Ok yet wrong",
            ]
        ]
        for name, statistic in keys:
            shares = (f"{share:.0%}" for share in by_class.get(name, overall))
            table.append([name or "all", ranged(figures[None, name, statistic], percent), *shares])
    if simple:
        for row, cell in zip(
            table,
            [f"With {SIMPLE_NAMES[simple]}", *(estimate(simple, *key) for key in keys)],
            strict=True,
        ):
            row.append(cell)
    return table


def fit_listings(results: Tables) -> list[Listing]:
    """The tables of the validation report."""
    facts = results.manifest["model"]
    if facts.get("is_untested"):
        return []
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
