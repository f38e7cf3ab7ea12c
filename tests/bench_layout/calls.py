"""Reads a recording's calls without hwpgo, and tells how well an order of functions suits them."""

import bisect
import itertools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from support.perf_data import PerfData
from support.tools import run

PAGE_BYTES = 4096
HOT_SHARE = 0.99


class Function(NamedTuple):
    start: int
    size: int
    name: str


class Place(NamedTuple):
    function: str
    offset: int


Branches = Counter[tuple[Place, Place]]


def functions_of(binary: Path) -> list[Function]:
    symbols = run("llvm-nm-22", "--defined-only", "--print-size", binary).stdout
    rows = re.findall(r"^(\w+) (\w+) [tTW] (\S+)$", symbols, re.MULTILINE)
    functions = (Function(int(start, 16), int(size, 16), name) for start, size, name in rows)
    return sorted(function for function in functions if function.size)


def load_bias(binary: Path, recording: PerfData) -> int:
    (mapping,) = (each for each in recording.mappings if Path(each.path).name == binary.name)
    sections = run("llvm-readelf-22", "--sections", binary).stdout
    ((link_addr, file_offset),) = re.findall(r" \.text +PROGBITS +(\w+) (\w+)", sections)
    return mapping.start - mapping.file_offset + int(file_offset, 16) - int(link_addr, 16)


def read_branches(binary: Path, path: Path) -> Branches:
    """Those with both ends in the binary's functions."""
    recording = PerfData.read(path)
    bias = load_bias(binary, recording)
    functions = functions_of(binary)
    starts = [function.start for function in functions]

    def place(runtime_addr: int) -> Place | None:
        function = functions[bisect.bisect(starts, runtime_addr - bias) - 1]
        offset = runtime_addr - bias - function.start
        return Place(function.name, offset) if 0 <= offset < function.size else None

    counts = Counter(branch[:2] for sample in recording.samples for branch in sample.branches)
    branches: Branches = Counter()
    for ends, count in counts.items():
        source, target = map(place, ends)
        if source and target:
            branches[source, target] += count
    return branches


def is_call(source: Place, target: Place) -> bool:
    return target.offset == 0 and source.function != target.function


def call_graph(branches: Branches) -> str:
    """As lld's --call-graph-ordering-file takes it."""
    calls: Counter[tuple[str, str]] = Counter()
    for (source, target), count in branches.items():
        if is_call(source, target):
            calls[source.function, target.function] += count
    return "".join(f"{caller} {callee} {n}\n" for (caller, callee), n in sorted(calls.items()))


@dataclass(frozen=True)
class Locality:
    # The share of calls that go less far than a page.
    near_calls: float
    # How many pages hold HOT_SHARE of the branches' targets.
    hot_pages: int

    def __str__(self) -> str:
        return f"{self.near_calls:.1%} near calls, {self.hot_pages} hot pages"


def locality(binary: Path, branches: Branches) -> Locality:
    """The binary has the recorded one's functions, in any order. Namesakes are left out."""
    functions = functions_of(binary)
    uses = Counter(function.name for function in functions)
    starts = {function.name: function.start for function in functions if uses[function.name] == 1}
    calls_by_nearness: Counter[bool] = Counter()
    pages: Counter[int] = Counter()
    for (source, target), count in branches.items():
        if source.function in starts and target.function in starts:
            origin, goal = (starts[end.function] + end.offset for end in (source, target))
            pages[goal // PAGE_BYTES] += count
            if is_call(source, target):
                calls_by_nearness[abs(goal - origin) < PAGE_BYTES] += count
    sums = list(itertools.accumulate(count for _, count in pages.most_common()))
    hot_pages = bisect.bisect_left(sums, HOT_SHARE * sums[-1]) + 1
    return Locality(calls_by_nearness[True] / calls_by_nearness.total(), hot_pages)
