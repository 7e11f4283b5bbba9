"""`rqstats.run`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import polars as pl

from rqstats import limits
from rqstats.console import Reporter
from rqstats.errors import InputError, within
from rqstats.inference.design import check_measures
from rqstats.inference.tables import result_tables
from rqstats.io.observations import finished_observations
from rqstats.limits import check_limit
from rqstats.options import Options
from rqstats.parallel import Workers, start_workers
from rqstats.results import Parts, Results, new_manifest
from rqstats.schemas.fields import GRIDS
from rqstats.study.cache import Cache
from rqstats.study.fingerprint import fingerprint
from rqstats.study.health import say_unperturbed, warn_of_alphas
from rqstats.study.measuring import Measuring
from rqstats.study.prepare import Study, StudySource, prepare
from rqstats.study.scoring import Scores, Scoring
from rqstats.study.stages import Stages


def run(
    study: StudySource,
    *,
    reference: str = Options.reference,
    draws: int = Options.draws,
    flips: int = Options.flips,
    seed: int = Options.seed,
    exact_ties: bool = False,
    controls: bool = False,
    focus: str = Options.focus,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    keep_perturbed: bool = False,
    cache: str | PathLike[str] | None = None,
) -> Results:
    """Damage a study's spectra, measure the harm to each measure and task, and compare.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
        In a dict, `spectra` and `predictions` may be data frames, and measures, perturbations
        and models may be the objects that the `register_` functions return.
    keep_perturbed : also give the `perturbed` table, which is the input times the conditions.
    cache : a folder for finished pieces, which later runs reuse. By default none are kept.

    The other options are those of `infer`.
    """
    options = Options(reference, draws, flips, seed, exact_ties, controls, focus, jobs, scheduler)
    reporter = Reporter(quiet)
    with start_workers(jobs, scheduler) as workers:
        prepared = prepare(study, reporter)
        options = checked_options(prepared, options)
        if keep_perturbed:
            _check_ids_agree(prepared)
        pieces = Cache(None if cache is None else Path(cache), reporter)
        stages = _run_stages(prepared, GRIDS[: 1 + options.controls], pieces, workers, reporter)
        pieces.say_reuse()
        observations = finished_observations(pl.concat(stages.observations()))
        inference = result_tables(observations, options, workers, reporter)
    tables: dict[str, pl.DataFrame | Parts] = {
        **inference.tables,
        "fits": stages.fits(),
        "example_spectra": stages.example_spectra(),
        "metrics": stages.metrics,
        "outcomes": stages.outcomes,
    }
    if keep_perturbed:
        tables["perturbed"] = stages.perturbed
    manifest = new_manifest(
        settings=options.settings(),
        study=prepared.settings(),
        inputs=prepared.inputs,
        dropped_clusters={},
        constant_draws=inference.constant_draws,
        warnings=reporter.warnings,
    )
    return Results(tables, manifest)


def checked_options(study: Study, options: Options) -> Options:
    options = replace(options, controls=options.controls or study.file.controls)
    with within(study.source):
        check_measures([measure.name for measure in study.measures], options)
        clusters = max(len({task.clusters[at] for at in task.tested}) for task in study.tasks)
        check_limit(clusters * options.draws, limits.DRAWN_CLUSTERS, "draws times clusters")
    return options


def _check_ids_agree(study: Study) -> None:
    """The perturbed table has no task column, so an id must mean one spectrum."""
    known: dict[str, str] = {}
    for task in study.tasks if len(study.tasks) > 1 else ():
        for one in task.spectra:
            digest = fingerprint(one.wavenumber, one.intensity)
            if known.setdefault(one.id, digest) != digest:
                raise InputError(
                    f"{study.source}: two tasks have different spectra with the id {one.id!r}. "
                    "Rename them, or leave out --keep-perturbed."
                )


def _run_stages(
    study: Study, grids: tuple[str, ...], cache: Cache, workers: Workers, reporter: Reporter
) -> Stages:
    measuring = Measuring(study, cache, workers, reporter)
    scorings = [Scoring(study, task, cache, workers) for task in study.tasks]
    unperturbed = []
    for scoring in scorings:
        unperturbed.append(scoring.unperturbed())
        say_unperturbed(scoring.task, unperturbed[-1], reporter)
    values = {
        (task.name, grid): measuring.values(task, grid) for task in study.tasks for grid in grids
    }
    scores = {}
    for task, scoring, zero in zip(study.tasks, scorings, unperturbed, strict=True):
        scores[task.name] = Scores(zero, scoring.perturbed(reporter))
        warn_of_alphas(task, scores[task.name], reporter)
    return Stages(study, values, scores)
