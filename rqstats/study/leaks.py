"""Signs that a test spectrum is no stranger to the model: copies, and hidden replicates."""

import hashlib
from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Ints
from rqstats.core.errors import quoted
from rqstats.core.spectrum import SpectrumSet
from rqstats.io.table import as_text
from rqstats.study.labels import Labels, Levels, divided
from rqstats.tasks.splits import on_two_sides
from rqstats.tasks.task import TEST, TRAIN, UNUSED, Targets

_SUSPICIOUS_SHARE = 0.2  # of the spectra; fewer may have equal targets by coincidence


def copies(spectra: SpectrumSet) -> Ints:
    """For each spectrum, the first row with the same intensities. Flat ones are no copies."""
    first_with: dict[bytes, int] = {}
    firsts = np.arange(len(spectra))
    for row in range(len(spectra)):
        intensity = spectra.stored(row)
        if intensity.min() < intensity.max():
            firsts[row] = first_with.setdefault(hashlib.sha1(intensity.tobytes()).digest(), row)
    return firsts


def merged(groups: Ints, copy_of: Ints, within: Ints | None = None) -> Ints:
    """The groups, where those of one class that share a spectrum take their lowest number."""
    groups = groups.copy()
    first_row: dict[tuple[int, int], int] = {}
    has_copies = np.bincount(copy_of)[copy_of] > 1
    for row in np.flatnonzero(has_copies).tolist():
        key = int(copy_of[row]), 0 if within is None else int(within[row])
        pair = groups[[row, first_row.setdefault(key, row)]]
        groups[groups == pair.max()] = pair.min()
    return groups


def drop_tested_copies(roles: Ints, copy_of: Ints) -> None:
    """Take copies of a split's test spectra out of its library, whatever they are called there."""
    for split_roles in roles:
        is_copy = np.isin(copy_of, copy_of[split_roles == TEST])
        split_roles[is_copy & (split_roles == TRAIN)] = UNUSED


def leave_copies_unscored(roles: Ints, copy_of: Ints) -> Ints:
    """Let no split test a spectrum whose copy it fits or validates on, and return those rows."""
    copied = np.zeros(len(copy_of), bool)
    for split_roles in roles:
        fitted_on = copy_of[(split_roles != TEST) & (split_roles != UNUSED)]
        is_copied = (split_roles == TEST) & np.isin(copy_of, fitted_on)
        split_roles[is_copied] = UNUSED
        copied |= is_copied
    return np.flatnonzero(copied)


def cautions(labels: Labels, targets: Targets, groups: Ints, roles: Ints) -> Iterator[str]:
    """A sentence for each sign of a leak that only the user can settle."""
    ids = labels.frame["spectrum_id"]
    target_of = np.unique(targets.values, axis=0, return_inverse=True)[1].ravel()
    if targets.classes is None and np.bincount(groups)[groups].mean() < 1.1:
        shares_targets = np.isin(target_of, on_two_sides(roles, target_of))
        if shares_targets.mean() >= _SUSPICIOUS_SHARE:
            alike = ids.filter(target_of == target_of[shares_targets.argmax()])
            yield (
                f"{shares_targets.sum():,} spectra have the same targets as one on another side of "
                f"a split, such as {quoted(alike)}. If they are replicates of one sample, the "
                "error is too low: name the sample's column as `cluster`."
            )
    if files := _divided_files(labels, target_of, roles):
        yield (
            f"spectra from one source_file fall on both sides of a split ({quoted(files)}). If a "
            'file is one sample, name "source_file" as `cluster` or `group`.'
        )


def _divided_files(labels: Labels, target_of: Ints, roles: Ints) -> list[str]:
    """The files on two sides of a split, but for tables of many samples."""
    if "source_file" not in labels.frame:
        return []
    files = Levels.of_labels(as_text(labels.frame["source_file"]).fill_null(""))
    suspects = np.setdiff1d(on_two_sides(roles, files.of), divided(files.of, target_of))
    return [files.names[number] for number in suspects if files.names[number]]
