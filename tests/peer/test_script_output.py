"""`hwpgo script` writes what perf would, and with --binary what llvm-profgen can use."""

import subprocess

import pytest

from support.history import History, write_records
from support.perf_data import PerfData
from support.profgen import profgen_text, profile_of_one_process, stacks_rebased_by_perf
from support.programs import Build, build, record
from support.tools import HWPGO, convert_to_text, hwpgo, perf_script, refusal

pytestmark = pytest.mark.parity

HERE, THERE = 0x555500000000, 0x566600000000


def sample_words(lines):
    """Without the CPU, which the tracer does not record, and perf's last, empty branch field."""
    return [
        [word.removesuffix("/") for word in line.split() if not word.startswith("[")]
        for line in lines
        if "PERF_RECORD" not in line
    ]


def test_samples_read_as_perf_prints_them():
    recording = record(build(Build("family")), "spawn")
    theirs = perf_script(recording, "--ns", "-F", "comm,pid,tid,time,period,event,ip,brstack")
    assert sample_words(hwpgo("script", recording).stdout.splitlines()) == sample_words(theirs)


@pytest.mark.parametrize("flags", ["-O2", "-O2 -fuse-ld=lld", "-O2 -no-pie"])
@pytest.mark.parametrize("arrangement", ["fork", "spawn"])
def test_both_scripts_give_the_whole_profile(arrangement, flags, tmp_path):
    program = build(Build("family", flags=flags))
    binary, recording = program.binary, record(program, arrangement)
    expected = profile_of_one_process(binary, stacks_rebased_by_perf(binary, recording), tmp_path)

    script = tmp_path / "out.script"
    hwpgo("script", "-o", script, recording)
    assert convert_to_text(binary, script, tmp_path) == expected

    hwpgo("script", "--binary", binary, "-o", script, recording)
    assert profgen_text(binary, tmp_path, "--perfscript", script) == expected
    assert convert_to_text(binary, script, tmp_path) == expected


def test_call_chains_survive(tmp_path):
    program = build(Build("calls", flags="-O2 -fno-omit-frame-pointer"))
    recording = record(program, flags=["--call-chains"])
    script = tmp_path / "out.script"
    hwpgo("script", "-o", script, recording)
    assert "\n\t" in script.read_text()
    for flags in ([], ["--addresses-only"]):
        expected = convert_to_text(program.binary, recording, tmp_path, *flags)
        assert convert_to_text(program.binary, script, tmp_path, *flags) == expected


@pytest.mark.parametrize("rebases", [False, True])
def test_from_a_pipe(rebases, binary, recording, tmp_path):
    recording = PerfData.read(recording).write(tmp_path / "piped.data", pipe=True)
    command = [HWPGO, "script", *(["--binary", binary] if rebases else []), "-"]
    piped = subprocess.run(command, input=recording.read_bytes(), capture_output=True, check=True)
    assert b"/0x" in piped.stdout
    from_file = hwpgo(*command[1:-1], recording).stdout
    assert sample_words(piped.stdout.decode().splitlines()) == sample_words(from_file.splitlines())


# Text whose samples carry no pid.


def bare_script(history, folder, *flags):
    recording = write_records(history.records, folder / "perf.data")
    lines = perf_script(recording, "--show-mmap-events", *flags, "-F", "ip,brstack")
    script = folder / "bare.script"
    script.write_text("\n".join(lines) + "\n")
    return script


def test_without_pids_distinct_mappings_need_none(binary, recording, tmp_path):
    history = History(binary, recording)
    history.launch(1, HERE)
    history.launch(2, THERE)
    history.run_binary(1, HERE)
    history.run_binary(2, THERE)
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    assert convert_to_text(binary, bare_script(history, tmp_path), tmp_path) == expected


def test_without_pids_conflicting_mappings_are_refused(binary, recording, tmp_path):
    history = History(binary, recording)
    history.launch_other(1, HERE)
    history.launch(2, HERE)
    history.run_other(1, HERE)
    history.run_binary(2, HERE)
    message = refusal(binary, bare_script(history, tmp_path), tmp_path)
    assert "no pid" in message and "perf script --show-mmap-events" in message


def test_without_pids_an_exit_settles_a_conflict(binary, recording, tmp_path):
    history = History(binary, recording)
    history.launch_other(1, HERE)
    history.run_other(1, HERE)
    history.exit(1)
    history.launch(2, HERE)
    history.run_binary(2, HERE)
    script = bare_script(history, tmp_path, "--show-task-events")
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    assert convert_to_text(binary, script, tmp_path) == expected
