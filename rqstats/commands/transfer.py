"""`rqstats.transfer`: try a model in other setups, and rank what would make it work there."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Arrays, Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError
from rqstats.core.names import RemedyRow, method_name
from rqstats.core.options import StudyOptions, takes
from rqstats.core.spectrum import Spectrum
from rqstats.engine.engine import Engine, start_engine
from rqstats.engine.predicting import Evaluation
from rqstats.perturbations.conditions import CLEAN
from rqstats.results.folder import new_manifest
from rqstats.schemas.result_tables import Parts
from rqstats.schemas.tables import from_rows
from rqstats.setups.advice import MoveScores
from rqstats.setups.moves import Move, can_be_fitted, check_transfer
from rqstats.setups.remedies import REMEDIES, Remedy
from rqstats.setups.standards import ordered_standards, standard_rows
from rqstats.study.prepare import Study, StudySource
from rqstats.tables.example_spectra import example_rows
from rqstats.tables.families import Families
from rqstats.tables.health import warn_of_clusters
from rqstats.tables.performance import clusters, performance, prediction_parts
from rqstats.words.transfer import WORDS


@takes(StudyOptions)
def transfer(study: StudySource, options: StudyOptions) -> Results:
    """Test a model on other instruments, sites or days, and rank the remedies.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys. Its tasks name a `setup`.
    """
    reporter = Reporter(options.quiet)
    moves = check_transfer(study, options, reporter)
    families = Families(options)
    by_move = []
    rows = []
    facts = []
    standards: list[Row] = []
    examples: list[pl.DataFrame] = []
    with start_engine(options, reporter) as engine:
        for move in moves.testable:
            scores, looked = _try_move(engine, moves.study, move)
            rows += list(scores.rows(families))
            families.flip(engine.workers)
            by_move.append(scores)
            standards += standard_rows(move.task, looked["order"], move.setup)
            examples += _example_spectra(scores, looked)
            facts.append(scores.facts() | {"mapping": _mapping(scores).name})
    families.adjust(reporter)
    tables: dict[str, pl.DataFrame | Parts] = {
        "transfers": from_rows("transfers", rows),
        "standards": from_rows("standards", standards),
        "performance": pl.concat(performance(scores.task, scores.labelled()) for scores in by_move),
        "test_predictions": lambda: chain(
            *(prediction_parts(each.task, each.labelled()) for each in by_move)
        ),
        "clusters": pl.concat(clusters(scores.task, scores.move.setup) for scores in by_move),
        "example_spectra": pl.concat([from_rows("example_spectra", []), *examples], how="diagonal"),
    }
    manifest = new_manifest(
        command="transfer",
        settings=options.settings(),
        study=moves.study.settings() | {"file": moves.study.source},
        inputs=moves.study.files.digests,
        transfers=facts,
        untestable=moves.untestable,
        at_chance=[],
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, moves.study.files.paths)


def _try_move(engine: Engine, study: Study, move: Move) -> tuple[MoveScores, Arrays]:
    """The model at home, each remedy in the new setup, and a model that is built there."""
    name = f"{move.task.name}, {move.setup}"
    warn_of_clusters(move.task.name, len(move.task.tested_clusters), engine.reporter, move.setup)
    home, training = move.part(study, new=False)
    at_home = engine.prediction(home, Evaluation(training, CLEAN)).test
    evaluations: dict[RemedyRow, Evaluation] = {
        (remedy.name, remedy.standards): Evaluation(
            candidate, CLEAN, is_checked=True, may_fail=candidate != training
        )
        for remedy, candidate in move.candidates(study, training).items()
    }
    by_evaluation = engine.predictions(move.task, list(evaluations.values()), shared=[training])
    for key, evaluation in evaluations.items():
        for reason in by_evaluation[evaluation].failure:
            engine.reporter.warn(f"Task {name!r}: {method_name(key)} is unavailable. {reason}")
    candidates = {key: by_evaluation[evaluation] for key, evaluation in evaluations.items()}
    scores = MoveScores(move, candidates, _own(engine, study, move), home, at_home)
    return scores, ordered_standards(engine, move.task, training, _mapping(scores).mapping)


def _own(engine: Engine, study: Study, move: Move) -> Floats | None:
    """The test predictions of a model that is fitted and chosen in the new setup, if it can be."""
    try:
        task, training = move.part(study, new=True)
        if not can_be_fitted(task, training):
            return None
        return engine.prediction(task, Evaluation(training, CLEAN)).test
    except InputError:  # as when a step needs twins, and only home has them
        return None


def _mapping(scores: MoveScores) -> Remedy:
    """The one to draw: the advised remedy, if that is a mapping and no more."""
    advised = REMEDIES.get(scores.advice[0][0])
    return advised if advised and advised.mapping and not advised.more_rows else REMEDIES["rescale"]


def _example_spectra(scores: MoveScores, looked: Arrays) -> Iterator[pl.DataFrame]:
    """The first standards, whose ids here are their numbers."""
    task = scores.task
    for stage in ("home", "new", "after"):
        for number, x in enumerate(looked.get(stage, ()), 1):
            key = CLEAN.columns | {"method": stage, "setup": scores.move.setup}
            yield example_rows(task.name, Spectrum(str(number), task.grid, x), key)


COMMAND = Command(
    StudyOptions, check_transfer, transfer, WORDS, "transfer", ("performance", "transfers")
)
