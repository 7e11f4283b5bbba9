"""What `check` says of the instrument."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.errors import count
from rqstats.core.nouns import listed
from rqstats.schemas.result_tables import Tables
from rqstats.words.phrases import Answer, Listing, Words, number

LEGEND = (
    "Change: how far the drift moves the answers, in clean RMSEs, or in fifths of a class's usual "
    "lead. Steady: the drift does not matter. Correct: it can be undone. Stop: it cannot."
)
_MUCH_WEAKER = -30  # per cent
_DAYS_SHOWN = 5
_MEANINGS = {
    "steady": "the instrument is fit for the model",
    "correct": "the instrument has drifted, and that can be undone",
    "stop": "do not use the model",
}
_FOLLOW = "Give this folder to `rqstats predict` with --check"


def failures(results: Tables) -> list[str]:
    """Why a morning's run is to fail."""
    said = []
    if "check" in results.manifest and (today := _today(results))["verdict"] == "stop":
        said.append(f"The check of {today['day']} says stop: {today['reason']}.")
    if (facts := results.manifest.get("standard")) and (why := _objection(facts)):
        said.append(f"The spectrum of {facts['last_day']} is not {facts['material']}: {why}.")
    return said


def _today(results: Tables) -> Row:
    return results.table("checks").row(-1, named=True)


def _objection(facts: Row) -> str | None:
    why: str | None = facts["objections"][facts["last_day"]]
    return why


def check_answers(results: Tables) -> Iterator[Answer]:
    if "check" in results.manifest:
        yield _of_the_model(results)
    if "standard" in results.manifest:
        yield _of_the_standard(results)


def _of_the_model(results: Tables) -> Answer:
    """The last day's verdict, its errors, what moved, and what to do."""
    today = _today(results)
    verdict = today["verdict"]
    title = f"{today['day']}: {verdict}; {_MEANINGS[verdict]}"
    if verdict == "stop":
        return Answer(title, list(_after_stop(results, today)))
    sentences = [_of_the_drift(today, results.manifest["check"]["usual"])]
    if today["is_reference"]:
        sentences.append(
            "This day is part of the reference, so it says little. Add today's check spectra."
        )
    if results.check_errors is None:
        sentences.append(
            f"That changes a class's lead over the next by {today['change'] / 5:.0%} of its usual "
            "size. No accuracy can be foretold from it."
        )
    if verdict == "steady":
        sentences.append(f"{_FOLLOW}; it will change no spectrum.")
    else:
        sentences.append(f"{_FOLLOW}, which undoes the drift. Without that, the answers are off.")
        if today["gain"] < _MUCH_WEAKER:
            sentences.append(
                "Undoing so much weaker a signal amplifies the noise, so many spectra may still "
                "not be `ok`. Look at the laser's power and the focus."
            )
    return Answer(title, sentences, table=_error_table(results, today))


def _of_the_drift(today: Row, usual: Row) -> str:
    def said(name: str, unit: str, less: str, more: str, digits: int = 1) -> str:
        return f"{abs(today[name]):.{digits}f}{unit} {less if today[name] < 0 else more}"

    low, high = (today["shift"] + end * today["stretch"] for end in (-1, 1))
    ends = f" ({low:+z.1f} at the low end, {high:+z.1f} at the high)" * (abs(high - low) >= 0.5)
    # Noise alone looks like some blur, since blurring a noisy spectrum improves the fit.
    blur = "no more blur than is usual"
    if abs(width := today["broadening"]) > max(usual["broadening"], 0.05):
        blur = f"a {'sharpening' if width < 0 else 'blur'} of {abs(width):.1f} cm-1 FWHM"
    return (
        f"Against the reference, the bands lie {said('shift', ' cm-1', 'lower', 'higher')}{ends}, "
        f"with {blur}. The signal is "
        f"{said('gain', '%', 'weaker', 'stronger', 0)}, and tilted by {today['tilt']:+z.0f}%."
    )


def _error_table(results: Tables, today: Row) -> list[list[str]]:
    if results.check_errors is None:
        return []
    columns = {"clean_rmse": "RMSE when fitted", "expected_rmse": "Today", "bias": "Its bias"}
    if today["verdict"] == "correct":
        columns["corrected_rmse"] = "Today, corrected"
    rows = results.check_errors.filter(day=today["day"])["target", *columns].rows()
    return [["Target", *columns.values()], *([name, *map(number, rest)] for name, *rest in rows)]


