"""The bodies of counts files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from support.call_stacks import WITH_PROBES, record_call_stacks
from support.counts_file import count
from support.programs import TESTDATA

HEADER_SIZE = 28


def seeds() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        counted = count(Path(folder) / "counts", record_call_stacks(WITH_PROBES)[1])
        for path in (counted, *TESTDATA.glob("counts/*.counts")):
            yield path.read_bytes()[HEADER_SIZE:]
