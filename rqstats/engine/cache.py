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
from rqstats.core.errors import InputError, quoted
from rqstats.engine.keys import Digested, Keys, is_lasting, software
from rqstats.io.output import whole_file
from rqstats.io.workspaces import recover

_SEAL_BYTES = 32


class Cache:
    """This run's pieces in memory, and all runs' in a folder, if there is one."""

    def __init__(self, folder: str | PathLike[str] | None, reporter: Reporter) -> None:
        self.folder = None if folder is None else Path(folder)
        if self.folder:
            recover(self.folder)
        self.reporter = reporter
        self.held: dict[str, Arrays] = {}  # tasks may test the same spectra
        self.reused = Counter[str]()
        self.computed = Counter[str]()
        self._keys = Keys()
        self._software = software()

    def keys(self, call: object, items: Sequence[object]) -> list[str]:
        """The key of the call's result for each item."""
        shared = Digested(self._keys.of([self._software, call]))
        return [self._keys.of([shared, item]) for item in items]

    def has(self, key: str, what: str) -> bool:
        """Whether the piece is now in `held`. A damaged one is absent."""
        if key not in self.held and self.folder and is_lasting(key):
            with suppress(OSError):
                stored = (self.folder / key).read_bytes()
                payload = stored[_SEAL_BYTES:]
                if stored[:_SEAL_BYTES] == _seal(key, payload):
                    self.held[key] = dict(np.load(io.BytesIO(payload), allow_pickle=False))
                    self.reused[what] += 1
                    os.utime(self.folder / key)
        return key in self.held

    def save(self, key: str, what: str, arrays: Arrays) -> None:
        """Hold a piece, and store it unless it records a failure, whose cause may pass."""
        self.computed[what] += 1
        self.held[key] = arrays
        if self.folder is None or not is_lasting(key) or len(arrays.get("failure", ())):
            return
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)  # type: ignore[arg-type]
        try:
            with whole_file(self.folder / key) as path:
                path.write_bytes(_seal(key, buffer.getvalue()) + buffer.getvalue())
        except InputError as error:
            self.reporter.warn(f"The run goes on without its cache ({error.__cause__}).")
            self.folder = None

    def prune(self) -> None:
        """Beyond the limit, delete the pieces that were used longest ago, and nothing else."""
        pieces = self.folder.glob("[0-9a-f]" * 64) if self.folder else ()
        size = 0
        with suppress(OSError):  # another run may be doing the same
            for path in sorted(pieces, key=lambda piece: -piece.stat().st_mtime_ns):
                size += path.stat().st_size
                if size > limits.CACHE_BYTES:
                    path.unlink()

    def say_reuse(self) -> None:
        """Tell the user what was reused, and what never can be."""
        if self.folder and self._keys.unversioned:
            self.reporter.say(
                f"What {quoted(sorted(self._keys.unversioned))} computes is not cached, since it "
                "was registered without a `version`."
            )
        if not self.reused:
            self.reporter.say("Reused nothing from the cache." if self.folder else "Used no cache.")
            return
        computed = ", ".join(self.computed) or "nothing"
        reused = ", ".join(
            f"{what} ({pieces} of {pieces + self.computed[what]} pieces)"
            if self.computed[what]
            else what
            for what, pieces in self.reused.items()
        )
        self.reporter.say(f"Reused from the cache: {reused}. Computed: {computed}.")


def _seal(key: str, payload: bytes) -> bytes:
    """The digest in front of a stored piece, which shows damage or a wrong name."""
    return hashlib.sha256(key.encode() + payload).digest()