def _after_stop(results: Tables, today: Row) -> Iterator[str]:
    yield f"{today['reason'].capitalize()}, so no error can be foretold."
    if today["reason"].startswith("the"):  # the drift itself was found
        yield _of_the_drift(today, results.manifest["check"]["usual"])
    yield (
        "Is it the right sample, unspoilt and in focus, with the laser on? Measure it again. If "
        "that says stop too, have the instrument serviced; or measure the model's `standards` "
        "again, and move the model with `rqstats transfer`."
    )
    yield "With this check, `rqstats predict` calls no spectrum of this day `ok`."


def _of_the_standard(results: Tables) -> Answer:
    """The last day's bands."""
    facts = results.manifest["standard"]
    day = facts["last_day"]
    material = facts["material"]
    if why := _objection(facts):
        advice = "Check the sample, its focus, and the axis's unit. An axis that is off by over"
        return Answer(
            f"{day}: this is not {material}",
            [f"{why.capitalize()}.", f"{advice} 10 cm-1 looks the same."],
        )
    bands = results.table("bands").filter(day=day)
    errors = bands["error"].drop_nulls().to_numpy()
    rows = [
        [f"{band:g}", *([f"{at:.1f}", f"{error:+z.1f}", f"{width:.1f}"] if at else ["-"] * 3)]
        for band, at, error, width in bands.drop("day").rows()
    ]
    sentences = [
        f"Of {count(bands.height, 'listed band')} in range, it shows {len(errors)}. The mean error "
        f"is {errors.mean():+z.1f} cm-1, and the largest {max(errors, key=abs):+z.1f}.",
        "This claims no compliance with any standard. To see what a drift does to your answers, "
        "give --model.",
    ]
    table = [["Band", "Found at", "Error", "Width"], *rows]
    return Answer(f"{day}: {material}, in cm-1", sentences, table=table)


def check_listings(results: Tables) -> Iterator[Listing]:
    """The days, the latest first."""
    if results.checks is not None:
        rows = [
            [
                row["day"] + " (reference)" * row["is_reference"],
                *(f"{row[name]:+z.1f}" for name in ("shift", "broadening", "gain", "tilt")),
                "-" if row["change"] is None else f"{row['change']:.2f}",
                row["verdict"],
            ]
            for row in results.checks.reverse().to_dicts()
        ]
        headings = ["Day", "Shift, cm-1", "Blur, cm-1", "Gain, %", "Tilt, %", "Change", "Verdict"]
        yield Listing("The latest days", headings, rows, LEGEND, _DAYS_SHOWN)
    facts = results.manifest.get("standard")
    if facts and len(facts["objections"]) > 1:
        figures = pl.col("error").count().alias("found"), pl.mean("error"), pl.median("width")
        days = results.table("bands").group_by("day", maintain_order=True).agg(figures).reverse()
        rows = [
            [day, str(found), "-", "-", "no"]
            if facts["objections"][day]
            else [day, str(found), f"{error:+z.1f}", f"{width:.1f}", "yes"]
            for day, found, error, width in days.rows()
        ]
        headings = ["Day", "Bands", "Mean error", "Median width", f"Is {facts['material']}"]
        key = "Errors and widths are in cm-1."
        yield Listing("The standard's latest days", headings, rows, key, _DAYS_SHOWN)


def paragraph(results: Tables) -> Iterator[str]:
    manifest = results.manifest
    yield f"The instrument was checked with rqstats {manifest['versions']['rqstats']}."
    if facts := manifest.get("check"):
        days = results.table("checks").filter("is_reference")["day"].to_list()
        yield (
            f"Each day's check spectrum was fitted as the mean of {listed(days)} under a shift, a "
            "stretch, a blur, a smooth change of response and a cubic background. That drift was "
            f"applied to spectra of the model {facts['task']} (SHA-256 {facts['model'][:12]}…)."
        )
    if facts := manifest.get("standard"):
        yield f"The bands of {facts['material']} were placed by their centroids above half height."


WORDS = Words(check_answers, check_listings, LEGEND, paragraph)
