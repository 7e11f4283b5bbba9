"""Put every question of `fit` to each split's model, and gather the answers."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rqstats.core.arrays import Arrays, Floats, Ints
from rqstats.core.errors import InputError
from rqstats.engine.engine import Engine, Piece
from rqstats.engine.predicting import Predicted
from rqstats.models.blend.choosing import blend
from rqstats.models.registry import simple_model
from rqstats.models.training import Training
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.stats.dealing import dealt_evenly
from rqstats.tasks.task import Task
from rqstats.trust.final_fit import final_piece, has_users_code
from rqstats.trust.learning_curve import SHARES, Point, fewer_groups
from rqstats.trust.splits import Choice, Damaged, Fewer, Question, Unknown, ask_split
from rqstats.trust.trial import TrialRows

_MOST_PAIRS = 2_000
_FEWEST_CLASSES = 3  # to leave one out


@dataclass(frozen=True)
class Validation:
    """What the splits' models did with spectra that they had not seen."""

    predicted: Predicted
    settings: list[object]  # that each chose
    trial: TrialRows  # some pairs in every condition
    clean: TrialRows  # all pairs
    unknown: TrialRows | None  # pairs whose class their model had to do without
    curve: list[Point]  # on fewer groups


def validate(
    engine: Engine, task: Task, training: Training, conditions: list[Condition], seed: int
) -> Validation:
    """Fit each split, and try it. The first of the `conditions` is the clean one."""
    numbers = range(len(task.splits))
    every_pair = np.arange(len(task.pairs.row))
    sampled = dealt_evenly(task.pair_clusters, _MOST_PAIRS, np.random.default_rng([seed, 2]))
    unknown = _pairs_to_leave_out(task)

    def rows(pairs: Ints, number: int) -> Ints:
        return np.asarray(task.pairs.row[pairs[task.pairs.split[pairs] == number]])

    groups = [[fewer_groups(task, number, share, seed) for number in numbers] for share in SHARES]
    asked: list[list[Question]] = [
        [
            Choice(),
            Damaged(rows(sampled, number), conditions),
            Damaged(rows(every_pair, number), [CLEAN]),
            Unknown(rows(unknown, number)),
            *(Fewer(by_split[number]) for by_split in groups),
        ]
        for number in numbers
    ]
    choices, damaged, clean, strangers, *on_fewer = _ask(
        engine, task, training, asked, beside_final=True
    )
    trial = TrialRows.of(task, conditions, sampled, damaged)
    if not (trial.condition == 0).any():
        raise InputError(f"Task {task.name!r}: all tested spectra are constant. Check the spectra.")
    unknown = unknown[np.array(list(map(bool, strangers)))[task.pairs.split[unknown]]]
    return Validation(
        predicted=_predicted(choices),
        settings=[choice["setting"].item() for choice in choices],
        trial=trial,
        clean=TrialRows.of(task, [CLEAN], every_pair, clean),
        unknown=TrialRows.of(task, [CLEAN], unknown, strangers) if len(unknown) else None,
        curve=[
            Point(round(np.mean(list(map(len, by_split)))), _joined(answers))
            for by_split, answers in zip(groups, on_fewer, strict=True)
            if all(answers)
        ],
    )


def yardstick(engine: Engine, task: Task, training: Training) -> tuple[str, Floats] | None:
    """For the blend: the simple model's name, and its test predictions on the same splits."""
    simple = replace(training, model=simple_model(task.kind))
    cannot_choose = simple.model.may_choose and not all(
        len(split.validation) for split in task.splits
    )
    if training.model.function is not blend or cannot_choose:
        return None
    [choices] = _ask(engine, task, simple, [[Choice()] for _ in task.splits], beside_final=False)
    return simple.model.name, _joined(choices)


def _ask(
    engine: Engine, task: Task, training: Training, asked: list[list[Question]], beside_final: bool
) -> list[list[Arrays]]:
    """For each kind of question, every split's answer."""
    pieces = [
        Piece(partial(ask_split, task, training, number), questions)
        for number, questions in enumerate(asked)
    ]
    if beside_final and not (training.model.may_choose or has_users_code(training)):
        pieces.append(final_piece(task, training))  # it waits for no setting, so it joins them
    label = f"Task {task.name!r}, trial"
    answers = engine.compute(label, pieces, lambda _: "the trial", workers=engine.fitters(task))
    kinds = len(asked[0])
    return [answers[place : kinds * len(asked) : kinds] for place in range(kinds)]


def _joined(answers: list[Arrays]) -> Floats:
    return np.concatenate([answer["predicted"] for answer in answers])


def _predicted(choices: list[Arrays]) -> Predicted:
    names = "label", "validation_score", "stopped_short"
    labels, scores, stopped = (np.array([choice[name] for choice in choices]) for name in names)
    return Predicted(_joined(choices), labels, scores, stopped)


def _pairs_to_leave_out(task: Task) -> Ints:
    """The pairs of the class that each split is fitted once more without.

    A library of ten classes or more does without every fifth, since one would say little.
    """
    if task.targets.classes is None:
        return np.empty(0, np.int64)
    _, class_of, sizes = np.unique(task.targets.values, return_inverse=True, return_counts=True)
    if len(sizes) < _FEWEST_CLASSES:
        return np.empty(0, np.int64)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))[class_of[task.pairs.row]]
    period = 5 if task.kind == "retrieval" and len(sizes) >= 10 else len(sizes)
    return np.flatnonzero(rank % period == task.pairs.split % period)
