"""A library with one spectrum of each class: nothing is tested, and one rule gives the status."""

from dataclasses import replace
from typing import Any

import numpy as np

from rqstats.core.arrays import Row
from rqstats.engine.engine import Engine
from rqstats.models.training import Training
from rqstats.schemas.tables import from_rows
from rqstats.tasks.task import Task
from rqstats.trust import overview
from rqstats.trust.final_fit import final_model
from rqstats.trust.kept_model import Gridded, KeptModel
from rqstats.trust.statuses import Trust


def untested(
    engine: Engine, task: Task, training: Training, crop: list[float] | None
) -> tuple[KeptModel, dict[str, Any], Row]:
    """The model, its tables, and its entries of the manifest."""
    trust = Trust(None, np.full(1, np.inf), np.zeros(1), {}, at_chance=False)
    kept = final_model(engine, task, training, trust, crop, np.zeros(1))
    # Only the words of a reason depend on these.
    energies = kept.answers(Gridded(kept.anchors.copy(), {}, {})).readings.energies
    kept = replace(kept, trust=replace(trust, usual_energies=np.median(energies, axis=0)))
    open_world: Any = kept.familiar.open_world
    row = {"task": task.name, "spectra": len(task.spectra), "ok": open_world.strangers_passing}
    tables = {
        "unknowns": from_rows("unknowns", [row]),
        "example_spectra": overview.example_spectra(task, task.every_row),
    }
    facts = {
        "is_untested": True,
        "classes": len(set(task.clusters)),
        "setting": training.model.name,
    }
    return kept, tables, {"standings": {}, "at_chance": [], "model": facts}
