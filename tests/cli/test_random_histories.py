"""Random process histories count as a plain model says, however they are saved and read."""

import os
import random
import re
from collections import Counter

import pytest

from support.history import write_records
from support.machine_model import CPUS, NAMES, Machine, expected_lines
from support.perf_records import FINISHED_ROUND, Other
from support.tools import hwpgo

pytestmark = pytest.mark.quick

SEEDS = range(int(os.environ.get("HWPGO_HISTORIES", 4)))
STEPS = 1500
# Smaller files are read by one thread.
SIZE_WORTH_THREADS = 8 << 20
UNKNOWN_RECORD = Other(63, bytes(60_000))


def counts_of(*arguments, **options):
    result = hwpgo("count", "--strict", "--format=text", "-o", "-", *arguments, **options)
    assert "warning" not in result.stderr
    return result.stdout


def counts_through_pipe(path):
    return counts_of("-", input=path.read_bytes().decode(errors="surrogateescape"))


def total(pattern, counts):
    return sum(map(int, re.findall(pattern, counts, re.MULTILINE)))


def assert_agrees(counts, kept, read):
    lines = Counter()
    for block in counts.split("\nmodule: ")[1:]:
        for line, count in re.findall(r"(?m)^  ((?:hit|branch) \S+): (\d+)$", block):
            lines[block.partition("\n")[0], line] += int(count)
    assert lines == expected_lines(kept)
    assert total(r"^processes: (\d+)", counts) == len({each.process for each in kept})

    placed = total(r"^  samples: (\d+) by address", counts)
    unmapped = total(r"^  unmapped: (\d+) by address", counts)
    filtered = total(r"^samples filtered: (\d+)", counts)
    assert (unmapped, filtered) == (sum(not each.place for each in kept), len(read) - len(kept))
    assert placed + unmapped + filtered == total(r"^samples read: (\d+)", counts) == len(read)


def as_perf_writes(records, chance):
    """Empties each CPU's buffer in turn, while the others go on filling."""
    buffers = [[each for each in reversed(records) if each.cpu == cpu] for cpu in range(CPUS)]
    now = records[0].time
    while any(buffers):
        for buffer in buffers:
            now += chance.randrange(30_000)
            while buffer and buffer[-1].time <= now:
                yield buffer.pop()
        yield FINISHED_ROUND


def spread_out(items, filler, count):
    for index, item in enumerate(items):
        yield item
        if index % (len(items) // count) == 0:
            yield filler


@pytest.fixture(params=SEEDS)
def machine(request):
    return Machine(request.param, STEPS)


def test_any_order_of_records(machine, tmp_path):
    path = write_records(machine.records, tmp_path / "perf.data")
    in_order = counts_of(path)
    assert_agrees(in_order, machine.truths, machine.truths)
    write_records(machine.chance.sample(machine.records, len(machine.records)), path)
    assert counts_of(path) == counts_through_pipe(path) == in_order
    write_records(list(as_perf_writes(machine.records, machine.chance)), path)
    assert counts_through_pipe(path) == in_order


def test_samples_that_are_filtered_out_are_accounted_for(machine, tmp_path):
    path = write_records(machine.records, tmp_path / "perf.data")
    names = machine.chance.sample(NAMES, 5)
    start = machine.chance.choice(machine.truths[:100]).time
    kept = [each for each in machine.truths if each.name in names and each.time >= start]
    flags = [*(f"--comm={name}" for name in names), f"--time={start / 10**9:.9f},"]
    assert_agrees(counts_of(*flags, path), kept, machine.truths)


def test_script_text_round_trips(machine, tmp_path):
    records = list(as_perf_writes(machine.records, machine.chance))
    path = write_records(records, tmp_path / "perf.data")
    script = tmp_path / "script"
    hwpgo("script", "-o", script, path)
    assert counts_of(script) == counts_through_pipe(script) == counts_of(path)
    assert hwpgo("script", script).stdout == script.read_text()


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_any_number_of_threads(seed, tmp_path):
    machine = Machine(seed, STEPS)
    shuffled = random.Random(seed).sample(machine.records, len(machine.records))
    fillers = 2 * SIZE_WORTH_THREADS // len(UNKNOWN_RECORD.body)
    path = write_records(list(spread_out(shuffled, UNKNOWN_RECORD, fillers)), tmp_path / "large")
    lines = hwpgo("script", path).stdout.splitlines(keepends=True)
    script = tmp_path / "script"
    script.write_text("".join(spread_out(lines, "#" * len(UNKNOWN_RECORD.body) + "\n", fillers)))
    results = {counts_of("--jobs", jobs, each) for jobs in (1, 2, 7) for each in (path, script)}
    assert len(results) == 1
    assert_agrees(results.pop(), machine.truths, machine.truths)
