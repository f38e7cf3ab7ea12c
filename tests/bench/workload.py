"""What a row of the benchmark is made of."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from support.perf_data import PerfData
from support.perf_records import FINISHED_ROUND, Sample
from support.perf_samples import words
from support.tools import Argument

MEGABYTE = 1_000_000
NANOSECONDS_PER_SAMPLE = 250_000
SAMPLES_PER_ROUND = 1000


@dataclass(frozen=True)
class Inputs:
    binary: Path
    recording: Path
    profgen_flag: str = "--perfdata"
    hwpgo_flags: Sequence[Argument] = ()
    profgen_flags: Sequence[Argument] = ()


@dataclass(frozen=True)
class Workload:
    """A conversion that both tools do."""

    name: str
    description: str
    # Writes the inputs into the given folder.
    generate: Callable[[Path], Inputs]
    least_speedup: float
    most_mebibytes: float | None = None
    # Of llvm-profgen's peak.
    most_memory_share: float | None = None


@dataclass(frozen=True)
class Trial:
    """Work that llvm-profgen cannot do. It prints its costs, and says which targets it met."""

    name: str
    description: str
    run: Callable[[Path], dict[str, bool]]


def replay(source: PerfData, samples: Iterable[Sample], size: int) -> Iterator[bytes]:
    """The samples over and over, in rounds, at ever later times, for `size` bytes."""
    # Encoding every sample afresh would take minutes, so only its time is replaced.
    marker = 0xFEEDFACECAFEBEEF
    encoded = [source.encode([replace(sample, time=marker)]) for sample in samples]
    halves = itertools.cycle([sample.split(words(marker)) for sample in encoded])
    start = max(getattr(record, "time", 0) for record in source.records)
    times = itertools.count(start + 1, NANOSECONDS_PER_SAMPLE)
    while size > 0:
        this_round = itertools.islice(halves, SAMPLES_PER_ROUND)
        chunk = b"".join(before + words(next(times)) + after for before, after in this_round)
        yield chunk + source.encode([FINISHED_ROUND])
        size -= len(chunk)


def write_replayed(source: PerfData, samples: Iterable[Sample], size: int, path: Path) -> Path:
    """The records of `source`, then the samples for `size` bytes."""
    start = source.encode(source.records)
    source.write_encoded(path, itertools.chain([start], replay(source, samples, size)))
    return path
