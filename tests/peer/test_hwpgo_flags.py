"""Intel's two-profile workflow gives llvm-profgen 19's output, and events are never mixed."""

import itertools
from dataclasses import replace

import pytest

from support.builds import BUILDS
from support.perf_data import PerfData
from support.programs import build_and_record
from support.tools import convert_to_text, hwpgo, perf_script, read_exactly, refusal, run

pytestmark = pytest.mark.parity

TAKEN = "br_inst_retired.near_taken:uppp"
MISSED = "br_misp_retired.all_branches:upp"
PERIOD = 1000003


def script_with_events(recording, folder, *names):
    """As `perf script -F event,ip,brstack` prints it. The events take turns."""
    turns = itertools.cycle(names)
    lines = perf_script(recording, "--show-mmap-events", "-F", "ip,brstack")
    script = folder / "events.script"
    script.write_text(
        "".join(f"{line}\n" if "MMAP" in line else f"{next(turns)}: {line}\n" for line in lines)
    )
    return script


def profgen_19(binary, script, *flags):
    output = script.with_suffix(".expected")
    run(
        "llvm-profgen-19", "--binary", binary, "--perfscript", script, "--format=text",
        "--output", output, *flags,
    )
    assert output.stat().st_size > 0
    return read_exactly(output)


@pytest.mark.parametrize("name", ["c-clang22", "c-shared", "c-O3-lld-fixed", "cxx-gcc"])
@pytest.mark.parametrize(
    "flags",
    [
        ["--perf-event", TAKEN],
        ["--perf-event", TAKEN, "--sample-period", PERIOD],
        ["--perf-event", MISSED, "--leading-ip-only"],
        ["--perf-event", MISSED, "--sample-period", PERIOD, "--leading-ip-only"],
    ],
    ids=["event", "period", "leading ip", "leading ip with period"],
)
def test_flags(name, flags, tmp_path):
    binary, recording = build_and_record(BUILDS[name])
    script = script_with_events(recording, tmp_path, TAKEN, TAKEN, MISSED)
    assert convert_to_text(binary, script, tmp_path, *flags) == profgen_19(binary, script, *flags)


def test_both_profiles_from_one_pass(binary, recording, tmp_path):
    script = script_with_events(recording, tmp_path, TAKEN, MISSED)
    frequencies, misses = tmp_path / "freq.prof", tmp_path / "misp.prof"
    period = ["--sample-period", PERIOD]
    result = hwpgo(
        "convert", "--binary", binary, "--format=text", *period, "-o", frequencies,
        "--mispredict-output", misses, "-", input=script.read_text(),
    )
    assert f"{TAKEN} (chosen" in result.stderr and f"{MISSED} (chosen" in result.stderr
    assert read_exactly(frequencies) == profgen_19(binary, script, *period, "--perf-event", TAKEN)
    assert read_exactly(misses) == profgen_19(
        binary, script, *period, "--perf-event", MISSED, "--leading-ip-only"
    )


def test_neither_profile_is_written_without_mispredictions(binary, recording, tmp_path):
    message = refusal(binary, recording, tmp_path, "--mispredict-output", tmp_path / "misp.prof")
    assert "--mispredict-event" in message


def test_the_recorded_period(binary, recording, tmp_path):
    data = PerfData.read(recording)
    samples = [replace(sample, period=PERIOD) for sample in data.samples]
    data.records = [*data.mappings, *samples]
    periodic = data.write(tmp_path / "periodic.data")
    script = script_with_events(periodic, tmp_path, TAKEN)
    expected = profgen_19(binary, script, "--perf-event", TAKEN, "--sample-period", PERIOD)
    assert convert_to_text(binary, periodic, tmp_path, "--sample-period=auto") == expected
    assert "period" in refusal(binary, script, tmp_path, "--sample-period=auto")


@pytest.mark.parametrize(
    "events, flags, used",
    [
        (["cycles", TAKEN, MISSED], [], [TAKEN]),
        (["cache-misses", "cycles:u"], [], ["cycles:u"]),
        ([TAKEN, MISSED], ["--perf-event", "BR_MISP_RETIRED.ALL_BRANCHES_PS"], [MISSED]),
        (["cycles", TAKEN, MISSED], ["--perf-event", f"{TAKEN},{MISSED}"], [TAKEN, MISSED]),
        (["cpu_core/cycles/Pu", "faults", "cpu_atom/cycles:up/"], [], None),
        (["cpu_core/cycles/", "instructions", "cpu_atom/cycles/"], ["--perf-event=cycles"], None),
    ],
    ids=["taken branches", "cycles", "loose name", "two asked for", "hybrid", "hybrid by name"],
)
def test_choice_of_event(events, flags, used, binary, recording, tmp_path):
    script = script_with_events(recording, tmp_path, *events)
    used = used or [event for event in events if event.startswith("cpu_")]
    # llvm-profgen takes only one event.
    relabelled = script.read_text()
    for event in used:
        relabelled = relabelled.replace(f"\n{event}: ", "\nused: ")
    (tmp_path / "used.script").write_text(relabelled)
    expected = profgen_19(binary, tmp_path / "used.script", "--perf-event", "used")
    assert convert_to_text(binary, script, tmp_path, *flags) == expected


@pytest.mark.parametrize(
    "events, flags",
    [
        (["r1234", "r5678"], []),
        (["cycles:u", "cycles:k"], []),
        (["cycles:u", "cycles:k"], ["--perf-event", "cycles"]),
        ([TAKEN, MISSED], ["--perf-event", "cycles"]),
    ],
)
def test_events_are_listed_when_the_choice_is_open(events, flags, binary, recording, tmp_path):
    message = refusal(binary, script_with_events(recording, tmp_path, *events), tmp_path, *flags)
    assert "--perf-event" in message and all(event in message for event in events)
