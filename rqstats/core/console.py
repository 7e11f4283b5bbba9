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
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


class Reporter:
    """Tells the user what is happening, and keeps the warnings for the manifest."""

    def __init__(self, quiet: bool = False, warns: bool = True, stream: str = "stderr") -> None:
        self.quiet = quiet
        self.warns = warns
        self.stream = stream
        self.warnings: list[str] = []

    def say(self, message: str) -> None:
        if not self.quiet:
            print(printable(message), file=getattr(sys, self.stream), flush=True)

    def warn(self, message: str) -> None:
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
        """A log file gets a line now and then, in place of a bar."""
        start = last = time.monotonic()
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done, last
            done += amount
            now = time.monotonic()
            if now - last >= _SECONDS_BETWEEN_LINES and 0 < done < total:
                last = now
                left = timedelta(seconds=round((now - start) * (total / done - 1)))
                self.say(f"{label}: {done / total:.0%}, about {left} left")

        return advance
