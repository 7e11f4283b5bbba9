"""Finished pieces of a run, as plain arrays under a digest of all that they depend on."""

import hashlib
import io
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np

from rqstats.core import limits
from rqstats.core.arrays import Arrays
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError
from rqstats.engine.fingerprint import fingerprint, software
from rqstats.io.output import whole_file


class Cache:
    def __init__(
        self, folder: str | PathLike[str] | None, reporter: Reporter, code: Sequence[object]
    ) -> None:
        self.folder, self.reporter = None if folder is None else Path(folder), reporter
        self.held: dict[str, Arrays] = {}  # this run's pieces; tasks may test the same spectra
        self.reused, self.computed = Counter[str](), Counter[str]()
        # Running a plug-in may change what it holds.
        self._described = {id(one): fingerprint(one) for one in dict.fromkeys(code)}
        self._software = software()

    def keys(self, call: object, items: Sequence[object]) -> list[str]:
        shared = fingerprint(self._software, call, known=self._described)
        return [fingerprint(shared, item, known=self._described) for item in items]

    def has(self, key: str, what: str) -> bool:
        """A piece that is damaged is absent."""
        if key not in self.held and self.folder:
            with suppress(OSError):
                stored = (self.folder / key).read_bytes()
                if stored[:32] == _seal(key, stored[32:]):
                    self.held[key] = dict(np.load(io.BytesIO(stored[32:]), allow_pickle=False))
                    self.reused[what] += 1
                    os.utime(self.folder / key)
        return key in self.held

    def save(self, key: str, what: str, arrays: Arrays) -> None:
        self.computed[what] += 1
        self.held[key] = arrays
        if self.folder is None or len(arrays.get("failure", ())):  # its cause may pass
            return
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        try:
            with whole_file(self.folder / key) as path:
                path.write_bytes(_seal(key, buffer.getvalue()) + buffer.getvalue())
        except InputError as error:
            self.reporter.warn(f"The run goes on without its cache ({error.__cause__}).")
            self.folder = None

    def prune(self) -> None:
        """Beyond the limit, delete the pieces that were used longest ago, and nothing else."""
        pieces, size = self.folder.glob("[0-9a-f]" * 64) if self.folder else (), 0
        with suppress(OSError):  # another run may be doing the same
            for path in sorted(pieces, key=lambda one: -one.stat().st_mtime_ns):
                if (size := size + path.stat().st_size) > limits.CACHE_BYTES:
                    path.unlink()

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
