"""Profiles and counts files are read up to each limit, and refused past it."""

import struct
import zlib

import pytest

from support.counts_file import EVENT, MODULE, TOTALS, counts_file, number, record
from support.tools import hwpgo

MEBIBYTE = 1 << 20
SUMMARY, NAMES, SYMBOLS, CONTEXTS, FUNCTIONS = 1, 2, 3, 6, 32
COMPRESSED, HAS_CONTEXTS = 1, 2 << 32


def numbers(*values):
    return b"".join(map(number, values))


def extbinary(name, functions, *more, kind=0):
    """Further sections are (type, flags, bytes)."""
    sections = [(SUMMARY, kind, bytes(6)), (NAMES, 0, b"\1" + name + b"\0"), *more]
    sections.append((FUNCTIONS, 0, functions))
    head = numbers(0x5350524F46343204, 103) + struct.pack("<Q", len(sections))
    offset = len(head) + 32 * len(sections)
    for section_type, flags, data in sections:
        head += struct.pack("<4Q", section_type, flags, offset, len(data))
        offset += len(data)
    return head + b"".join(data for _, _, data in sections)


# Head count, name, total, one line with a count of 1, and no inlinees.
FUNCTION = numbers(1, 0, 1, 1, *(1, 0, 1, 0), 0)


def nested_text(depth):
    inlinees = "".join(f"{' ' * (level + 1)}1: f:1\n" for level in range(depth))
    return f"f:1:1\n 1: 1\n{inlinees}".encode()


def nested_binary(depth):
    return extbinary(b"f", FUNCTION[:-1] + numbers(1, 1, 0, 0, 1, 0) * depth + b"\0")


def context_text(frames):
    return b"[g]:1:1\n[" + b"f:1 @ " * (frames - 1) + b"f]:1:1\n 1: 1\n"


def context_binary(frames):
    table = numbers(1, frames) + numbers(0, 1, 0) * frames
    return extbinary(b"f", FUNCTION, (CONTEXTS, 0, table), kind=HAS_CONTEXTS)


def inflating(mebibytes):
    plain = (b"f" * 65535 + b"\0") * 16 * mebibytes
    packed = zlib.compress(plain)
    section = numbers(len(plain), len(packed)) + packed
    return extbinary(b"f", FUNCTION, (SYMBOLS, COMPRESSED, section))


NAME = "a name of more than 1 MiB"
LIMITS = {
    "nested text": (nested_text, 1024, 1025, "inlined more than 1024 deep"),
    "nested binary": (nested_binary, 1024, 1025, "inlined more than 1024 deep"),
    "context text": (context_text, 65536, 65537, "more than 65536 frames"),
    "context binary": (context_binary, 65536, 65537, "more than 65536 frames"),
    "function": (lambda size: b"f:1:1\n 1: 1\n" + b"g" * size + b":1:1\n", MEBIBYTE, None, NAME),
    "target": (lambda size: b"f:1:1\n 1: 1 " + b"g" * size + b":1\n", MEBIBYTE, None, NAME),
    "name table": (lambda size: extbinary(b"g" * size, FUNCTION), MEBIBYTE, None, NAME),
    "inflation": (inflating, 16, 24, "inflate to more than 256 times"),
}


def report(contents, folder, status):
    (folder / "input").write_bytes(contents)
    return hwpgo("report", "input", cwd=folder, status=status)


def case(name):
    """ASan's strstr scans the whole of a context for each frame."""
    return pytest.param(name, marks=[pytest.mark.unsanitized] * name.startswith("context"))


@pytest.mark.parametrize("name", [case(name) for name in LIMITS])
def test_at_and_past_a_limit(name, tmp_path):
    make, most, too_much, complaint = LIMITS[name]
    assert report(make(most), tmp_path, 0).stdout
    assert complaint in report(make(too_much or most + 1), tmp_path, 1).stderr


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with open(tmp_path / "input", "wb") as sparse:
        sparse.write(b"main:1:0\n" + b" 1: 1\n" * MEBIBYTE)
        sparse.truncate(1 << 40)
    assert "holds more than" in hwpgo("report", "input", cwd=tmp_path, status=1).stderr


def test_a_small_file_cannot_stand_for_endless_text(tmp_path):
    mentions = extbinary(b"g" * MEBIBYTE, FUNCTION * 17000)
    assert "names take more than 16 GiB" in report(mentions, tmp_path, 1).stderr
    table = (CONTEXTS, 0, numbers(1, 3000) + numbers(0, 1, 0) * 3000)
    contexts = extbinary(b"g" * MEBIBYTE, FUNCTION, table, kind=HAS_CONTEXTS)
    assert "contexts take more than 2 GiB" in report(contexts, tmp_path, 1).stderr


@pytest.mark.parametrize("event_size, path_size, status", [(0, 0, 0), (1, 0, 1), (0, 1, 1)])
def test_names_in_a_counts_file(event_size, path_size, status, tmp_path):
    event, path = (b"x" * (MEBIBYTE + excess) + b"\0" for excess in (event_size, path_size))
    (tmp_path / "input").write_bytes(
        counts_file(
            record(TOTALS, 0, 9, 0, 1, 0),
            record(EVENT, event, 0, 9, 9, 0, 0, 0),
            record(MODULE, path, 0, 0, 0, 0, 9, 9, 1, 1, 0),
        )
    )
    result = hwpgo("merge", "-o", "out", "input", cwd=tmp_path, status=status)
    assert ("more than 1 MiB" in result.stderr) == (status == 1)
