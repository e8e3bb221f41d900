"""The kernels' cache, tried on a function that compiles in a moment."""

import errno
import os
import shutil
import subprocess
import sys

import numba
import pytest

from nirclf.learners.glm.kernels.jit import kernel


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(folder))
    return folder


def new_kernel():
    """The same kernel each time, as a new process would define it."""

    def double(value):
        return 2 * value

    return kernel(double)


def runs_from_cache(double):
    assert double(21) == 42
    return bool(double.stats.cache_hits)


def zero_the_middle(content):
    middle = len(content) // 2
    return content[:middle] + bytes(200) + content[middle + 200 :]


def fill_the_disk(monkeypatch):
    def refuse(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-20], zero_the_middle])
def test_a_damaged_file_is_compiled_again_and_replaced(cache, pattern, damage):
    assert not runs_from_cache(new_kernel())
    (file,) = cache.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert not runs_from_cache(new_kernel())
    assert runs_from_cache(new_kernel())


def test_a_full_disk_leaves_the_run_uncached(cache, monkeypatch):
    fill_the_disk(monkeypatch)
    assert not runs_from_cache(new_kernel())
    assert not list(cache.rglob("*.nb*"))


def test_a_damaged_index_that_cannot_be_replaced_is_ignored(cache, monkeypatch):
    runs_from_cache(new_kernel())
    (index,) = cache.rglob("*.nbi")
    index.write_bytes(b"")
    fill_the_disk(monkeypatch)
    assert not runs_from_cache(new_kernel())


def test_a_folder_that_cannot_be_written_leaves_the_run_uncached(cache):
    double = new_kernel()
    shutil.rmtree(cache)
    cache.touch()  # a file in its place stops even root, which permissions would not
    assert not runs_from_cache(double)


def test_disabling_the_compiler_is_refused_in_one_line():
    done = subprocess.run(
        [sys.executable, "-m", "nirclf", "evaluate", "--demo", "--lambda", "0.1"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "NUMBA_DISABLE_JIT" in done.stderr
    assert len(done.stderr.splitlines()) == 1
