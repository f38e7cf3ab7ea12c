"""Perf maps and jitdump files that overlap, disagree with the clock, or are damaged."""

import os
import random
import struct
from collections import Counter

import pytest

from support.history import write_records
from support.inspection import inspect, samples_by
from support.jitdump import CODE, PID, SECOND, jitdump
from support.perf_records import Comm, Fork, Mmap, Sample
from support.tools import hwpgo

pytestmark = pytest.mark.quick


def mapping(path="//anon", start=CODE, pid=PID, time=10):
    return Mmap(
        pid=pid, tid=pid, time=time * SECOND, start=start, length=4096, file_offset=0, path=path
    )


def sample(offset, time, pid=PID):
    return Sample(pid=pid, tid=pid, time=time * SECOND, ip=CODE + offset)


def fork(parent, child, time):
    return Fork(pid=child, tid=child, parent_pid=parent, parent_tid=parent, time=time * SECOND)


def named(folder, records, file_name, content):
    """Samples by name, the warnings, and the report on JIT code."""
    (folder / file_name).write_bytes(content)
    recording = write_records([mapping(), *records], folder / "perf.data")
    report, warnings = inspect(recording, "--jit-dir", folder)
    return samples_by(report["jit"], "functions", "name"), warnings, report["jit"]


def named_by_dump(folder, content):
    records = [mapping("/gone/jit-7.dump", 0x90000), sample(0, 20), sample(0, 40), sample(1, 41)]
    return named(folder, records, "jit-7.dump", content)


def test_later_lines_replace_what_they_overlap(tmp_path):
    generator = random.Random(1)
    regions = [(generator.randrange(4096), generator.randrange(8)) for _ in range(2000)]
    owners = {at: str(i) for i, (start, n) in enumerate(regions) for at in range(start, start + n)}
    text = "".join(f"{CODE + start:x} {n:x} {i}\n" for i, (start, n) in enumerate(regions))
    offsets = generator.sample(range(4096), 777)
    records = [sample(offset, 20) for offset in offsets]
    names, warnings, jit = named(tmp_path, records, "perf-7.map", text.encode())
    assert names == Counter(owners[offset] for offset in offsets if offset in owners)
    assert (warnings, jit["regions"], jit["samples"]) == ([], 2000, 777)


def test_odd_and_damaged_lines(tmp_path):
    lines = [
        b"\xef\xbb\xbf0x10000 0x1 \x1b[2J\xff\r",
        b"nonsense",
        b"",
        b"10001 1 " + b"x" * 300_000,
        b"10000000000010002 1 overflow",
        b"10003 ffffffffffffffff cu",
    ]
    records = [sample(offset, 20) for offset in range(4)]
    names, warnings, _ = named(tmp_path, records, "perf-7.map", b"\n".join(lines))
    assert len(names) == 3 and names["x" * 4096] == names["cu"] == 1
    assert "line 6 has no end" in warnings[0]
    assert "line 2 is not" in warnings[1] and "2 such lines" in warnings[1]
    text = hwpgo("inspect", "--jit-dir", tmp_path, tmp_path / "perf.data").stdout
    assert "  \\x1b[2J\\xff\n" in text


def test_descendants_inherit_names_until_they_exec(tmp_path):
    records = [fork(PID, 8, 11), fork(8, 9, 12), sample(0, 13, pid=9), sample(0, 14, pid=8)]
    records += [Comm(pid=8, tid=8, name="other", time=15 * SECOND), mapping(pid=8, time=16)]
    records += [sample(0, 17, pid=8), fork(8, 10, 18), sample(0, 19, pid=10)]
    names, _, jit = named(tmp_path, records, "perf-7.map", b"10000 4 shared\n")
    assert (names, jit["samples"]) == ({"shared": 2}, 4)
    assert samples_by(jit, "processes", "pid") == {8: 2, 9: 1, 10: 1}


@pytest.mark.parametrize(
    "content",
    [
        jitdump((15, b"old"), (30, b"new")),
        jitdump((15, b"old"), (30, b"new"), order=">"),
        jitdump((30, b"new"), (15, b"old")),
    ],
    ids=["plain", "big-endian", "out of order"],
)
def test_jitdump_by_time(tmp_path, content):
    assert named_by_dump(tmp_path, content)[:2] == ({"old": 1, "new": 2}, [])


@pytest.mark.parametrize("shift, flags", [(-14, 0), (1000, 0), (0, 1)])
def test_jitdump_with_another_clock_goes_by_order(tmp_path, shift, flags):
    content = jitdump((15 + shift, b"old"), (30 + shift, b"new"), flags=flags)
    names, _, jit = named_by_dump(tmp_path, content)
    assert (names, jit["processes"][0]["files"][0]["replaced_by"]) == ({"new": 3}, "order")
    assert "by order" in hwpgo("inspect", "--jit-dir", tmp_path, tmp_path / "perf.data").stdout


def test_cut_or_damaged_jitdump_keeps_what_came_before(tmp_path):
    first, whole = jitdump((15, b"old")), jitdump((15, b"old"), (30, b"new"))
    contents = [whole[:size] for size in range(len(first) + 1, len(whole), 7)]
    contents += [first + bytes(16), first + struct.pack("<2IQ", 0, 16, 0)]
    for content in contents:
        names, warnings, _ = named_by_dump(tmp_path, content)
        assert names == {"old": 3}
        assert len(warnings) == 1 and f"offset {len(first):#x}" in warnings[0]
    for content in (b"", whole[:39], b"text" * 20):
        names, warnings, _ = named_by_dump(tmp_path, content)
        assert names == {} and "no jitdump header" in warnings[0]


def test_only_a_file_that_was_asked_for_must_open(tmp_path):
    recording = write_records([mapping(), sample(0, 20)], tmp_path / "perf.data")
    os.mkfifo(tmp_path / "perf-7.map")
    report, warnings = inspect(recording, "--jit-dir", tmp_path)
    assert report["jit"]["samples"] == 1 and "not a regular file" in warnings[0]
    for option in ("--perf-map", "--jitdump", "--jit-dir"):
        for path in (tmp_path / "perf-7.map", tmp_path / "absent"):
            assert str(path) in hwpgo("inspect", option, path, recording, status=1).stderr
