"""The tables and facts of a kept model's validation."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Row
from rqstats.core.options import Options
from rqstats.perturbations.conditions import CLEAN
from rqstats.schemas.tables import from_rows
from rqstats.tables.performance import clusters, fit_rows, performance, prediction_parts
from rqstats.tables.rankings import error_columns, tested_gain
from rqstats.tasks.task import Task
from rqstats.trust import facts
from rqstats.trust.kept_model import KeptModel
from rqstats.trust.learning import Learning
from rqstats.trust.learning_curve import learning_curve
from rqstats.trust.statuses import OK
from rqstats.trust.validation import Validation

_KEY = {"protocol": "fixed"} | CLEAN.columns


def described(
    validation: Validation,
    learning: Learning,
    kept: KeptModel,
    simple: tuple[str, Floats] | None,
    options: Options,
) -> tuple[dict[str, Any], facts.ModelFacts]:
    """`simple` is the name and the test predictions of a yardstick, if there is one."""
    task = validation.clean.task
    predicted = validation.predicted.test
    clean = learning.held_out(validation.clean)
    is_ok = np.isin(np.arange(len(predicted)), validation.clean.pair[clean.status == OK])
    suspects = facts.suspects(validation.clean, predicted, clean)
    curve, gain = learning_curve(task, validation.curve, predicted, options)
    figures = [
        performance(task, [(_KEY, predicted)]),
        performance(task, [(_KEY | {"method": "ok"}, predicted)], among=is_ok),
        performance(task, [(_KEY | {"method": simple[0]}, simple[1])] if simple else []),
    ]
    reliability = validation.trial.reliability(learning.held_out(validation.trial))
    tables = {
        "observations": validation.trial.observations(learning.predicted_scores()),
        "performance": pl.concat(figures),
        "test_predictions": partial(prediction_parts, task, [(_KEY, predicted)]),
        "fits": from_rows("fits", fit_rows(task, _KEY, validation.predicted)),
        "clusters": clusters(task),
        "suspects": suspects,
        "reliability": from_rows("reliability", reliability),
        "unknowns": from_rows("unknowns", facts.unknowns(validation.unknown, learning)),
        "coefficients": facts.coefficients(task, kept),
        "members": from_rows("members", facts.members(task, kept)),
        "learning_curve": from_rows("learning_curve", curve),
    }
    return tables, {
        **facts.of_clean_spectra(validation.clean, clean, suspects),
        "setting": "",
        "standards": None,
        "gain_from_half": gain,
        "repeatability": facts.repeatability(task, predicted),
        "splits": facts.split_sizes(task),
        "blanks_ok": facts.blanks_ok(task, kept),
        "groups": len(np.unique(task.groups[task.home_rows])),
        "yardstick": _against(task, *simple, predicted, options) if simple else None,
        "has_axis_by_class": facts.has_axis_by_class(task),
    }


def _against(task: Task, name: str, simple: Floats, predicted: Floats, options: Options) -> Row:
    scores = task.cluster_scores(simple), task.cluster_scores(predicted)
    gain = tested_gain(*scores, task.regression, options)
    error = error_columns(scores[0], task.regression)["error"]
    return {
        "name": name,
        "error": error,
        "gain": {key: gain[key] for key in ("estimate", "p_value")},
    }
