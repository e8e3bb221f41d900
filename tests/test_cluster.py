"""A real Dask scheduler and two worker processes on loopback."""

import socket
import subprocess
import sys
import time

import pytest

from nirclf.parallel import cluster
from tests.conftest import BASE
from tests.samples import spectra

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(n_workers=0, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            local.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        command += [
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--local-directory",
            tmp_path_factory.mktemp("dask"),
        ]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield ["--scheduler", local.scheduler_address], workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_output_equals_the_local_one(cli, write, running):
    for command in (
        ["evaluate", *BASE, "--penalty", "l1,l2", "--stability", "--threshold", "f1", "--json"],
        ["search", write(spectra(60, 20)), "--folds", 3, "--json"],
    ):
        assert cli.ok(*command, *running[0]) == cli.ok(*command)


def test_a_killed_worker_changes_nothing(cli, monkeypatch, running):
    (scheduler, workers), wait = running, cluster.ClusterRunner._wait

    def wait_then_kill(self, future):
        result = wait(self, future)
        workers[0].kill()
        return result

    monkeypatch.setattr(cluster.ClusterRunner, "_wait", wait_then_kill)
    command = ["evaluate", "--demo", "--json"]
    assert cli.ok(*command, *scheduler) == cli.ok(*command)
    assert workers[0].poll() is not None


def test_a_scheduler_that_is_not_there(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert f"answers at {address}" in cli.refuses("evaluate", *BASE, "--scheduler", address)


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[dask]" in cli.refuses("evaluate", *BASE, "--scheduler", "127.0.0.1:1")


def test_a_scheduler_that_dies_is_one_line(tmp_path):
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1"]
    command += ["--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as scheduler:
        try:
            address = next(line for line in scheduler.stderr if "Scheduler at" in line).split()[-1]
            fit = [sys.executable, "-m", "nirclf", "evaluate", *BASE, "--scheduler", address]
            with subprocess.Popen(fit, stderr=subprocess.PIPE, text=True) as process:
                next(line for line in scheduler.stderr if "Starting established" in line)
                time.sleep(2)  # until it is waiting for a worker; any moment must do as well
                scheduler.kill()
                message = process.stderr.read()
        finally:
            scheduler.kill()
    assert process.returncode in (2, 3)
    assert "cluster" in message
    assert message.count("\n") == 1, message
