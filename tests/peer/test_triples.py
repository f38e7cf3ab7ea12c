"""The triples, mispredictions, times and losses of a counts file, beside what perf prints."""

import json
import random
import re
import struct
from collections import Counter
from dataclasses import replace

import pytest

from support.counts_file import count, dump
from support.perf_data import PerfData
from support.perf_records import Other
from support.programs import Build, build_and_record
from support.recorder import record
from support.tools import hwpgo, perf_script, run

MISPREDICTED, LOST_RECORD, OUTSIDE = 1, 2, "outside"


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """A traced program, of whose branches every tenth is marked as mispredicted."""
    binary, recording = build_and_record(Build("calls"))
    data, chance = PerfData.read(recording), random.Random(0)
    for sample in data.samples:
        sample.branches = tuple(
            each._replace(flags=MISPREDICTED) if chance.random() < 0.1 else each
            for each in sample.branches
        )
    marked = tmp_path_factory.mktemp("triples") / "marked.data"
    data.write(marked)
    return binary, marked


def expected_of(binary, recording):
    text = "\n".join(perf_script(recording, "--show-mmap-events", "-F", "time,ip,brstack"))
    mapping = rf"(\d+)\.(\d+): .*\[0x(\w+)\(0x(\w+)\) @ (\w+) .*r-xp {re.escape(str(binary))}$"
    ((seconds, fraction, *extent),) = re.findall(mapping, text, re.MULTILINE)
    start, size, file_offset = (int(each, 16) for each in extent)

    def offset(address):
        distance = int(address, 16) - start
        return f"{distance + file_offset:x}" if 0 <= distance < size else OUTSIDE

    counts, first, mispredicted = Counter(), {}, Counter()
    for time, ip, stack in re.findall(r"(?m)^ *([\d.]+): +([0-9a-f]+) (.*)$", text):
        age = int(time.replace(".", "")) - int(seconds + fraction)
        found, following = [(OUTSIDE, OUTSIDE, offset(ip))], OUTSIDE
        for source, target, flag, *_ in (entry.split("/") for entry in stack.split()):
            branch = offset(source), offset(target)
            if branch != (OUTSIDE, OUTSIDE):
                found.append((*branch, OUTSIDE if branch[1] == OUTSIDE else following))
                following = branch[0]
                mispredicted[branch] += flag == "M"
        for triple in found:
            counts[triple] += 1
            first[triple] = min(age, first.get(triple, age))
    counts.pop((OUTSIDE,) * 3, None)
    return {triple: (counts[triple], first[triple]) for triple in counts}, +mispredicted


def counted_of(binary, counts):
    (text,) = [part for part in dump(counts).split("\nmodule: ") if part.startswith(f"{binary}\n")]
    triples = re.findall(r"triple (\w+)->(\w+)-(\w+): (\d+), first at (\d+) us", text)
    mispredicted = re.findall(r"mispredicted (\w+)->(\w+): (\d+)", text)
    return (
        {row[:3]: (int(row[3]), int(row[4])) for row in triples},
        {row[:2]: int(row[2]) for row in mispredicted},
    )


def test_triples_are_those_of_perf_script(traced, tmp_path):
    binary, recording = traced
    triples, mispredicted = expected_of(binary, recording)
    assert any(source != OUTSIDE == target for source, target in mispredicted)
    assert len({time for _, time in triples.values()}) > 1
    assert counted_of(binary, count(tmp_path / "counts", recording)) == (triples, mispredicted)


def test_neither_order_nor_threads_change_the_file(traced, tmp_path):
    data = PerfData.read(traced[1])
    copies = 1 + 12_000_000 // traced[1].stat().st_size
    later = [replace(each, time=each.time + 10**9) for each in data.samples] * copies
    for name, records in [("after", data.records + later), ("before", later + data.records)]:
        replace(data, records=records).write(tmp_path / name)
    expected = count(tmp_path / "one", "-j1", tmp_path / "after")
    threaded = count(tmp_path / "four", "-j4", tmp_path / "before")
    assert threaded.read_bytes() == expected.read_bytes()
    triples, _ = expected_of(*traced)
    assert counted_of(traced[0], expected)[0] == {
        triple: (number * (copies + 1), time) for triple, (number, time) in triples.items()
    }


def test_check_knows_the_losses_from_counts(traced, tmp_path):
    binary, recording = traced
    data = PerfData.read(recording)
    lost = len(data.samples)
    data.records.append(Other(LOST_RECORD, struct.pack("<6Q", 0, lost, 0, 0, 0, 0)))
    data.write(tmp_path / "lossy.data")
    counts = count(tmp_path / "counts", tmp_path / "lossy.data")
    assert f"records lost: {lost}\n" in dump(counts)
    for given in (tmp_path / "lossy.data", counts):
        report = json.loads(hwpgo("check", "--json", "--binary", binary, given, status=1).stdout)
        assert [row["value"] for row in report["checks"] if row["name"] == "lost"] == [50]


@pytest.mark.parametrize("recorder", ["perf", "hwpgo"])
def test_the_time_of_recording(recorder, tmp_path):
    recording = tmp_path / "perf.data"
    work = ["sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"]
    if recorder == "perf":
        run("perf", "record", "-k", "monotonic", "-e", "cpu-clock", "-N", "-o", recording, *work)
    else:
        record(recording, "--", *work)
    header = "\n".join(perf_script(recording, "--header-only"))
    (seconds,) = re.findall(r"reference time: .* = (\d+)\.\d+ \(TOD\)", header)
    assert abs(int(seconds) - recording.stat().st_mtime) < 60
    assert f"recorded: {seconds} to {seconds} s" in dump(count(tmp_path / "counts", recording))
