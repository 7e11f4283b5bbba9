"""Warnings about a task's spectra, before any work."""

import numpy as np

from rqstats.core.console import Reporter
from rqstats.core.errors import count, some
from rqstats.perturbations.conditions import covered
from rqstats.tasks.splits import on_two_sides
from rqstats.tasks.task import Task

_NOTABLE = 0.05  # of the usual spectrum's range


def warn_of_copies(task: Task, reporter: Reporter) -> None:
    spectra = task.spectra
    digests = [hash(spectra.stored(at).tobytes()) for at in range(len(spectra))]
    _, first, copy_of = np.unique(digests, return_index=True, return_inverse=True)
    if len(leaks := sorted(on_two_sides(task.roles, copy_of), key=first.__getitem__)):
        sets = (
            " = ".join(repr(spectra.ids[at]) for at in np.flatnonzero(copy_of == one)[:5])
            for one in leaks
        )
        reporter.warn(
            f"Task {task.name!r}: identical spectra fall on both sides of a split, which flatters "
            f"the score ({some(sets, len(leaks), '; ')}). Keep one of each, or give them one group."
        )


def warn_of_short(task: Task, reporter: Reporter) -> None:
    """The default grid is what all spectra cover, so a short one crops it for the others."""
    spectra = task.spectra
    lows, highs = covered(spectra, [])
    low, high = np.quantile(lows, 0.25, method="lower"), np.quantile(highs, 0.75, method="higher")
    lost = np.maximum(lows - low, 0) + np.maximum(high - highs, 0)
    if short := int((lost > _NOTABLE * (high - low)).sum()):
        order = np.argsort(-lost, kind="stable")
        spans = (f"{spectra.ids[at]!r} ({lows[at]:g} to {highs[at]:g})" for at in order[:short])
        reporter.warn(
            f"Task {task.name!r}: the task grid is only {task.grid[0]:g} to {task.grid[-1]:g} "
            f"cm-1, not {low:g} to {high:g}, to fit {count(short, 'spectrum', 'spectra')}: "
            f"{some(spans, short)}. Leave those out, or set `crop` or `task_grid`."
        )
