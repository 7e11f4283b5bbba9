"""`rqstats.run`: damage the spectra, and see what each measure and the task suffer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.core.options import RunOptions, takes
from rqstats.engine.engine import Engine, start_engine
from rqstats.engine.measuring import Bands
from rqstats.engine.predicting import Evaluation
from rqstats.inference.damage import spectra
from rqstats.inference.damage.health import warn_of_run
from rqstats.inference.damage.scores import RunScores
from rqstats.inference.damage.tolerances import tolerance_rows, weaker_damages
from rqstats.inference.damage.tuned_weights import weight_rows
from rqstats.inference.design import check_measures
from rqstats.inference.tables import result_tables
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.perturbations.damage import Damage
from rqstats.results.folder import new_manifest
from rqstats.schemas.result_tables import STATISTIC_TABLES, Parts
from rqstats.schemas.tables import from_rows
from rqstats.stats.bootstrap import draw_weights
from rqstats.stats.tuning import FOLDS
from rqstats.study.predictions import Predictions
from rqstats.study.prepare import Study, StudySource, prepare
from rqstats.tables import health
from rqstats.tables.chance import standing
from rqstats.tables.harms import finished_observations
from rqstats.tables.performance import clusters, performance, prediction_parts
from rqstats.tables.suspects import regression_suspects
from rqstats.tasks.task import Task
from rqstats.words.run import WORDS

_SEARCHES = 3


@takes(RunOptions)
def run(study: StudySource, options: RunOptions) -> Results:
    """Damage a study's spectra, measure the harm to each measure and task, and compare.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
        In a dict, `spectra` and `predictions` may be data frames, and measures, perturbations
        and models may be the objects that the `register_` functions return.
    """
    reporter = Reporter(options.quiet)
    prepared = check_run(study, options, reporter)
    options = replace(options, controls=options.controls or prepared.file.controls)
    with start_engine(options, reporter) as engine:
        runs = [_TaskRun(engine, prepared, task, options) for task in prepared.tasks]
        # First, so that a task that does not work is seen early.
        standings = {task_run.task.name: task_run.standing() for task_run in runs}
        at_chance = [name for name, facts in standings.items() if facts["at_chance"]]
        by_task = [task_run.all_scores() for task_run in runs]
        tolerances = [
            row
            for task_run, scores in zip(runs, by_task, strict=True)
            for row in task_run.tolerances(scores, scores.task.name in at_chance)
        ]
        observations = finished_observations(
            pl.concat(chain(*map(RunScores.observations, by_task)))
        )
        inference = result_tables(observations, options, engine.workers, reporter, at_chance)
    tables = inference.tables | _tables(prepared, by_task, options, reporter)
    tables["tolerances"] = from_rows("tolerances", tolerances)
    manifest = new_manifest(
        command="run",
        settings=options.settings(),
        study=prepared.settings(),
        inputs=prepared.files.digests,
        dropped_clusters={},
        standings=standings,
        tuned_grids={task.name: task.grid.tolist() for task in prepared.tasks if options.tune},
        **inference.facts,
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, prepared.files.paths)


def check_run(given: StudySource, options: RunOptions, reporter: Reporter) -> Study:
    """Read and check all that `run` needs, without computing anything."""
    study = prepare(given, reporter)
    options = replace(options, controls=options.controls or study.file.controls)
    with within(study.source):
        names = [measure.name for measure in study.measures]
        if options.tune:
            _check_tunable(study, names)
        check_measures(names + [TUNED] * options.tune, options)
        study.check_draws(options.draws)
    if options.keep_perturbed:
        spectra.check_ids_agree(study)
    return study


def _check_tunable(study: Study, measures: list[str]) -> None:
    """Refuse --tune if its names are taken, or a task has too few clusters."""
    if taken := {TUNED, TUNED_UNSEEN}.intersection(measures):
        raise InputError(f"--tune makes a measure called {min(taken)!r}. Give yours another name.")
    for task in study.tasks:
        if len(task.tested_clusters) < FOLDS:
            noun = study.files.reporter.cluster_noun(task.name)
            raise InputError(
                f"--tune deals {noun} into {FOLDS} folds, and task {task.name!r} tests only "
                f"{len(task.tested_clusters)}. Add {noun}, or leave out --tune."
            )


@dataclass(frozen=True)
class _TaskRun:
    """What a run asks the engine for one task."""

    engine: Engine
    study: Study
    task: Task
    options: RunOptions

    def standing(self) -> Row:
        """Whether the clean model beats guessing."""
        protocol = self.task.protocols[0]
        clean = self._predictions({protocol: []})[protocol][0].test
        facts = standing(self.task, clean)
        health.say_standing(self.task, clean, facts["at_chance"], self.engine.reporter)
        return facts

    def all_scores(self) -> RunScores:
        """Under the study's damages, in the task's protocols."""
        damages = self.study.damages
        measured = self._values(damages, self.options.controls)
        predictions = self._predictions(dict.fromkeys(self.task.protocols, damages))
        scores = RunScores(self.task, damages, self.study.measures, predictions, *measured)
        model = self.study.trainings[self.task.name].model
        warn_of_run(scores, self.engine.reporter)
        health.warn_of_solver(model, chain(*scores.predictions.values()), self.engine.reporter)
        return scores

    def tolerances(self, scores: RunScores, at_chance: bool) -> Iterator[Row]:
        """The task's rows of the table `tolerances`."""
        # A line from no damage to the first alpha can be wrong fourfold, so weaker are tried.
        task = self.task
        share = self.options.tolerance
        weights = draw_weights(len(task.tested_clusters), self.options.draws, self.options.seed)
        searches = dict.fromkeys(task.protocols, scores)
        for _ in range(0 if at_chance or task.name in self.study.predictions else _SEARCHES):
            searches = self._searched_further(searches)
        # In one pass, since the clean spectra's measures and the draws are most of its work.
        weaker = list(dict.fromkeys(chain(*(searched.weaker for searched in searches.values()))))
        measured = self._values(weaker, controls=False) if weaker else None
        for protocol, searched in searches.items():
            if measured and searched.weaker:
                searched = searched.with_values(list(map(weaker.index, searched.weaker)), *measured)
            yield from tolerance_rows(searched, protocol, share, weights, at_chance)

    def _searched_further(self, searches: dict[str, RunScores]) -> dict[str, RunScores]:
        """Each protocol's scores with the weaker damages that it needs next, which share draws."""
        weaker = {
            protocol: damages
            for protocol, scores in searches.items()
            if (damages := weaker_damages(scores, protocol, self.options.tolerance))
        }
        return searches | {
            protocol: searches[protocol].with_weaker(weaker[protocol], {protocol: predicted})
            for protocol, predicted in (self._predictions(weaker) if weaker else {}).items()
        }

    def _values(
        self, damages: list[Damage], controls: bool
    ) -> tuple[dict[str, Floats], Floats | None]:
        """The measures by grid, and the band energies if the run tunes."""
        task = self.task
        measures = self.study.measures
        conditions = [CLEAN, *map(Condition, damages)]
        bands = [Bands(task.grid)] if self.options.tune else []
        native = self.engine.values(task, conditions, [*measures, *bands], grid=None)
        energies = native.pop() if bands else None
        values = {"native": np.stack(native)}
        if controls:
            values["common"] = np.stack(self.engine.values(task, conditions, measures, task.grid))
        return values, energies

    def _predictions(self, damages: dict[str, list[Damage]]) -> Predictions:
        """By protocol. `fixed` fits on the clean spectra, and `adapted` on those that it tests."""
        if self.task.name in self.study.predictions:
            return self.study.predictions[self.task.name]
        clean = self.study.trainings[self.task.name]
        evaluations = {
            protocol: [
                Evaluation(clean if protocol == "fixed" else replace(clean, condition=each), each)
                for each in (CLEAN, *map(Condition, its_damages))
            ]
            for protocol, its_damages in damages.items()
        }
        wanted = list(chain(*evaluations.values()))
        by_evaluation = self.engine.predictions(self.task, wanted, shared=[clean])
        return {
            protocol: [by_evaluation[evaluation] for evaluation in its_evaluations]
            for protocol, its_evaluations in evaluations.items()
        }


