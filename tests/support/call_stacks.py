"""Recordings with call stacks, for context-sensitive profiles."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .perf_data import PerfData
from .perf_records import Sample
from .programs import Build, build, record
from .tools import Argument

FRAME_POINTERS = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
PROBES = f"-fpseudo-probe-for-profiling {FRAME_POINTERS}"
# With discriminators, llvm-profgen counts a call's head and its body in different contexts.
LINES = f"-fno-debug-info-for-profiling {FRAME_POINTERS}"

WITH_PROBES = Build("contexts", flags=f"-O2 {PROBES}")
WITH_LINES = Build("contexts", flags=f"-O2 {LINES}")

FLAT = "--gen-cs-nested-profile=0"
# Each converter's default is the other one.
NESTED = "--gen-cs-nested-profile=1"
NO_PREINLINER = "--csspgo-preinliner=0"
EVERY_CONTEXT = (FLAT, NO_PREINLINER, "--csprof-merge-cold-context=0")


def record_call_stacks(recipe: Build, *arguments: Argument) -> tuple[Path, Path]:
    """The binary and its recording."""
    program = build(recipe)
    return program.binary, record(program, *arguments, flags=("--call-chains", "--period", "7"))


def with_samples(source: PerfData, samples: Iterable[Sample], path: Path) -> Path:
    others = [record for record in source.records if not isinstance(record, Sample)]
    return replace(source, records=[*others, *samples]).write(path)


def recursive_calls(recording: PerfData, count: int) -> list[int]:
    """The return addresses that recur most often within one call stack."""
    repeats: Counter[int] = Counter()
    for sample in recording.samples:
        repeats += Counter(sample.call_chain) - Counter(set(sample.call_chain))
    return [address for address, _ in repeats.most_common(count)]


def ever_new_recursion(recording: PerfData, call_sites: int, depth: int) -> Iterator[Sample]:
    """Its samples over and over, each below `depth` random recursive calls."""
    chance = random.Random(0)
    calls = recursive_calls(recording, call_sites)
    while True:
        for sample in recording.samples:
            marker_and_leaf = sample.call_chain[:2]
            yield replace(sample, call_chain=(*marker_and_leaf, *chance.choices(calls, k=depth)))
