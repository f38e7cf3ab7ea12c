"""Software sampling gives code that runs equally often equal counts, at the rate that was asked."""

import re

import pytest

from support.recorder import program, record, recorder, samples_by_thread, started, summary_counts
from support.tools import TIMEOUT_SECONDS, convert_to_text, hwpgo, perf_script


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


def entries(profile):
    return {name: int(count) for name, count in re.findall(r"^(\w+):\d+:(\d+)$", profile, re.M)}


@pytest.mark.parametrize(
    "scenario",
    ["system-calls", "unequal-system-calls", "clocks", "cache-misses", "gathers", "brief-children"],
)
def test_whatever_lies_between(scenario, data, tmp_path):
    binary = program("even")
    record(data, "--", binary, scenario)
    found = entries(convert_to_text(binary, data, tmp_path))
    assert 1 / 1.5 < found["after"] / found["before"] < 1.5


def test_call_stacks_hold_across_system_calls(data, tmp_path):
    binary = program("even", "-mno-omit-leaf-frame-pointer")
    record(data, "-g", "-F", 2000, "--", binary, "unequal-system-calls")
    samples = "\n".join(perf_script(data, "-F", "ip,sym")).split("\n\n")
    stacks = [sample.split()[1::2] for sample in samples]
    whole = [stack for stack in stacks if "main" in stack]
    assert len(whole) > 0.9 * len(stacks)
    callers = {stack[1] for stack in whole if stack[0] in ("before", "after", "read")}
    # At a function's first instruction, frame pointers skip its caller.
    assert "unequal_system_calls" in callers and callers <= {"unequal_system_calls", "main"}


def test_warm_up_is_left_out(data):
    script = '"$0" work; sleep 1; "$0" work'
    result = record(data, "--warm-up", "1", "--", "sh", "-c", script, program("tree"))
    first, second = map(int, result.stdout.split())
    samples = samples_by_thread(data, "churn")
    assert samples[first] < samples[second] / 4


def test_overhead_sets_the_rate(data):
    def pauses(*flags):
        messages = record(data, *flags, "--", program("even"), "clocks").stderr
        return int(re.search(r"pauses: +(\d+)", messages)[1])

    assert pauses("--overhead", "0.5") < pauses() / 3


def test_until_enough_ends_an_endless_run_with_enough(data, tmp_path):
    binary = program("tree")
    script = 'sleep 1000 | "$0" serve >/dev/null 2>&1 & wait'
    with started(*recorder(data, "--until-enough", "--", "sh", "-c", script, binary)) as process:
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert "PASS  agreement" in hwpgo("check", "--binary", binary, data).stdout


@pytest.mark.unsanitized
def test_long_recording_is_thinned_evenly(data):
    script = '"$0" clocks; "$0" clocks; "$0" clocks; "$0" clocks'
    messages = record(data, "-F", 20000, "--", "sh", "-c", script, program("even")).stderr
    assert "thinned:" in messages and data.stat().st_blocks * 512 < 220 << 20
    samples = [count for count in samples_by_thread(data).values() if count > 1000]
    assert len(samples) == 4 and max(samples) < 2 * min(samples)
    assert f'"samples": {summary_counts(messages)[0]}' in hwpgo("inspect", "--json", data).stdout
