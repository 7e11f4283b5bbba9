"""Hand pieces to an existing Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from rqstats.core.errors import MissingDependencyError, RqstatsError, blame

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30


def submit_all(client: Any, calls: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    """Each piece goes whole to the scheduler, which can then repeat it if its worker dies."""
    from distributed import KilledWorker, as_completed

    with blame("Work cannot be sent to the cluster. Check its scheduler, and your plug-ins"):
        futures = as_completed([client.submit(call, pure=False) for call in calls], client.loop)
    try:
        yield from (future.result() for future in futures)
    except (KilledWorker, CancelledError) as error:
        raise RqstatsError(
            "The cluster gave up a piece of work: its workers kept dying, or the scheduler "
            "stopped. Check their logs and memory, and run again; finished pieces are kept."
        ) from error


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """A client of the Dask cluster at that address."""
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
        yield client
