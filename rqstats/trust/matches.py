"""A library's hit list for each new spectrum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints
from rqstats.models.library import Library
from rqstats.schemas.tables import dtypes
from rqstats.trust.kept_model import KeptModel

_HITS = 5
_HITS_DRAWN = 3
MOST_DRAWN = 48


@dataclass
class Matches:
    """The hit lists so far, and the curves of the first."""

    kept: KeptModel
    library: Library

    def __post_init__(self) -> None:
        self._blocks: list[tuple[Ints, Ints, Floats]] = []
        self.curves: list[tuple[int, str, Floats]] = []  # a spectrum's place, what it is, an input

    @classmethod
    def of(cls, kept: KeptModel) -> "Matches | None":
        head: Any = kept.model.estimator.head
        return cls(kept, head) if isinstance(head, Library) else None

    def add(self, places: Ints, x: Floats) -> None:
        """For these inputs, which have these places among all."""
        if not len(places):
            return
        hits, similarities = self.library.hits(self.kept.model.estimator.front.transform(x), _HITS)
        self._blocks.append((places, hits, similarities))
        inputs = self.kept.entries.inputs if self.kept.entries else self.library.spectra
        room = MOST_DRAWN - sum(what == "query" for _, what, _ in self.curves)
        for place, query, best in zip(places[:room].tolist(), x, hits, strict=False):
            self.curves.append((place, "query", query.copy()))
            self.curves += (
                (place, f"match {rank}", inputs[hit])
                for rank, hit in enumerate(best[:_HITS_DRAWN], 1)
            )

    def table(self, ids: pl.Series) -> pl.DataFrame:
        """The table `matches`."""
        if not self._blocks:
            return pl.DataFrame(schema=dtypes("matches"))
        places, hits, similarities = map(np.concatenate, zip(*self._blocks, strict=True))
        order = places.argsort()
        names = {number: name for name, number in (self.kept.classes or {}).items()}
        classes = pl.Series([names[number] for number in self.library.classes.tolist()])
        entries = self.kept.entries.ids if self.kept.entries else [None] * len(classes)
        columns = {
            "spectrum_id": ids.gather(places[order].repeat(hits.shape[1])),
            "rank": np.tile(np.arange(hits.shape[1]) + 1, len(places)),
            "class": classes.gather(hits[order].ravel()),
            "library_id": pl.Series(entries, dtype=pl.String).gather(hits[order].ravel()),
            "similarity": similarities[order].ravel(),
        }
        return pl.DataFrame(columns, dtypes("matches"))
