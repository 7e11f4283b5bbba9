"""Notes, warnings and progress on standard error."""

import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rqstats.core.errors import RqstatsWarning

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 10


def printable(text: str, keep: str = "\n") -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


class Reporter:
    """Tells the user what is happening, and keeps the warnings for the manifest."""

    def __init__(self, quiet: bool = False, warns: bool = True, stream: str = "stderr") -> None:
        self.quiet = quiet
        self.warns = warns
        self.stream = stream
        self.warnings: list[str] = []
        self.cluster_nouns: dict[str, str] = {}  # the user's word for each task's, such as "wells"

    def cluster_noun(self, task: str) -> str:
        """What to call the task's clusters."""
        return self.cluster_nouns.get(task, "clusters")

    def say(self, message: str) -> None:
        """Print a note, unless it is to be quiet."""
        if not self.quiet:
            print(printable(message), file=getattr(sys, self.stream), flush=True)

    def warn(self, message: str) -> None:
        """Raise a warning and keep it, once for each message."""
        if message not in self.warnings:
            self.warnings.append(message)
            if self.warns:
                warnings.warn(printable(message), RqstatsWarning, stacklevel=2)

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        """Yield a function to call with each finished amount of work."""
        if self.quiet or not sys.stderr.isatty():
            yield self._progress_lines(label, total)
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(
            console=Console(stderr=True), transient=True, speed_estimate_period=3600
        ) as bar:
            task = bar.add_task(escape(printable(label)), total=total)
            yield lambda amount: bar.advance(task, amount)

    def _progress_lines(self, label: str, total: float) -> Callable[[float], None]:
        """A function that prints the progress now and then, for a log file."""
        start = last = time.monotonic()
        finished = 0.0

        def advance(amount: float) -> None:
            nonlocal finished, last
            finished += amount
            now = time.monotonic()
            if now - last >= _SECONDS_BETWEEN_LINES and 0 < finished < total:
                last = now
                left = timedelta(seconds=round((now - start) * (total / finished - 1)))
                self.say(f"{label}: {finished / total:.0%}, about {left} left")

        return advance
