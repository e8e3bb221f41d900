"""What only shows in a real process: imports, signals, pipes and terminals."""

import os
import signal
import subprocess
import sys
import time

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


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_copy_of_piped_data(tmp_path, number):
    with subprocess.Popen(
        [*NIRCLF, "inspect", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not any(tmp_path.glob(".nirclf*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(30), process.stderr.read()) == (128 + number, b"Interrupted.\n")
    assert not any(tmp_path.iterdir())


@posix
@pytest.mark.parametrize(("gate", "status"), [("error<0", 1), ("error<1", 0)])
def test_closed_streams_do_not_change_the_status(gate, status):
    command = [*NIRCLF, "evaluate", *BASE, "--lambda", "0.05", "--require", gate]
    assert subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *command]).returncode == status
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == status
    os.close(writer)


def test_redirected_output_is_utf8_in_any_locale(cli, write):
    data = write(spectra(40, 4).replace({"Low": "合格", "High": "不良"}))
    cli.ok("evaluate", data, "--lambda", 0.01, "--save", "m.json")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*NIRCLF, "predict", "m.json", data], capture_output=True, env=environment
    )
    assert "合格" in done.stdout.decode()
