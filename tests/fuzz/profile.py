"""Profiles of each kind, as text, as llvm-profdata writes them, and for gcc."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from support import gcov
from support.tools import run

LINES = """\
root:9000:100
 1: 100
 2: 70 leaf:60 other:10
 2: leaf:900
  1: 70
  2.2: other:5
   0: 5
leaf.__uniq.7:10:1
 1: 1 event:1
"""
CONTEXTS = """\
[root]:9000:100
 2: 70 leaf:70
 !CFGChecksum: 7
[root:2.3 @ other:1 @ leaf]:900:7
 1: 9
 !CFGChecksum: 8
 !Attributes: 2
"""
PROBES = """\
root:400:100
 1: 100
 4: leaf:145
  1: 70
  !CFGChecksum: 8
  !Attributes: 6
 !CFGChecksum: 7
"""
VTABLES = "root:10:1\n 1: 10 leaf:10\n 1: vtables _ZTV4Leaf:10\n"


def seeds() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        source, output, symbols = (Path(folder) / name for name in ("in", "out", "symbols"))
        symbols.write_text("root\ncold\n")
        for text, flags in [
            (LINES, ["--binary"]),
            (LINES, [f"--prof-sym-list={symbols}", "--split-layout"]),
            (CONTEXTS, []),
            (CONTEXTS, ["--use-md5"]),
            (PROBES, []),
            (PROBES, ["--compress-all-sections"]),
            (VTABLES, ["--extbinary-write-vtable-type-prof"]),
        ]:
            source.write_text(text)
            run("llvm-profdata-22", "merge", "--sample", *flags, source, "-o", output)
            yield output.read_bytes()
    for text in (LINES, CONTEXTS, PROBES, VTABLES):
        yield text.encode()
    for layout in gcov.LAYOUTS.values():
        yield gcov.example(*layout)
