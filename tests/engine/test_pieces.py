import os
import threading
from dataclasses import replace
from functools import partial

import pytest

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, blame
from rqstats.core.options import RunOptions
from rqstats.engine.engine import start_engine
from rqstats.engine.packing import packed
from rqstats.engine.predicting import Evaluation
from rqstats.perturbations.conditions import CLEAN
from rqstats.preprocessing.settings import one_combination
from rqstats.study.prepare import prepare

import builders


def task_and_training(kind, **keys):
    study = prepare(builders.study(kind, **keys), Reporter(quiet=True))
    [task] = study.tasks
    return task, study.trainings[task.name]


def test_slow_steps_get_pieces_of_their_own_which_start_first():
    task, training = task_and_training("regression")
    chains = [["snv"], ["sqrt"], ["arpls"], ["arpls", "snv"], ["savgol"], ["modpoly"]]
    evaluations = [
        Evaluation(replace(training, steps=one_combination(chain)), CLEAN) for chain in chains
    ]
    pieces = packed(task, evaluations, shared=[], jobs=2)
    assert [
        [chains[evaluations.index(evaluation)] for evaluation in piece] for piece in pieces
    ] == [
        [["arpls"], ["arpls", "snv"]],
        [["modpoly"]],
        [["snv"], ["sqrt"], ["savgol"]],
    ]


def test_models_from_other_processes_can_use_the_shared_inputs():
    task, training = task_and_training("classification", preprocess=["snv", "msc"])
    with start_engine(RunOptions(jobs=2), Reporter(quiet=True)) as engine:
        fits = engine.fits(task, [training])[training]
    assert len(fits) == 5
    for fit in fits.values():
        assert tuple(fitted.step for fitted in fit.model.steps) == training.steps
        assert fit.model.steps[1].state.keys() == {"mean", "basis"}


def test_one_run_keeps_its_processes_whatever_the_pieces():
    def elsewhere():
        return os.getpid()

    with start_engine(RunOptions(jobs=2), Reporter(quiet=True)) as engine:
        ids = {
            process
            for function in (os.getpid, elsewhere, os.getpid)
            for _, process in engine.workers.run([partial(function)] * 4)
        }
    assert os.getpid() not in ids
    assert len(ids) <= 2


def test_a_plugins_error_arrives_from_a_worker_whatever_it_holds():
    def fails():
        import dask.multiprocessing  # noqa: F401  # which has causes pickled with their errors

        with blame("The plug-in failed"):
            raise ValueError(threading.Lock())

    with (
        start_engine(RunOptions(jobs=2), Reporter(quiet=True)) as engine,
        pytest.raises(InputError, match=r"The plug-in failed \(ValueError"),
    ):
        list(engine.workers.run([partial(fails)] * 2))