def _tables(
    study: Study, by_task: list[RunScores], options: RunOptions, reporter: Reporter
) -> dict[str, pl.DataFrame | Parts]:
    """The tables that are made from the scores alone. Large ones are made when needed."""
    regressions = (scores for scores in by_task if scores.task.regression)
    suspects = (regression_suspects(scores.task, scores.clean) for scores in regressions)
    tables: dict[str, pl.DataFrame | Parts] = {
        "performance": pl.concat(performance(scores.task, scores.labelled()) for scores in by_task),
        "suspects": from_rows("suspects", chain(*suspects)),
        "clusters": pl.concat(map(clusters, study.tasks)),
        "fits": pl.concat(chain(*map(RunScores.fits, by_task))),
        "example_spectra": spectra.under_damage(study),
        "test_predictions": lambda: chain(
            *(prediction_parts(each.task, each.labelled()) for each in by_task)
        ),
        "metrics": lambda: chain(*map(RunScores.metrics, by_task)),
        "outcomes": lambda: chain(*map(RunScores.outcomes, by_task)),
    }
    if options.tune:
        weights = (weight_rows(scores, reporter) for scores in by_task)
        tables["tuned_weights"] = from_rows("tuned_weights", chain(*weights))
    if options.keep_perturbed:
        tables["perturbed"] = partial(spectra.perturbed, study)
    return tables


COMMAND = Command(
    RunOptions,
    check_run,
    run,
    WORDS,
    "measures",
    gates=(*STATISTIC_TABLES, "performance", "tolerances"),
)
