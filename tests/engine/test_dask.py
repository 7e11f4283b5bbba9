"""A real cluster of processes on loopback."""

import os
import socket
import sys
from functools import partial
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

import rqstats
from rqstats.core.options import Options
from rqstats.core.parallel import start_workers
from rqstats.schemas.result_tables import INFERENCE_TABLES

from builders import FLAGS, assert_same_tables, labelled_spectra, write_study

# The first worker to get here after the file `kill` appears takes the file, and dies.
PLUGIN = """
import os
import rqstats
from sklearn.linear_model import Ridge

def die_once(marker):
    try:
        os.remove(os.path.join({folder!r}, marker))
    except FileNotFoundError:
        return
    os._exit(1)

@rqstats.register_measure("mine", better="lower")
def mine(clean, perturbed):
    if clean.id == "s0200":
        die_once("kill-measuring")
    return abs(perturbed.intensity - clean.intensity).max()

class Mortal(Ridge):
    def fit(self, x, y):
        if x.std() > 0.5:
            die_once("kill-fitting")
        return super().fit(x, y)

rqstats.register_model("mortal")(lambda grid, seed: {{"only": Mortal()}})
"""


def cluster_of(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


def test_a_cluster_gives_the_local_tables_also_when_workers_die(command):
    write_study('model = "mortal"')
    labelled_spectra(300).write_parquet("spectra.parquet")
    Path("plugin.py").write_text(PLUGIN.format(folder=str(Path.cwd())))
    run = ("run", "study.toml", "--plugin", "plugin.py", "--no-cache", *FLAGS)
    command(*run, "-o", "local")
    with cluster_of(2) as cluster:
        command(*run, "-o", "whole", "--scheduler", cluster.scheduler_address)
        for marker in ("kill-measuring", "kill-fitting"):
            Path(marker).touch()
        command(*run, "-o", "killed", "--scheduler", cluster.scheduler_address)
    assert not list(Path().glob("kill-*"))
    for folder in ("whole", "killed"):
        assert_same_tables(
            *map(rqstats.read_results, (folder, "local")),
            [*INFERENCE_TABLES, "metrics", "outcomes"],
        )


def test_a_lone_worker_does_the_work_and_a_deadly_piece_is_an_error():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        cluster_of(1) as cluster,
        start_workers(Options(scheduler=cluster.scheduler_address)) as workers,
    ):
        assert dict(workers.run([partial(os.getpid)]))[0] != os.getpid()
        with pytest.raises(rqstats.RqstatsError, match="workers kept dying"):
            list(workers.run([partial(os._exit, 1)]))
    with pytest.raises(rqstats.InputError, match="cannot be sent to the cluster"):
        list(workers.run([partial(os.getpid)]))


def test_an_unreachable_scheduler_is_a_clear_error(command, monkeypatch):
    monkeypatch.setattr("rqstats.core.dask_workers._CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = command("run", write_study(), "--scheduler", address, status=2).stderr
    assert f"Cannot reach a Dask scheduler at {address}" in message


def test_without_dask_the_exit_status_is_3(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "rqstats[dask]" in command("run", write_study(), "--scheduler", "any", status=3).stderr
