"""How `hwpgo record` runs perf. A script on PATH swaps the branch event for perf's clock."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.tools import HWPGO, TIMEOUT_SECONDS, hwpgo, perf_script, run

RECORD = ["record", "--event", "branches:u"]
WORK = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"
ENDLESS = f"while [ ! -e stop ]; do {WORK}; done"

WRAPPER = """#!/bin/sh
[ "$1" = record ] || exec {perf} "$@"
echo "$$ $PPID $*" >> perf.log
while shift && [ "$1" != -c ]; do :; done
exec {perf} record -e cpu-clock:u {extra} "$@"
"""


@pytest.fixture(autouse=True)
def wrap_perf(tmp_path, monkeypatch):
    perf = shutil.which("perf")
    assert perf

    def wrap(extra=""):
        (tmp_path / "perf").write_text(WRAPPER.format(perf=perf, extra=extra))
        (tmp_path / "perf").chmod(0o755)

    wrap()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    yield wrap
    (tmp_path / "stop").touch()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def last_perf():
    """Its pid, the collector's, and its arguments."""
    pid, parent, arguments = Path("perf.log").read_text().splitlines()[-1].split(" ", 2)
    return int(pid), int(parent), arguments


def sampled_pids():
    """The process of each sample, as perf reads them; hwpgo must read as many."""
    pids = [int(line) for line in perf_script(Path("perf.data"), "-F", "pid", "-G")]
    assert json.loads(hwpgo("inspect", "--json", "perf.data").stdout)["samples"] == len(pids)
    return pids


def check_finished(summary):
    pids = sampled_pids()
    assert pids and f" {len(pids)} written" in summary
    assert state(last_perf()[0]) == "Z"
    return set(pids)


def start_endless():
    command = [HWPGO, *RECORD, "--", "sh", "-c", f"{WORK}; echo $$; exec 2>&-; {ENDLESS}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    recorder = subprocess.Popen(command, text=True, start_new_session=True, **pipes)
    program = int(recorder.stdout.readline())
    size = os.path.getsize("perf.data")
    wait_until(lambda: os.path.getsize("perf.data") > size + 4096)
    return recorder, program


def test_children_and_execs_are_sampled_and_the_status_is_kept():
    script = f"echo $$; sh -c 'echo $$; {WORK}'; {WORK}; exit 7"
    result = hwpgo(*RECORD, "-g", "--", "sh", "-c", script, status=7)
    assert check_finished(result.stderr) == set(map(int, result.stdout.split()))
    assert "hardware, with branches:u on" in result.stderr
    assert "processes: 2\n" in result.stderr and "let go" not in result.stderr
    assert "-e branches:u -j any,u -c 1000003 --call-graph fp" in last_perf()[2]
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", "/bin/sh").stdout)[1]
    assert build_id in "".join(perf_script(Path("perf.data"), "--show-mmap-events"))


def test_output_to_a_pipe():
    pipeline = '"$@" | cat > perf.data'
    result = run("sh", "-c", pipeline, "sh", HWPGO, *RECORD, "-o", "-", "--", "sh", "-c", WORK)
    check_finished(result.stderr)


def test_losses_are_counted(wrap_perf):
    wrap_perf("-m 1")
    perf = "$(tail -n 1 perf.log | cut -d ' ' -f 1)"
    script = f"kill -STOP {perf}; {WORK}; kill -CONT {perf}; {WORK}"
    result = hwpgo(*RECORD, "--period", "100003", "--", "sh", "-c", script)
    dump = "\n".join(perf_script(Path("perf.data"), "--dump-raw-trace"))
    # perf's closing totals repeat the overflows, and add any that came after the last was reported.
    overflows = sum(map(int, re.findall(r"PERF_RECORD_LOST: id:\d+: lost:(\d+)", dump)))
    totals = sum(map(int, re.findall(r"PERF_RECORD_LOST_SAMPLES: .* :(\d+)", dump)))
    assert overflows or totals
    assert f"{max(overflows, totals)} lost" in result.stderr


def test_output_that_cannot_be_written():
    result = hwpgo(*RECORD, "-o", "/dev/full", "--", "true", status=1)
    assert "/dev/full: cannot write" in result.stderr
    assert state(last_perf()[0]) == "Z"


def test_a_survivor_is_named_and_let_go():
    result = hwpgo(*RECORD, "--", "sh", "-c", f"({ENDLESS}) >&- 2>&- & echo $!; {WORK}")
    check_finished(result.stderr)
    assert f"sh ({int(result.stdout)}), which is still running" in result.stderr
    assert state(int(result.stdout)) in "RSD"


def test_wait_samples_an_orphan():
    result = hwpgo(*RECORD, "--wait", "--", "sh", "-c", f"(sleep 0.3; {WORK}) & echo $!")
    assert int(result.stdout) in check_finished(result.stderr)
    assert "let go" not in result.stderr


def test_attaching_takes_present_children_for_a_duration():
    script = f"({ENDLESS}) & echo $!; wait"
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as parent:
        try:
            child = int(parent.stdout.readline())
            result = hwpgo(*RECORD, "--pid", parent.pid, "--duration", "0.3")
            assert parent.poll() is None
        finally:
            Path("stop").touch()
    assert child in check_finished(result.stderr)
    assert "processes: 2\n" in result.stderr


def test_ctrl_c_does_not_reach_perf():
    recorder, _ = start_endless()
    assert os.getsid(last_perf()[0]) != recorder.pid
    os.killpg(recorder.pid, signal.SIGINT)
    check_finished(recorder.communicate(timeout=TIMEOUT_SECONDS)[1])
    assert recorder.returncode == -signal.SIGINT


def test_the_recorder_stops_and_goes_on_with_the_command():
    recorder, program = start_endless()
    os.kill(program, signal.SIGSTOP)
    wait_until(lambda: state(recorder.pid) == "T")
    Path("stop").touch()
    os.kill(program, signal.SIGCONT)
    check_finished(recorder.communicate(timeout=TIMEOUT_SECONDS)[1])
    assert recorder.returncode == 0


@pytest.mark.parametrize("victim", ["recorder", "collector", "perf"])
def test_a_kill_leaves_the_program_and_a_valid_file(victim):
    recorder, program = start_endless()
    perf, collector, _ = last_perf()
    victims = {"recorder": recorder.pid, "collector": collector, "perf": perf}
    os.kill(victims[victim], signal.SIGKILL)
    wait_until(lambda: state(perf) == state(collector) == "Z")
    assert state(program) in "RSD"
    Path("stop").touch()
    recorder.communicate(timeout=TIMEOUT_SECONDS)
    assert recorder.returncode != 0
    assert program in sampled_pids()


@pytest.mark.parametrize(
    "extra, clause",
    [
        ("--option-of-the-future", "perf is too old"),
        ("-e no_such_event", "perf does not know the event"),
        ("-j any,u", "perf failed: cpu-clock"),
        ("-D -1", "a trial of branches:u gave no samples"),
    ],
)
def test_a_perf_that_cannot_sample_is_explained_before_the_command_runs(wrap_perf, extra, clause):
    wrap_perf(extra)
    assert clause in hwpgo(*RECORD, "--", "touch", "ran", status=1).stderr
    assert not Path("ran").exists() and not Path("perf.data").exists()


def test_perf_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    messages = hwpgo(*RECORD, "--", "/bin/true", status=1).stderr
    assert "--event needs hardware sampling, but perf is not installed" in messages
