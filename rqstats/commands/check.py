"""`rqstats.check`: is the instrument still fit for a model, and where are a standard's bands?"""

from pathlib import Path
from typing import Any

import polars as pl

from rqstats.commands.model import Model, load_model
from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.options import CheckOptions, takes
from rqstats.core.spectrum import Spectrum
from rqstats.instrument.bands import bands_of, material_named, why_not
from rqstats.instrument.days import Days
from rqstats.instrument.drift import Axis
from rqstats.instrument.verdicts import Checks
from rqstats.perturbations.conditions import CLEAN
from rqstats.readers.given import given_spectra
from rqstats.results.folder import new_manifest
from rqstats.schemas.tables import from_rows
from rqstats.tables.example_spectra import example_rows
from rqstats.words.check import WORDS, failures

Part = tuple[dict[str, pl.DataFrame], dict[str, Spectrum], Row]  # tables, curves to draw, facts


@takes(CheckOptions)
def check(spectra: Any, options: CheckOptions) -> Results:
    """Compare each day's check spectra with those of the calibration, or with a standard's bands.

    Parameters
    ----------
    spectra : a spectra table, or paths as for `read_spectra`. The label `day` names the occasions.
    """
    reporter = Reporter(options.quiet)
    material = material_named(options.standard) if options.standard else None
    model = options.model
    if not (model is None or isinstance(model, Model)):
        model = load_model(model)
    if model and not len(model._kept.anchors):
        raise InputError(
            "An earlier rqstats fitted this model, so it holds no spectra to try a drift on. "
            "Fit it again."
        )
    given = given_spectra(spectra, reporter, options)
    parts: dict[str, Part] = {}
    with within(given.name):
        days = Days.of(given.table)
        if model:
            parts["check"] = _against_reference(days, model, options, reporter)
        if material:
            parts["standard"] = _against_standard(days, material)
    tables = {name: table for part in parts.values() for name, table in part[0].items()}
    tables["example_spectra"] = pl.concat(
        example_rows("check", curve, CLEAN.columns | {"method": what, "setup": None})
        for part in parts.values()
        for what, curve in part[1].items()
    )
    manifest = new_manifest(
        command="check",
        settings=options.settings(),
        inputs=given.digests,
        **{name: part[2] for name, part in parts.items()},
        warnings=reporter.warnings,
    )
    folders = [Path(options.model)] if isinstance(options.model, str | Path) else []
    return Results(tables, manifest, given.paths + folders)


def _against_reference(days: Days, model: Model, options: CheckOptions, reporter: Reporter) -> Part:
    kept = model._kept
    reference_days = days.matching(options.reference or ())
    spectra = days.on_grid_of(kept)
    checks = Checks.of(kept, spectra, reference_days, reporter)
    rows = (row | {"spectra": len(days.rows[row["day"]])} for row in checks.rows())
    tables = {"checks": from_rows("checks", rows)}
    if not kept.classes:
        tables["check_errors"] = from_rows("check_errors", checks.error_rows(kept))
    *_, last = spectra
    grid = kept.model.grid
    undone = checks.harms[last].drift.undone(spectra[last], Axis(grid))
    curves = {"reference": checks.reference, "today": spectra[last], "undone": undone}
    facts = {
        "model": model._digest,
        "task": model._task["name"],
        "is_like_samples": checks.is_like_samples,
        "usual": checks.usual,
        "last_day": last,
        "days": checks.facts(),
    }
    return tables, {what: Spectrum(last, grid, x) for what, x in curves.items()}, facts


def _against_standard(days: Days, material: str) -> Part:
    rows: list[Row] = []
    objections = {}
    for day in days.rows:
        spectrum = days.as_measured(day)
        bands = bands_of(spectrum, material)
        rows += ({"day": day} | band._asdict() for band in bands)
        objections[day] = why_not(material, spectrum, bands)
    facts = {"material": material, "last_day": day, "objections": objections}
    return {"bands": from_rows("bands", rows)}, {"standard": spectrum}, facts


# Nothing is checked beforehand, since an earlier job of a batch may yet make the model.
COMMAND = Command(CheckOptions, lambda *_: None, check, WORDS, "check", (), failures=failures)
