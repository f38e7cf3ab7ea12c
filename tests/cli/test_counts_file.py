"""The counts file: its documented layout, a kept version 1 file, and damage of every kind."""

import gzip

import pytest

from support.counts_file import (
    BRANCHES, EVENT, HITS, MODULE, RANGES, TOTALS, counts_file, dump, merge, record,
)
from support.programs import TESTDATA
from support.tools import hwpgo

pytestmark = pytest.mark.quick

KEPT = TESTDATA / "counts/version1.counts"
BUILD_ID = bytes.fromhex("0123456789abcdef0123456789abcdef01234567")
OUTSIDE = 0xFFFFFFFF

# What the five samples of version1.script come to, worked out from the documentation.
RECORDS = [
    record(TOTALS, 0, 5, 0, 1, 0),
    record(EVENT, b"branch-misses\0", 0, 1, 1, 0, 0, 0),
    record(EVENT, b"cycles\0", 0, 4, 4, 0, 1, 1),
    record(MODULE, b"//anon\0", 0, 1, 0, 1, 1, 1, 1, 1, 0),
    record(MODULE, b"/lib/libwork.so\0", 0, 1, 0, 1, 0, 1, 0, 1, 0),
    record(BRANCHES, OUTSIDE, 2 * (OUTSIDE - 0x2100) - 1, 1),
    record(RANGES, 0x2100, 2 * 0x100, 1),
    record(MODULE, b"/opt/app\0", 20, BUILD_ID, 1, 0, 0, 1, 1, 1, 1, 0),
    record(HITS, 0x1040, 1),
    record(BRANCHES, 0x1040, 2 * 0x30 - 1, 1),
    record(MODULE, b"/opt/app\0", 20, BUILD_ID, 1, 0, 1, 2, 2, 1, 1, 1),
    record(HITS, 0x1010, 2),
    record(
        BRANCHES,
        *(0x1008, 2 * 0x78, 1),
        *(0x38, 2 * 0x30 - 1, 3),
        *(OUTSIDE - 0x1040, 2 * (OUTSIDE - 0x1020) - 1, 1),
    ),
    record(RANGES, *(0x1010, 2 * 0x30, 1), *(0x10, 2 * 0x20, 1)),
]
START = RECORDS[:4]


def refusal(data, folder):
    source, output = folder / "bad.counts", folder / "refused"
    source.write_bytes(data)
    message = hwpgo("merge", "-o", output, source, status=1).stderr
    assert str(source) in message and not output.exists()
    return message


def test_version_1_still_opens(tmp_path):
    assert KEPT.read_bytes() == counts_file(*RECORDS)
    assert merge(tmp_path / "again.counts", KEPT).read_bytes() == KEPT.read_bytes()
    text = dump(KEPT)
    assert f"module: /opt/app\n  build id: {BUILD_ID.hex()}\n" in text
    assert text.endswith(
        "  backward ranges: 1\n  hit 1010: 2\n"
        "  branch 1008->1080: 1\n  branch 1040->1010: 3\n  branch outside->1020: 1\n"
        "  range 1010-1040: 1\n  range 1020-1040: 1\n"
    )


def test_a_flipped_bit_in_any_byte(tmp_path):
    for index in range(KEPT.stat().st_size):
        data = bytearray(KEPT.read_bytes())
        data[index] ^= 1 << index % 8
        assert ("not a counts file" if index < 8 else "checksum") in refusal(data, tmp_path)


def test_truncation_anywhere(tmp_path):
    data = KEPT.read_bytes()
    assert "is empty" in refusal(b"", tmp_path)
    for size in [*range(1, 32), *range(32, len(data), 16), len(data) - 1]:
        assert "truncated" in refusal(data[:size], tmp_path)
    assert "truncated" in refusal(data + data[:40], tmp_path)
    assert "truncated" in refusal(gzip.compress(data)[:-4], tmp_path)


@pytest.mark.parametrize(
    "data, words",
    [
        (counts_file(*RECORDS, version=4), "use a newer hwpgo"),
        (counts_file(*RECORDS, size=2**60), "1 GiB"),
        (counts_file(*RECORDS, size=2**30), "truncated"),
        (counts_file(*RECORDS) + b"more", "other bytes follow"),
    ],
    ids=["newer", "huge", "large", "trailing"],
)
def test_header(data, words, tmp_path):
    assert words in refusal(data, tmp_path)


BROKEN = {
    "no records": [],
    "no totals": RECORDS[1:],
    "totals twice": [*START, RECORDS[0]],
    "unknown kind": [*START, record(99)],
    "record past the end": [*START, b"\x04\xff\xff\xff\xff\xff\x7f"],
    "spare field": [record(TOTALS, 0, 5, 0, 1, 0, 0)],
    "number above 64 bits": [record(TOTALS, 0, 2**64 + 5, 0, 1, 0)],
    "endless name": [RECORDS[0], record(EVENT, b"cycles")],
    "missing event": [RECORDS[0], RECORDS[3]],
    "long build id": [*START, record(MODULE, b"a\0", 65, bytes(65), *[0] * 8)],
    "unknown offsets": [*START, record(MODULE, b"a\0", 0, 0, 4, *[0] * 6)],
    "table without module": [*RECORDS[:3], record(HITS, 1, 1)],
    "count of zero": [*START, record(HITS, 1, 0)],
    "offset above 32 bits": [*START, record(HITS, 2**31, 1, 2**31, 1)],
    "negative target": [*START, record(BRANCHES, 1, 9, 1)],
    "backward range": [*START, record(RANGES, 9, 1, 1)],
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_records_under_a_good_checksum(name, tmp_path):
    assert "the record at offset" in refusal(counts_file(*BROKEN[name]), tmp_path)


@pytest.mark.parametrize("verb", ["inspect", "script"])
def test_verbs_that_need_a_recording(verb):
    assert "`hwpgo emit`" in hwpgo(verb, KEPT, status=1).stderr


def test_verbs_that_need_counts(binary, recording, tmp_path):
    text = tmp_path / "dump"
    text.write_text(dump(KEPT))
    for command in (["merge"], ["emit", "--binary", binary]):
        command += ["-o", tmp_path / "refused"]
        assert "`hwpgo count`" in hwpgo(*command, recording, status=1).stderr
        assert "text dump" in hwpgo(*command, text, status=1).stderr
