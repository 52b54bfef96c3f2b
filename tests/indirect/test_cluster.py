"""Experiments and forecast evaluations on a Dask cluster of this machine, with the same numbers."""

import socket
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

import main
from tests.indirect.models import NK3_DATA, study
from wold.core import InputError, run
from wold.core.numerics.cluster import spread
from wold.core.numerics.parallel import Stopped, Workers
from wold.core.study.examples import RESOURCES

distributed = pytest.importorskip("distributed")

MOUNT = (
    f"import sys; sys.path.insert(0, {str(Path(main.__file__).parent)!r}); import main; main.mount_package()"
)


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        preload=[MOUNT],
    ) as started:
        yield started


def tasks_run(cluster):
    return cluster.scheduler.n_tasks


@pytest.mark.parametrize(
    ("keys", "table"),
    [
        (study(method="power", samples=40, simulations=60, falseness=[0, 5]), "power"),
        (study(method="bias", samples=3, simulations=40, calibrated=["sigma", "phi_y", "phi_pi"]), "bias"),
        (
            study("y = a*y(-1) + e\na = 0.5", kind="nonlinear", method="power", samples=100, simulations=50),
            "power",
        ),
        (study("y = a*y(-1) + e\na = 0.5", kind="nonlinear", method="bias", samples=3), "bias"),
        ({"models": {"m": {"kind": "bvar", "variables": ["y", "r"], "draws": 100}}}, "evaluation"),
    ],
)
def test_the_numbers_are_the_same(cluster, keys, table):
    before = tasks_run(cluster)
    there = run(keys, data=NK3_DATA, cluster=cluster.scheduler_address)["m"].table(table)
    assert tasks_run(cluster) > before + 2
    pd.testing.assert_frame_equal(there, run(keys, 1, data=NK3_DATA)["m"].table(table), check_exact=True)


def test_from_the_command_line(cluster, tmp_path):
    path, before = tmp_path / "study.toml", tasks_run(cluster)
    model = (RESOURCES / "models" / "nk3.mod").as_posix()
    path.write_text(
        f'format = 1\n[models.m]\nkind = "equations"\nfile = "{model}"\nmethod = "power"\nsamples = 8\n'
    )
    assert main.main(["run", str(path), "--out", str(tmp_path), "--cluster", cluster.scheduler_address]) == 0
    assert tasks_run(cluster) > before and (tmp_path / "m" / "power.csv").exists()


def test_a_mistake_comes_back_and_stop_is_prompt(cluster):
    def mistake(chunk, workers):
        raise InputError("Wrong.", "there")

    workers = Workers(cluster=cluster.scheduler_address)
    with pytest.raises(InputError, match="there: Wrong"):
        list(spread(mistake, [1], workers))
    threading.Timer(0.3, workers.stop.set).start()
    finished = []
    with pytest.raises(Stopped):
        finished += spread(lambda chunk, _: time.sleep(2), [1], workers)
    assert not finished


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("wold.core.numerics.cluster._SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cluster: No Dask scheduler answers"):
            run(study(method="power", samples=8), cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
