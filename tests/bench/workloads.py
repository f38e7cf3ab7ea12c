"""What the benchmark converts. A new case is a function and a row in WORKLOADS."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from support.perf_data import PerfData
from support.perf_records import FINISHED_ROUND, Comm, Mmap
from support.perf_samples import words
from support.programs import Build, build_and_record

MEGABYTE = 1_000_000
NANOSECONDS_PER_SAMPLE = 250_000


@dataclass(frozen=True)
class Inputs:
    binary: Path
    recording: Path
    profgen_flag: str = "--perfdata"


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    # Writes the inputs into the given folder.
    generate: Callable[[Path], Inputs]
    least_speedup: float
    most_mebibytes: float


def replay(source: PerfData, size: int) -> Iterator[bytes]:
    """The samples of `source` in round after round, at ever later times, for `size` bytes."""
    # Encoding every sample afresh would take minutes, so only its time is replaced.
    marker = 0xFEEDFACECAFEBEEF
    encoded = [source.encode([replace(sample, time=marker)]) for sample in source.samples]
    halves = [sample.split(words(marker)) for sample in encoded]
    times = itertools.count(source.samples[-1].time, NANOSECONDS_PER_SAMPLE)
    while size > 0:
        chunk = b"".join(before + words(next(times)) + after for before, after in halves)
        yield chunk + source.encode([FINISHED_ROUND])
        size -= len(chunk)


def small_binary(folder: Path) -> Inputs:
    binary, traced = build_and_record(Build("calls"))
    source = PerfData.read(traced)
    start = source.encode(each for each in source.records if isinstance(each, (Comm, Mmap)))
    recording = folder / "perf.data"
    source.write_encoded(recording, itertools.chain([start], replay(source, 400 * MEGABYTE)))
    return Inputs(binary, recording)


WORKLOADS = [
    Workload(
        "small-binary",
        "400 MB perf.data, small binary",
        small_binary,
        least_speedup=15,
        most_mebibytes=64,
    ),
]
