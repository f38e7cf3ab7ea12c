"""`hwpgo record` keeps the file that it replaces, by either method."""

import os
import signal
from pathlib import Path

import pytest

from support.made_up_machine import machine
from support.recorder import program, started, status_field, wait_for_samples, wait_until
from support.tools import HWPGO, TIMEOUT_SECONDS, hwpgo, perf_script, run

DATA = Path("perf.data")
OLD = Path("perf.data.old")


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture(params=["software", "hardware"])
def method(request, tmp_path, monkeypatch):
    for name, value in machine(tmp_path, "GenuineIntel-6-8F-4").items():
        monkeypatch.setenv(name, value)
    return request.param


def record(*words, method="software", **options):
    return hwpgo("record", "--method", method, *words, **options)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "events.log"}


def lay_out(contents):
    for name in files():
        os.unlink(name)
    for name, content in contents.items():
        Path(name).write_bytes(content)


@pytest.mark.parametrize(
    "before",
    [{}, {"a": b"first"}, {"a": b"second", "a.old": b"first"}, {"a": b"", "a.old": b"first"}],
)
def test_the_same_files_are_kept_as_by_perf(before):
    lay_out(before)
    run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "a", "true")
    by_perf = files()
    lay_out(before)
    record("-o", "a", "--", "true")
    assert files() | {"a": None} == by_perf | {"a": None}
    assert Path("a").read_bytes().startswith(b"PERFILE2")


def test_commands_that_fail_at_once_do_not_push_out_a_recording(method):
    record("--", program("ratios"), method=method)
    good = DATA.read_bytes()
    for command, status in ("exit 3", 3), ("exit 3", 3), ("kill -KILL $$", -signal.SIGKILL):
        record("--", "sh", "-c", command, method=method, status=status)
        assert OLD.read_bytes() == good != DATA.read_bytes()


def test_recordings_without_samples_do_not_push_out_a_recording(method):
    lay_out({"perf.data": b"first"})
    with started("sleep", 300) as idle:
        wait_until(lambda: status_field(idle.pid, "State") == "S")
        for _ in range(2):
            record("--pid", idle.pid, "--duration", "0.05", method=method)
            assert OLD.read_bytes() == b"first" and perf_script(DATA, "-F", "tid") == []


def test_an_early_failure_costs_neither_of_two_recordings(method):
    before = {"perf.data": b"second", "perf.data.old": b"first"}
    lay_out(before)
    messages = record("--", "false", method=method, status=1).stderr
    assert "is still the earlier recording" in messages
    record("--", "./missing", method=method, status=127)
    record("-F", 1, "-c", 1, "--", "true", method=method, status=2)
    assert files() == before


def test_a_failure_with_samples_is_a_recording(method):
    lay_out({"perf.data": b"second", "perf.data.old": b"first"})
    result = record("--", "sh", "-c", f"{program('ratios')}; exit 3", method=method, status=3)
    assert "kept as perf.data.old" in result.stderr
    assert OLD.read_bytes() == b"second" and perf_script(DATA, "-F", "ip")


@pytest.mark.parametrize("older", [{}, {"perf.data.old": b"first"}])
def test_a_kill_leaves_both_recordings(older, method):
    lay_out({"perf.data": b"second"} | older)
    command = (HWPGO, "record", "--method", method, "--", program("tree"), "serve")
    with started(*command) as process:
        wait_until(lambda: OLD.exists() and OLD.read_bytes() == b"second")
        wait_for_samples(DATA)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait(TIMEOUT_SECONDS)
    assert files().keys() == {"perf.data", "perf.data.old"} and OLD.read_bytes() == b"second"


def test_a_link_stays_and_its_target_is_kept():
    Path("store").mkdir()
    Path("store/run").write_text("first")
    DATA.symlink_to("store/run")
    record("--", "true")
    assert DATA.is_symlink() and DATA.read_bytes().startswith(b"PERFILE2")
    assert Path("store/run.old").read_text() == "first"


def test_a_link_in_the_place_of_the_old_file_is_not_followed():
    lay_out({"perf.data": b"second", "notes": b"mine"})
    OLD.symlink_to("notes")
    record("--", "true")
    assert OLD.read_bytes() == b"second" and Path("notes").read_bytes() == b"mine"


def test_streams_are_not_renamed():
    lay_out({"perf.data": b"first", "-": b"dash"})
    os.mkfifo("pipe")
    script = 'cat pipe > /dev/null & for o in pipe - /dev/null; do "$@" -o $o true || exit; done'
    run("sh", "-c", script, "sh", HWPGO, "record", "--method", "software")
    assert Path("pipe").is_fifo()
    os.unlink("pipe")
    assert files() == {"perf.data": b"first", "-": b"dash"}


@pytest.mark.parametrize("name", ["perf.data", "n" * 254])
def test_a_file_that_cannot_be_kept_is_refused_before_the_command_runs(name):
    Path(name).write_text("first")
    OLD.mkdir()
    result = record("-o", name, "--", "echo", "ran", status=1)
    assert "cannot be kept as" in result.stderr and result.stdout == ""
    assert Path(name).read_text() == "first"
