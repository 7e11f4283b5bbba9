"""The task and the training of a model that is to be kept, and the damages of its trial."""

from dataclasses import replace

from rqstats.core.names import PAPER_PERTURBATIONS
from rqstats.models.training import Training
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Damage
from rqstats.study.building import grid_of, refuse_constant, with_spare_ends
from rqstats.study.file import TaskFile
from rqstats.study.labels import Labels
from rqstats.study.prepare import Study
from rqstats.tasks.task import Task

_FURTHER = ("broadening", "stretch", "gain", "tilt", "cosmic_rays", "fluorescence")
_ALPHAS = [0.8 / 4**power for power in (4, 3, 2, 1, 0)]


def trial_damages(study: Study) -> list[Damage]:
    """The eleven built-in kinds, and the study's own."""
    kinds = [PERTURBATIONS.get(name) for name in PAPER_PERTURBATIONS.values()]
    kinds += [PERTURBATIONS.optional[name] for name in _FURTHER]
    kinds += map(PERTURBATIONS.get, study.file.perturbations or ())
    by_name = {kind.name: kind for kind in kinds}
    seed = study.file.perturbation_seed
    return [Damage(kind, alpha, seed) for kind in by_name.values() for alpha in _ALPHAS]


def at_home(study: Study, keys: TaskFile) -> tuple[Task, Training, Labels]:
    """The task in its home setup, its training, and its labels."""
    task, labels = study.without_grid(keys, ["fixed"], must_test=False)
    task = replace(task, grid=grid_of(keys, task.spectra, [], study.files.reporter))
    task = with_spare_ends(keys, task)
    refuse_constant(task)
    return task, study.training(keys, task, labels), labels
