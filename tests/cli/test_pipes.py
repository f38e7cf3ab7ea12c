"""A pipe gives what a file gives, however late its mappings come, and leaves nothing behind."""

import functools
import os
import subprocess

import pytest

from support.history import History, write_records
from support.perf_data import PerfData
from support.perf_records import FINISHED_ROUND, Other, Sample
from support.profgen import profile_of_one_process
from support.tools import HWPGO, TIMEOUT_SECONDS, hwpgo, limit_file_size

pytestmark = pytest.mark.quick

BASE = 0x5500_0000_0000
# More than is kept in memory.
PADDING = [Other(63, bytes(60_000)), FINISHED_ROUND] * 50


def piped(contents, *arguments, folder, **options):
    return subprocess.run(
        [HWPGO, *arguments, "-"],
        input=contents,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        env=os.environ | {"TMPDIR": str(folder)},
        **options,
    )


@pytest.fixture
def late(binary, recording, tmp_path):
    """A recording whose mappings and forks follow all samples, and its profile."""
    history = History(binary, recording)
    history.launch(10, BASE)
    history.run_binary(10, BASE)
    history.fork(10, 11)
    history.run_binary(11, BASE)
    samples = [each for each in history.records if isinstance(each, Sample)]
    others = [each for each in history.records if not isinstance(each, Sample)]
    path = write_records([*samples[:3], *PADDING, *samples[3:], *PADDING, *others], tmp_path / "a")
    return path, profile_of_one_process(binary, history.expected_stacks, tmp_path)


@pytest.mark.parametrize("pipe_mode", [False, True])
def test_mappings_at_the_end(pipe_mode, late, binary, tmp_path):
    path, expected = late
    contents = PerfData.read(path).write(path, pipe=pipe_mode).read_bytes()
    (tmp_path / "tmp").mkdir()
    flags = ["--binary", binary, "--format=text", "-o", "-"]
    result = piped(contents, "convert", *flags, folder=tmp_path / "tmp")
    assert result.stdout.decode() == expected and b"warning" not in result.stderr
    assert not list((tmp_path / "tmp").iterdir())


def test_no_room_for_the_copy(late, tmp_path):
    contents = late[0].read_bytes()
    full = functools.partial(limit_file_size, 1000, ignores_signal=True)
    for result in (
        piped(contents, "inspect", folder=tmp_path, preexec_fn=full),
        piped(contents, "inspect", folder=tmp_path / "missing"),
    ):
        assert (result.returncode, result.stdout) == (1, b"")
        assert str(tmp_path).encode() in result.stderr and b"set TMPDIR" in result.stderr


def test_the_copy_is_compressed(recording, tmp_path):
    data = PerfData.read(recording)
    data.records += data.samples * (1 + 8_000_000 // recording.stat().st_size)
    path = data.write(tmp_path / "long.data")
    small = functools.partial(limit_file_size, path.stat().st_size // 5, ignores_signal=True)
    result = piped(path.read_bytes(), "count", "-o", "-", folder=tmp_path, preexec_fn=small)
    hwpgo("count", "-o", tmp_path / "counts", path)
    assert result.stdout == (tmp_path / "counts").read_bytes()


def test_a_short_recording_needs_no_folder(recording, tmp_path):
    data = PerfData.read(recording)
    data.records = data.records[:100]
    path = data.write(tmp_path / "short.data")
    result = piped(path.read_bytes(), "script", folder=tmp_path / "missing")
    assert result.stdout.decode() == hwpgo("script", path).stdout != ""
