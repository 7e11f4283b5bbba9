"""The candidates of a comparison, and the evaluations by which each task tries them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from rqstats.core import gaps, limits
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.limits import check_limit
from rqstats.core.options import CompareOptions, InferenceOptions
from rqstats.engine.predicting import Evaluation
from rqstats.engine.shared_inputs import Route
from rqstats.inference.design import check_measures
from rqstats.models.training import Training, Treatment
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.perturbations.damage import Damage
from rqstats.preprocessing.settings import as_toml, check_on, combinations
from rqstats.preprocessing.step import Step
from rqstats.study.file import MethodFile, TaskFile
from rqstats.study.prepare import Study, StudySource, open_study
from rqstats.study.twins import matched_spectra, task_twins, twins_for
from rqstats.tasks.task import Task

# The standard forty take at most one step from each stage.
_STAGES: tuple[dict[str, object], ...] = (
    {"despike": "despike"},
    {"savgol": "savgol"},
    {
        "arpls": {"step": "arpls", "lam": 1e5},
        "snip": {"step": "snip", "max_half_window": 20},
        "modpoly": {"step": "modpoly", "poly_order": 5},
        "derivative": {"step": "savgol", "window": 11, "derivative": 1},
    },
    {"snv": "snv"},
)


@dataclass(frozen=True)
class Candidate:
    """A method with one value for each of its settings."""

    name: str
    method: str
    number: int  # within its method, from 1
    steps: tuple[Step, ...]
    restores: bool
    file: object = None  # of spectra that were processed elsewhere, as the study names it
    at_ends: tuple[str, ...] = ()  # its settings that are the least or the largest listed

    @property
    def may_be_pretrained(self) -> bool:
        """Whether it may have learned from spectra that rqstats knows nothing of."""
        unknown = (not step.kind.built_in and not step.learns for step in self.steps)
        return self.file is not None or any(unknown)


@dataclass(frozen=True)
class Comparison:
    """One task and its candidates, of which `none` is the first."""

    task: Task
    training: Training  # the task's own
    candidates: list[Candidate]
    inputs: Condition
    twins: Condition | None
    files: dict[str, Condition]  # by candidate

    def route(self, candidate: Candidate) -> Route:
        """The inputs as the candidate leaves them."""
        return Route(self.files.get(candidate.name, self.inputs), candidate.steps)

    def evaluation(self, candidate: Candidate, protocol: str) -> Evaluation:
        """The evaluation that tests the candidate's processed inputs. `fixed` fits on the twins."""
        inputs, steps = self.route(candidate)
        if protocol == "fixed" and self.twins:
            treatment = Treatment(steps, inputs, self.twins, candidate.restores) if steps else None
            training = replace(self.training, condition=self.twins, treatment=treatment)
        else:
            steps += self.training.steps
            twins = twins_for(steps, self.twins)
            training = replace(self.training, condition=inputs, steps=steps, twins=twins)
        return Evaluation(training, inputs, is_checked=True, may_fail=True)

    def obstacle(self, candidate: Candidate, protocol: str) -> str | None:
        """Why the candidate cannot be tried in that protocol, if so."""
        if protocol == "fixed" and candidate.name in self.files and not candidate.restores:
            return "It does not restore, so `fixed` needs the twins processed too; a file has none."
        return None

    def to_paste(self, candidate: Candidate) -> str | None:
        """The value of `preprocess` that gives the candidate's model."""
        if candidate.name in self.files:
            return None
        return as_toml(candidate.steps + self.training.steps)


def check_compare(
    source: StudySource, options: CompareOptions, reporter: Reporter
) -> tuple[Study, list[Comparison]]:
    """Read and check all that `compare` needs, without computing anything."""
    study = open_study(source, reporter)
    study.warn_of_unused("compare", "alphas", "strengths", "perturbations", "controls")
    file = study.file
    with within(study.source):
        candidates = _candidates(file.method or _standard_methods())
        if damage := file.compare.damage:
            kind = PERTURBATIONS.get(damage.perturbation)
            study.damages = [Damage(kind, damage.alpha, file.perturbation_seed)]
    comparisons = study.each_task(lambda keys: _comparison(study, keys, candidates))
    with within(study.source):
        study.check_draws(options.draws)
        if any(comparison.twins for comparison in comparisons):
            if any(measure.name == "task" for measure in study.measures):
                raise InputError("a measure is called 'task', as the task's chooser is. Rename it.")
            check_measures(
                [measure.name for measure in study.measures],
                InferenceOptions.among(options.settings()),
            )
    return study, comparisons


def _standard_methods() -> list[MethodFile]:
    """The standard forty, without the one that does nothing."""
    choices = product(*([None, *stage.items()] for stage in _STAGES))
    _, *methods = (dict(filter(None, choice)) for choice in choices)
    return [MethodFile(name="+".join(steps), steps=list(steps.values())) for steps in methods]


def _candidates(methods: Sequence[MethodFile]) -> list[Candidate]:
    """`none`, and then each method with each combination of its settings."""
    by_name = {"none": Candidate("none", "none", 1, (), restores=True)}
    for method in methods:
        with within(f"method {method.name!r}"):
            for number, (label, steps, at_ends) in enumerate(combinations(method.steps), 1):
                name = method.name + label
                if name in by_name:
                    raise InputError(f"another candidate is called {name!r}. Rename one.")
                restores = method.restores
                if restores is None:
                    restores = all(step.restores for step in steps)
                by_name[name] = Candidate(
                    name, method.name, number, steps, restores, method.spectra, at_ends
                )
        check_limit(len(by_name), limits.CONDITIONS, "candidates")
    return list(by_name.values())


def _comparison(study: Study, keys: TaskFile, candidates: list[Candidate]) -> Comparison:
    """Build one task, and check that the candidates can be tried on it."""
    if keys.predictions is not None:
        raise InputError("comparing needs a model to fit. Remove `predictions`.")
    inputs = Condition(next(iter(study.damages), None))
    undamaged = CLEAN if inputs.damage else None
    labels = study.add_task(keys, study.file.compare.protocols, undamaged)
    task = study.tasks[-1]
    files = {}
    for candidate in candidates:
        with within(f"method {candidate.name!r}"):
            check_on(candidate.steps, task.grid)
            if candidate.file is not None:
                spectra = matched_spectra(candidate.file, candidate.name, keys, task, study.files)
                files[candidate.name] = Condition(substitutes=spectra)
    twins = task_twins(keys, task, labels, study.files) or undamaged
    twins_for((step for candidate in candidates for step in candidate.steps), twins)
    if twins:
        study.check_tuned([gaps.stretch_ends(task.grid)], "the task grid")
    elif "fixed" in task.protocols:
        raise InputError(
            "the protocol `fixed` needs clean twins. Give `replicates` or `clean`, or `damage` "
            "under [compare]."
        )
    return Comparison(task, study.trainings[task.name], candidates, inputs, twins, files)
