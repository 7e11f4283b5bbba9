"""The command `predict`: a kept model's answers for some files."""

from datetime import datetime
from pathlib import Path

import polars as pl

from rqstats.commands.model import Model, load_model
from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Row
from rqstats.core.console import Reporter
from rqstats.core.errors import within
from rqstats.core.options import PredictOptions, takes
from rqstats.io.files import path_text
from rqstats.perturbations.conditions import CLEAN
from rqstats.readers.given import given_spectra
from rqstats.readers.importing import Paths, path_list
from rqstats.results.folder import MODEL_FILES, new_manifest, read_manifest
from rqstats.study.labels import Labels
from rqstats.tables.performance import clusters, performance, prediction_parts
from rqstats.trust.external import external_validation
from rqstats.trust.positions import position_labels
from rqstats.words.predict import WORDS


@takes(PredictOptions)
def predict(spectra: Paths, options: PredictOptions) -> Results:
    """The command: the model's answers for some files, and a validation if those have targets."""
    reporter = Reporter(options.quiet)
    model = Path(options.model)
    loaded = load_model(model)
    fitted = loaded._manifest
    task = loaded._task
    following = loaded._following(options.check)
    answers = loaded._answers(reporter, following)
    given = given_spectra(spectra, reporter, options, use=answers.add_table)
    labels = given.table
    table = answers.table(labels)
    with within("--map"):
        positions = position_labels(table, options.map, loaded._kept.targets)
    tables: dict[str, pl.DataFrame] = {
        "new_predictions": table,
        "example_spectra": answers.drawn(task["name"], labels["spectrum_id"]),
    }
    if answers.matches:
        tables["matches"] = answers.matches.table(labels["spectrum_id"])
    facts = None
    with within(options.labels or given.name):
        external = external_validation(
            task, loaded._kept, Labels(labels), table, answers.fitted_on, reporter
        )
    if external:
        key = {"protocol": "fixed"} | CLEAN.columns
        sets = [(tested.task, [(key, tested.predicted)]) for tested in external.by_target]
        tables["performance"] = pl.concat(performance(*each) for each in sets)
        tables["test_predictions"] = pl.concat(
            part for each in sets for part in prediction_parts(*each)
        )
        tables["clusters"] = pl.concat(clusters(task) for task, _ in sets).unique(
            maintain_order=True
        )
        task = external.described
        facts = external.facts
    manifest = new_manifest(
        command="predict",
        settings=options.settings(),
        level=fitted["settings"]["level"],
        study={"tasks": [task]},
        inputs={name: fitted["files"][name] for name in MODEL_FILES} | given.digests,
        record=_record(options, loaded),
        positions=positions,
        followed=following and following.followed,
        validation=facts,
        at_chance=[],
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, [model, *given.paths, *path_list(options.check or ())])


def _record(options: PredictOptions, model: Model) -> Row:
    """Where the answers came from, beside the manifest's `inputs` and `versions`."""
    record = {"model": path_text(str(options.model)), "model_digest": model._digest}
    if options.check:
        digest = read_manifest(Path(options.check))["digest"]
        record |= {"check": path_text(str(options.check)), "check_digest": digest}
    return record | {"time": datetime.now().astimezone().isoformat(timespec="seconds")}


# Nothing is checked beforehand, since an earlier job of a batch may yet make the model.
COMMAND = Command(
    PredictOptions, lambda *_: None, predict, WORDS, "predict", ("performance", "reliability")
)
