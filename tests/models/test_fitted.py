"""The model that a split evaluates is one that can be kept, however the engine came by it."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest

import rqstats
from rqstats.core.console import Reporter
from rqstats.core.options import CompareOptions
from rqstats.engine.shared_inputs import Route, SharedInputs
from rqstats.inference.methods.candidates import check_compare
from rqstats.models.inputs import Examples, TaskInputs
from rqstats.models.registry import MODELS
from rqstats.perturbations.conditions import Condition
from rqstats.preprocessing.settings import one_combination
from rqstats.study.prepare import prepare
from rqstats.trust.storage import from_arrays, to_arrays

from builders import QUICK, labelled_spectra, study

SPECTRA = labelled_spectra(noise=0.05)
STEPS = ["despike", "savgol", {"step": "pca", "components": 12}, "snv"]
SMALL = {"measures": ["mse"], "perturbations": ["gain", "shift"], "protocols": ["fixed"]}


def through_arrays(model):
    description, arrays = to_arrays(model)
    np.savez(file := io.BytesIO(), **arrays)
    file.seek(0)
    return from_arrays(json.loads(json.dumps(description)), np.load(file, allow_pickle=False))


def assert_predicts(model, task, spectra, rows):
    predicted = model.estimator.predict(model.attempt(spectra)[0])
    if task.targets.classes:
        names = task.targets.class_names
        assert [names[number] for number in predicted] == rows["predicted_class"].to_list()
    else:
        np.testing.assert_allclose(predicted.ravel(), rows["predicted"], atol=1e-9)


@pytest.mark.parametrize("name", MODELS.optional)
def test_a_splits_model_through_arrays_and_back(name):
    given = study(MODELS.get(name).kinds[0], SPECTRA, SMALL, model=name, preprocess=STEPS)
    prepared = prepare(given, Reporter(quiet=True))
    [task] = prepared.tasks
    [fit] = prepared.trainings["demo"].fit(TaskInputs(task), [task.splits[2]])
    tested = [task.spectra[row] for row in task.pairs.rows_of(2)]
    rows = rqstats.run(given, **QUICK).test_predictions.filter(split=2, alpha=0)
    assert_predicts(through_arrays(fit.model), task, tested, rows)


def test_each_candidate_of_a_comparison_is_a_fitted_model():
    top = {"method": [{"name": "a", "steps": STEPS[:3]}, {"name": "b", "steps": STEPS[3:]}]}
    top["compare"] = {"protocols": ["fixed", "adapted"]}
    given = study(spectra=SPECTRA, top=top, clean=labelled_spectra(), preprocess=["pca"])
    _, [comparison] = check_compare(given, CompareOptions(), Reporter(quiet=True))
    task, results = comparison.task, rqstats.compare(given, **QUICK)
    tested = [task.spectra[row] for row in task.pairs.rows_of(1)]
    for protocol in task.protocols:
        for candidate in comparison.candidates:
            training = comparison.evaluation(candidate, protocol).training
            [fit] = training.fit(TaskInputs(task), [task.splits[1]])
            key = {"split": 1, "protocol": protocol, "method": candidate.name}
            assert_predicts(fit.model, task, tested, results.test_predictions.filter(**key))


def test_shared_inputs_equal_the_plain_ones():
    prepared = prepare(study(spectra=labelled_spectra(150)), Reporter(quiet=True))
    [task] = prepared.tasks
    others = replace(task.spectra, values=task.spectra.values[::-1] + 1)
    conditions = [
        Condition(damage, kind) for damage in prepared.damages[::3] for kind in (None, others)
    ]
    routes = [
        Route(condition, one_combination(STEPS[start:stop]))
        for condition in conditions
        for start, stop in [(0, 0), (0, 1), (0, 2), (0, 3), (1, 3), (2, 3), (3, 4)]
    ]
    both = TaskInputs(task), SharedInputs(task, routes, task.every_row)
    for condition, steps in routes:
        plain, shared = (
            inputs.of(
                condition,
                inputs.fit_steps(steps, Examples(condition), task.splits[0]),
                task.tested[::2],
            )
            for inputs in both
        )
        np.testing.assert_allclose(shared, plain, rtol=1e-7, atol=0)
