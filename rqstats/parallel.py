"""Run pieces of work through joblib, on local cores or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pickle import PicklingError
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from rqstats.cluster import Cluster, connect
from rqstats.errors import InputError, RqstatsError

Result = TypeVar("Result")


def _numbered(number: int, piece: partial[Any], /, *args: Any) -> tuple[int, Any]:
    # One BLAS thread a worker avoids oversubscription, and makes rounding independent of --jobs.
    with threadpool_limits(1):
        return number, piece(*args)


@dataclass(frozen=True)
class Workers:
    jobs: int
    cluster: Cluster | None = None

    def run(
        self, pieces: Sequence[partial[Result]], *, threads: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """Yield each piece's position and result as it finishes.

        `threads` suits pieces that spend their time in compiled code.
        """
        config: dict[str, Any] = {"backend": "loky", "inner_max_num_threads": 1}
        if self.cluster:
            config = {"backend": self.cluster}
        elif threads:
            config = {"backend": "threading"}
        jobs = self.jobs if self.cluster or len(pieces) > 1 else 1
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
def start_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    with threadpool_limits(1):
        if scheduler is None:
            yield Workers(jobs or cpu_count())
        else:
            with connect(scheduler) as cluster:
                yield Workers(cluster.jobs, cluster)
