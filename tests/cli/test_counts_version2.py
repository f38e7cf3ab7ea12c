"""Version 2 of the counts file, made byte by byte from the description in docs/counts-file.md."""

import pytest

from support.counts_file import (
    CONTEXTS,
    EVENT,
    MODULE,
    STACKS,
    TOTALS,
    counts_file,
    dump,
    merge,
    record,
)
from support.programs import TESTDATA
from support.tools import hwpgo

pytestmark = pytest.mark.quick

KEPT = TESTDATA / "counts/version2.counts"
START = [
    record(TOTALS, 0, 9, 0, 1, 0),
    record(EVENT, b"cycles\0", 0, 9, 9, 0, 0, 0),
    record(MODULE, b"/opt/app\0", 0, 0, 0, 0, 9, 9, 1, 1, 0),
]
HEAD = (5, 1, 0, 0)
NO_COUNTS = (0, 0)
RECORDS = [
    *START,
    record(
        CONTEXTS,
        *HEAD,
        *(0, 1, 0x1010, 2 * 0x70, 5),  # no caller: a call from 1010 to 1080
        *(0, 0x1010, *NO_COUNTS),
        *(1, 0x1090, 1, 0x1100, 2 * 8, 4, 1, 0x1108, 2 * 8 - 1, 3),
    ),
    record(STACKS, 3, 3, 2, 1, 0x1101, 0, 0x1109, 0x1101),
]


def test_the_kept_file_still_opens(tmp_path):
    assert KEPT.read_bytes() == counts_file(*RECORDS, version=2)
    assert merge(tmp_path / "again.counts", KEPT).read_bytes() == KEPT.read_bytes()
    assert dump(KEPT).endswith(
        "  call stacks unwound: 5\n"
        "  call stacks unreliable: 1\n"
        "  recursion folded: no\n"
        "  context []\n"
        "    branch 1010->1080: 5\n"
        "  context [1010 @ 1090]\n"
        "    range 1100-1108: 4\n"
        "    branch 1108->1100: 3\n"
        "  stack 1100 outside 1108->1100: 3\n"
    )


def chain(depth):
    return [field for caller in range(depth) for field in (caller, 0x1010, *NO_COUNTS)]


DAMAGED = {
    "in version 1": (RECORDS[3], 1),
    "caller comes later": (record(CONTEXTS, *HEAD, *NO_COUNTS, 1, 0x1010, *NO_COUNTS), 2),
    "context twice": (record(CONTEXTS, *HEAD, *NO_COUNTS, *chain(1), *chain(1)), 2),
    "too deep": (record(CONTEXTS, *HEAD, *NO_COUNTS, *chain(1025)), 2),
    "count of 0": (record(CONTEXTS, *HEAD, 1, 0x1010, 0, 0, 0), 2),
    "more counts than bytes": (record(CONTEXTS, *HEAD, 2**40, 0x1010, 0, 1, 0), 2),
    "no frame": (record(STACKS, 1, 1, 0, 1, 1, 1), 2),
    "more branches than bytes": (record(STACKS, 1, 1, 1, 2**30, 1, 1, 1), 2),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_impossible_records_are_refused(name, tmp_path):
    last, version = DAMAGED[name]
    path = tmp_path / "bad.counts"
    path.write_bytes(counts_file(*START, last, version=version))
    result = hwpgo("merge", "-o", tmp_path / "out", path, status=1)
    assert f"{path}: is damaged: the record at offset" in result.stderr
