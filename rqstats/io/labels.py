"""Labels as people mean them: spellings that differ only by accident are one label."""

from collections import defaultdict

import polars as pl

# "Na" is sodium.
_MISSING = r"^(NA|na|(?i:#?n/a|<na>|nan|null))$"


def tidied(text: pl.Series) -> pl.Series:
    """Without outer spaces, in one Unicode form, and with 1 for 1.0. 007 stays 007.

    A label of only spaces becomes null.
    """
    plain = text.str.strip_chars().str.normalize("NFC")
    return plain.str.replace(r"^([+-]?\d+)\.0+$", "$1").replace("", None)


def spelt_as_missing(labels: pl.Series) -> pl.Series:
    """Which labels are what programs write for a missing value."""
    return labels.str.contains(_MISSING).fill_null(False)


def case_problem(column: str, labels: pl.Series) -> str | None:
    """A sentence on the labels that differ only in letter case, if there are any."""
    spellings = defaultdict(list)
    for label in labels.drop_nulls().unique().sort():
        spellings[label.casefold()].append(repr(label))
    ambiguous = [" and ".join(same) for same in spellings.values() if len(same) > 1]
    if not ambiguous:
        return None
    return (
        f"in {column!r}, the labels {'; '.join(ambiguous[:5])} differ only in letter case. Spell "
        "them alike if they mean the same, and otherwise rename one."
    )
