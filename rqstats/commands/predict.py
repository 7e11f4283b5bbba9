"""The command `predict`: a kept model's answers for some files."""

from pathlib import Path

import polars as pl

from rqstats.commands.model import load_model
from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import some, within
from rqstats.core.options import PredictOptions, takes
from rqstats.perturbations.conditions import CLEAN
from rqstats.readers.importing import Paths, import_spectra, path_list
from rqstats.results.folder import MODEL_FILES, new_manifest
from rqstats.study.labels import Labels
from rqstats.tables.performance import clusters, performance, prediction_parts
from rqstats.trust.external import external_validation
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
    labels = import_spectra(spectra, reporter, options, use=answers.add_table)
    table = answers.table(labels)
    tables: dict[str, pl.DataFrame] = {
        "new_predictions": table,
        "example_spectra": answers.drawn(task["name"], labels["spectrum_id"]),
    }
    facts = None
    with within(options.labels or some(path_list(spectra))):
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
        inputs={name: fitted["files"][name] for name in MODEL_FILES},
        followed=following and following.followed,
        validation=facts,
        at_chance=[],
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, [model, *path_list(spectra), *path_list(options.check or ())])


# Nothing is checked beforehand, since an earlier job of a batch may yet make the model.
COMMAND = Command(
    PredictOptions, lambda *_: None, predict, WORDS, "predict", ("performance", "reliability")
)
