"""What only shows in a real process: imports, signals, pipes and terminals."""

import os
import signal
import subprocess
import sys

import pytest

from tests.conftest import BASE
from tests.samples import spectra

NIRCLF = [sys.executable, "-m", "nirclf"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nirclf", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_each_command_loads_only_what_it_needs(cli):
    assert not imported("evaluate", "--help") & {"numpy", "pandas", "numba", "matplotlib"}
    fitting = imported("evaluate", *BASE, "--lambda", 0.05, "--save", "m.json")
    assert "numba" in fitting
    assert not fitting & {"sklearn", "matplotlib"}
    assert not imported("predict", "m.json", BASE[2]) & {"numba", "sklearn", "matplotlib", "scipy"}


@posix
def test_a_terminal_shows_progress_and_ctrl_c_ends_the_run():
    import pty

    screen, terminal = pty.openpty()
    command = [*NIRCLF, "evaluate", "--demo", "--splits", "50000"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=environment,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job ignores it
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Validating l1" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stdout.read()) == (130, b"")
    os.close(screen)


@posix
def test_a_closed_pipe_ends_quietly(cli, write):
    data = write(spectra(5000, 12))
    cli.ok("evaluate", data, "--lambda", 0.05, "--save", "m.json")
    with subprocess.Popen(
        [*NIRCLF, "predict", "m.json", data], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@posix
def test_a_failed_gate_survives_a_closed_pipe():
    command = [*NIRCLF, "evaluate", *BASE, "--lambda", "0.05", "--require", "error<0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait() == 1


def test_two_first_runs_at_once_each_say_so_and_leave_a_working_cache(tmp_path):
    command = [*NIRCLF, "evaluate", *BASE, "--lambda", "0.05"]
    options = {
        "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
    }
    one, other = (
        process.communicate()
        for process in [subprocess.Popen(command, **options) for _ in range(2)]
    )
    assert one == other
    assert one[1].count(b"Compiling") == 1
    assert subprocess.Popen(command, **options).communicate() == (one[0], b"")
