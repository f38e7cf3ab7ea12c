"""Filters give the profile of just the samples that they name."""

import pytest

from support.history import SAMPLES_PER_RUN, History, write_records
from support.inspection import inspect
from support.perf_records import Sample
from support.profgen import profile_of_one_process
from support.tools import convert_to_text, hwpgo, perf_script, refusal

BASE = 0x555500000000
SHELL, SERVER, WORKER, STRANGER = 10, 11, 12, 20
# In the order in which they run.
RUNNERS = [SHELL, SERVER, WORKER, STRANGER]


@pytest.fixture
def family(binary, recording):
    history = History(binary, recording)
    history.launch(SHELL, BASE)
    history.launch(STRANGER, BASE)
    history.fork(SHELL, SERVER)
    history.rename(SERVER)
    history.fork(SERVER, WORKER)
    for pid in RUNNERS:
        history.run_binary(pid, BASE)
    return history


def seconds(history, run, sample):
    samples = [record for record in history.records if isinstance(record, Sample)]
    return f"{samples[run * SAMPLES_PER_RUN + sample].time / 1e9:.9f}"


@pytest.mark.parametrize(
    "flags, runners",
    [
        (lambda _: ["--pid", SHELL], [SHELL, SERVER, WORKER]),
        (lambda _: ["--pid", SERVER, "--no-descendants"], [SERVER]),
        (lambda _: ["--pid", f"{WORKER},{STRANGER}"], [WORKER, STRANGER]),
        (lambda _: ["--comm", "new name"], [SERVER, WORKER]),
        (lambda _: ["--comm", "program", "--pid", SHELL], [SHELL]),
        (lambda h: ["--time", f"{seconds(h, 1, 0)},{seconds(h, 2, 4)}"], [SERVER, WORKER]),
        (lambda h: ["--time", f"{seconds(h, 3, 0)},"], [STRANGER]),
        (lambda _: ["--time", ",+0.000004"], [SHELL]),
    ],
)
def test_every_verb_keeps_the_same_samples(flags, runners, family, binary, tmp_path):
    flags = flags(family)
    recording = write_records(family.records[::-1], tmp_path / "family.data")
    stacks = [
        stack
        for index, stack in enumerate(family.expected_stacks)
        if RUNNERS[index // SAMPLES_PER_RUN] in runners
    ]
    expected = profile_of_one_process(binary, stacks, tmp_path)
    assert convert_to_text(binary, recording, tmp_path, *flags) == expected

    script = tmp_path / "filtered.script"
    hwpgo("script", *flags, "-o", script, recording)
    assert convert_to_text(binary, script, tmp_path) == expected

    report, _ = inspect(recording, *flags)
    assert report["samples"] - report["samples_filtered"] == len(stacks)
    assert {row["pid"] for row in report["processes"] if row["samples"]} == set(runners)


def test_a_filter_that_passes_nothing(binary, recording, tmp_path):
    assert "filter" in refusal(binary, recording, tmp_path, "--comm", "nobody")


@pytest.mark.parametrize("flags", [["--pid", 1], ["--time", "1,2"], ["--comm", "calls"]])
def test_a_filter_on_a_missing_column(flags, binary, recording, tmp_path):
    script = tmp_path / "bare.script"
    lines = perf_script(recording, "--show-mmap-events", "-F", "ip,brstack")
    script.write_text("\n".join(lines) + "\n")
    assert "perf script -F" in refusal(binary, script, tmp_path, *flags)


@pytest.mark.parametrize(
    "flags", ["--pid x", "--pid 1,", "--time 5", "--time 2,1", "--time a,b", "--no-descendants"]
)
def test_a_malformed_filter(flags, recording):
    assert flags.split()[0] in hwpgo("inspect", *flags.split(), recording, status=2).stderr
