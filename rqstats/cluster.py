"""Hand joblib's pieces to an existing Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from joblib import ParallelBackendBase

from rqstats.errors import MissingDependencyError, RqstatsError, blame

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30


class Cluster(ParallelBackendBase):  # type: ignore[misc]
    """Each piece goes whole to the scheduler, which can then repeat it if its worker dies.

    joblib's own Dask backend keeps large arguments only on workers, waits for ever on a piece
    that Dask gives up, and runs pieces locally while the cluster has one thread.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self.client = client
        self.jobs = max(2, int(sum(client.nthreads().values())))  # joblib takes 1 to mean "here"

    def effective_n_jobs(self, n_jobs: int) -> int:
        return self.jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        with blame("Work cannot be sent to the cluster. Check its scheduler, and your plug-ins"):
            future = self.client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except (KilledWorker, CancelledError) as error:
            raise RqstatsError(
                "The cluster gave up a piece of work: its workers kept dying, or the scheduler "
                "stopped. Check their logs and memory, and run again; finished pieces are kept."
            ) from error


@contextmanager
def connect(scheduler: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingDependencyError(
            "--scheduler needs Dask. Install the extra rqstats[dask]: in a clone of rqstats, "
            'run pip install ".[dask]".'
        ) from error
    logging.getLogger("distributed.client").setLevel(logging.ERROR)
    with blame(f"Cannot reach a Dask scheduler at {scheduler}. Check that it is running"):
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        with blame(f"The Dask scheduler at {scheduler} has no workers. Start some"):
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        yield Cluster(client)
