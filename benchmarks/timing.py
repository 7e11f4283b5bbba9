"""Time calls and whole commands."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import psutil

Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def timed(call: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2], result


def command(*arguments: object, watch: bool = True, **where: Any) -> Cost:
    """Memory is the peak over time of all the command's processes, shared pages counted once.

    To `watch` it costs processor time, and without that it is 0.
    """
    start = time.perf_counter()
    peak = 0
    line = [sys.executable, "-m", "rqstats", *map(str, arguments), "--quiet"]
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, **where)
    while watch and process.poll() is None:
        with suppress(psutil.Error):
            uses = [
                member.memory_full_info() for member in (process, *process.children(recursive=True))
            ]
            peak = max(peak, sum(getattr(use, "pss", use.rss) for use in uses))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.25)
    if process.wait():
        raise SystemExit(f"{' '.join(line)} failed")
    return Cost(time.perf_counter() - start, peak / 1e6)
