"""Version 3 of the counts file, made byte by byte from the description in docs/counts-file.md."""

import pytest

from support.counts_file import (
    BRANCHES, EVENT, HITS, MAPPED_MODULE, MODULE, OVERLAPS, RANGES, RELAYS, TOTALS,
    count, counts_file, dump, merge, record,
)
from support.programs import TESTDATA
from support.tools import hwpgo

KEPT = TESTDATA / "counts/version3.counts"
SCRIPT = TESTDATA / "counts/version3.script"
OUTSIDE = 0xFFFFFFFF
NOT_MOVED = (0, 0, 0, 0)

# What the script's two samples come to, worked out from the documentation.
START = [record(TOTALS, 0, 2, 0, 1, 0), record(EVENT, b"cycles\0", 0, 2, 2, 0, 0, 0)]
LIBRARY = [
    record(MAPPED_MODULE, b"/lib/libwork.so\0", 0, 0, 0, 0, 0, 1, 0, 1, 0, 0x2000, 0x1000, 0,
           *NOT_MOVED),
    record(BRANCHES, OUTSIDE, 2 * (OUTSIDE - 0x2100) - 1, 1),
    record(RANGES, 0x2100, 0, 1),
]
PROGRAM = [
    record(MAPPED_MODULE, b"/opt/app\0", 0, 0, 0, 0, 2, 2, 1, 1, 0, 0x1000, 0x2000, 0x401000,
           0x2000, 0x1000, 1, 1),
    record(HITS, *(0x1080, 1), *(0x2010 - 0x1080, 1)),
    record(BRANCHES, 0x2040, 2 * 0x30 - 1, 1, OUTSIDE - 0x2040, 2 * (OUTSIDE - 0x1080) - 1, 1),
    record(RELAYS, 0x1010, 2 * 0x70, 1),
]
RECORDS = [*START, *LIBRARY, *PROGRAM, record(OVERLAPS, 1, 2, 0, 1)]


def test_layout_is_as_documented(tmp_path):
    assert count(tmp_path / "new", SCRIPT).read_bytes() == counts_file(*RECORDS, version=3)


def test_the_kept_file_still_opens(tmp_path):
    assert KEPT.read_bytes() == counts_file(*RECORDS, version=3)
    assert merge(tmp_path / "again.counts", KEPT).read_bytes() == KEPT.read_bytes()
    text = dump(KEPT)
    assert "  mapped: 1000 to 3000\n  moved: 2000 to 3000\n" in text
    assert "  relay 1010->1080: 1\n" in text


def test_overlaps_follow_their_modules_through_a_merge(tmp_path):
    first = [record(MODULE, b"/a\0", 0, 0, 0, 0, 2, 2, 1, 1, 0)]
    other = tmp_path / "other.counts"
    other.write_bytes(counts_file(*START, *first))
    merged = merge(tmp_path / "merged.counts", f"--weighted-input=3,{KEPT}", other).read_bytes()
    assert merged.endswith(record(OVERLAPS, 3, 2, 1, 2))


BROKEN = {
    "too old a version": counts_file(*RECORDS, version=2),
    "unknown module": counts_file(*START, *LIBRARY, record(OVERLAPS, 1, 2, 0, 1), version=3),
    "one module": counts_file(*START, *LIBRARY, record(OVERLAPS, 1, 1, 0), version=3),
    "no module": counts_file(*START, record(OVERLAPS, 1, 2, 0, 0), version=3),
    "nothing mapped": counts_file(
        *START, record(MAPPED_MODULE, b"/a\0", *[0] * 12, *NOT_MOVED), version=3
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_records(name, tmp_path):
    path = tmp_path / "broken.counts"
    path.write_bytes(BROKEN[name])
    assert "breaks the format" in hwpgo("merge", "-o", tmp_path / "out", path, status=1).stderr
