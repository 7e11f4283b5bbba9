"""Finished pieces of a run, as plain arrays under a digest of all that they depend on."""

import hashlib
import io
from collections import Counter
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rqstats
from rqstats.console import Reporter
from rqstats.errors import InputError
from rqstats.io.output import whole_file
from rqstats.study.fingerprint import fingerprint, own_version

Arrays = dict[str, NDArray[Any]]
_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")


@dataclass
class Cache:
    folder: Path | None
    reporter: Reporter
    reused: Counter[str] = field(default_factory=Counter)
    computed: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._software = (rqstats.__version__, own_version(), *map(version, _LIBRARIES))

    def key(self, *depends_on: object) -> str:
        return fingerprint(self._software, depends_on)

    def load(self, key: str, what: str) -> Arrays | None:
        """None for a piece that is absent or damaged."""
        try:
            stored = (self.folder / key).read_bytes() if self.folder else b""
        except OSError:
            return None
        if stored[:32] != _seal(key, stored[32:]):
            return None
        self.reused[what] += 1
        return dict(np.load(io.BytesIO(stored[32:]), allow_pickle=False))

    def save(self, key: str, what: str, arrays: Arrays) -> None:
        self.computed[what] += 1
        if self.folder is None:
            return
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        try:
            with whole_file(self.folder / key) as path:
                path.write_bytes(_seal(key, buffer.getvalue()) + buffer.getvalue())
        except InputError as error:
            self.reporter.warn(f"The run goes on without its cache ({error.__cause__}).")
            self.folder = None

    def say_reuse(self) -> None:
        if not self.reused:
            self.reporter.say("Reused nothing from the cache." if self.folder else "Used no cache.")
            return
        computed = ", ".join(self.computed) or "nothing"
        reused = ", ".join(
            f"{what} ({done} of {done + self.computed[what]} pieces)"
            if self.computed[what]
            else what
            for what, done in self.reused.items()
        )
        self.reporter.say(f"Reused from the cache: {reused}. Computed: {computed}.")


def _seal(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()
