"""Version 3 of the counts file, made byte by byte from the description in docs/counts-file.md."""

import pytest

from support.counts_file import (
    BRANCHES, EVENT, MAPPED_MODULE, MISPREDICTIONS, MODULE, OVERLAPS, RANGES, RECORDER, RELAYS,
    SIGHTINGS, TOTALS, TRIPLES, count, counts_file, dump, merge, record,
)
from support.programs import TESTDATA
from support.tools import hwpgo

KEPT = TESTDATA / "counts/version3.counts"
SCRIPT = TESTDATA / "counts/version3.script"
OUTSIDE = 0xFFFFFFFF
NOT_MOVED = (0, 0, 0, 0)


def distance(start, end):
    return 2 * (end - start) if end >= start else 2 * (start - end) - 1


def triples(*rows):
    fields, previous = [], 0
    for source, target, following, time in rows:
        fields += [source - previous, distance(source, target), distance(target, following)]
        fields += [1, time + 1]
        previous = source
    return record(TRIPLES, *fields)


# What the script's two samples come to, worked out from the documentation.
START = [record(TOTALS, 0, 2, 0, 1, 0), record(EVENT, b"cycles\0", 0, 2, 2, 0, 0, 0)]
LIBRARY = [
    record(MAPPED_MODULE, b"/lib/libwork.so\0", 0, 0, 0, 0, 0, 1, 0, 1, 0, 0x2000, 0x1000, 0,
           *NOT_MOVED),
    triples((0x2100, OUTSIDE, OUTSIDE, 999_999), (OUTSIDE, 0x2100, 0x2100, 999_999)),
]
PROGRAM = [
    record(MAPPED_MODULE, b"/opt/app\0", 0, 0, 0, 0, 2, 2, 1, 1, 0, 0x1000, 0x2000, 0x401000,
           0x2000, 0x1000, 1, 1),
    record(RELAYS, 0x1010, 2 * 0x70, 1),
    triples(
        (0x1010, OUTSIDE, OUTSIDE, 1_000_000),
        (0x2040, 0x2010, OUTSIDE, 999_999),
        (OUTSIDE, 0x1080, OUTSIDE, 1_000_000),
        (OUTSIDE, OUTSIDE, 0x1080, 1_000_000),
        (OUTSIDE, OUTSIDE, 0x2010, 999_999),
    ),
    record(MISPREDICTIONS, 0x2040, distance(0x2040, 0x2010), 1),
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
    assert "  hit 2010: 1\n  branch 2040->2010: 1\n  branch outside->1080: 1\n" in text


def test_counts_without_triples_are_kept_beside_those_with_them(tmp_path):
    module = record(MODULE, b"/a\0", 0, 0, 0, 0, 2, 2, 1, 1, 0)
    tables = [record(BRANCHES, 1, 2 * 4, 7), record(RANGES, 5, 2 * 4, 6)]
    old, new = tmp_path / "old", tmp_path / "new"
    old.write_bytes(counts_file(*START, module, *tables))
    added = triples((1, 5, 2, 30), (1, 5, 9, 40))
    new.write_bytes(counts_file(*START, module, added, version=3))
    both = merge(tmp_path / "both", old, new)
    assert both.read_bytes().endswith(b"".join([*tables, added]))
    assert "  backward ranges: 1\n  branch 1->5: 9\n  range 5-9: 7\n" in dump(both)


def test_recorders_add_up(tmp_path):
    def written(name, *fields):
        (tmp_path / name).write_bytes(
            counts_file(START[0], record(RECORDER, *fields), START[1], version=3)
        )
        return tmp_path / name

    undated, old = written("undated", 0, 0, 1, 2, 3, 4, 5), written("old", 50, 60, 0, 0, 0, 0, 0)
    new = written("new", 55, 90, 10, 0, 0, 0, 0)
    merged = merge(tmp_path / "sum", new, f"--weighted-input=2,{old}", undated, undated)
    assert record(RECORDER, 50, 90, 12, 4, 6, 8, 10) in merged.read_bytes()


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
    "empty triple": counts_file(*START, *LIBRARY, triples((*[OUTSIDE] * 3, 0)), version=3),
    "run outside": counts_file(*START, *LIBRARY, triples((1, OUTSIDE, 1, 0)), version=3),
    "next above 32 bits": counts_file(*START, *LIBRARY, triples((1, 2, 2**32, 0)), version=3),
    "misprediction outside": counts_file(
        *START, *LIBRARY, record(MISPREDICTIONS, OUTSIDE, 0, 1), version=3
    ),
    "nothing mapped": counts_file(
        *START, record(MAPPED_MODULE, b"/a\0", *[0] * 12, *NOT_MOVED), version=3
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_records(name, tmp_path):
    path = tmp_path / "broken.counts"
    path.write_bytes(BROKEN[name])
    assert "breaks the format" in hwpgo("merge", "-o", tmp_path / "out", path, status=1).stderr


def test_first_sightings_add_up(tmp_path):
    one = tmp_path / "one.counts"
    one.write_bytes(counts_file(*START, *LIBRARY, record(SIGHTINGS, 1), *RECORDS[4:], version=3))
    assert merge(tmp_path / "same.counts", one).read_bytes() == one.read_bytes()
    assert record(SIGHTINGS, 2) in merge(tmp_path / "two.counts", one, one).read_bytes()
