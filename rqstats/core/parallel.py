"""Run pieces of work on local cores, through joblib, or on a Dask cluster."""

import gc
import secrets
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib import import_module
from pickle import PicklingError
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from rqstats.core.dask_workers import connect, submit_all
from rqstats.core.errors import InputError, RqstatsError, sendable_errors
from rqstats.core.options import Options

Result = TypeVar("Result")


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import can have added one."""
    return ThreadpoolController()


def _one_thread() -> Any:
    """One BLAS thread avoids oversubscription, and makes rounding independent of --jobs."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


def _numbered(number: int, piece: partial[Any], /, *args: Any) -> tuple[int, Any]:
    """Run a piece, and return its result with its number."""
    with _one_thread(), sendable_errors():
        return number, piece(*args)


def _begin(run_id: str, *modules: str) -> None:
    """Start a worker, and import the modules that its pieces need."""
    # With its own id, a run gets fresh processes: those of the last one hold that one's code.
    gc.disable()  # collections would add a third to the large imports
    for name in modules:
        import_module(name)
    gc.freeze()
    gc.enable()


@dataclass(frozen=True)
class Workers:
    """Local processes or threads, or a Dask cluster."""

    jobs: int
    client: Any = None  # Dask's
    jobs_given: bool = True
    modules: tuple[str, ...] = ()  # which each process imports as it starts
    run_id: str = field(default_factory=secrets.token_hex)

    def run(
        self, pieces: Sequence[partial[Result]], *, threads: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """Yield each piece's position and result as it finishes.

        `threads` suits pieces that spend their time in compiled code.
        """
        if self.client:
            yield from submit_all(
                self.client, [partial(_numbered, *piece) for piece in enumerate(pieces)]
            )
            return
        # joblib keeps its processes only while these stay the same, so they hold for a whole run.
        begin = self.run_id, *self.modules
        fresh = {"inner_max_num_threads": 1, "initializer": _begin, "initargs": begin}
        config = {"backend": "threading"} if threads else {"backend": "loky", **fresh}
        jobs = self.jobs if len(pieces) > 1 else 1
        # Arrays go as plain arguments, which joblib shares between pieces.
        calls = (
            delayed(_numbered)(number, partial(piece.func, **piece.keywords), *piece.args)
            for number, piece in enumerate(pieces)
        )
        try:
            with parallel_config(**config):
                parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            yield from parallel(calls)
        except PicklingError as error:
            raise InputError(
                "A plug-in cannot be sent to other processes. Use --jobs 1."
            ) from error
        except BrokenExecutor as error:
            raise RqstatsError(
                "A worker process died, perhaps for lack of memory. Run again with fewer --jobs; "
                "finished pieces are kept."
            ) from error


@contextmanager
def start_workers(options: Options, modules: tuple[str, ...] = ()) -> Iterator[Workers]:
    """The workers that the options ask for. `modules` are those of the pieces to come."""
    with _one_thread():
        if options.scheduler is None:
            jobs = options.jobs or cpu_count()
            yield Workers(jobs, jobs_given=bool(options.jobs), modules=modules)
        else:
            with connect(options.scheduler) as client:
                yield Workers(max(1, sum(client.nthreads().values())), client)
