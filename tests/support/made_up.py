"""Samples made up from a binary's disassembly, in a process that has its file at SCRIPT_BASE."""

import bisect
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .history import write_records
from .perf_records import Branch, Mmap, Sample
from .profgen import ELSEWHERE, SCRIPT_BASE, stacks_rebased_by_perf, text_segment
from .tools import run

Stack = tuple[Branch, ...]

# Builds whose linker discards functions are left out: llvm-profgen gets those wrong.
NAMES = [
    "c-O3-lld-fixed",
    "c-thinlto",
    "c-flow-sensitive",
    "c-block-sections",
    "c-gcc",
    "c-gcc-O3-dwarf4-fixed",
    "cxx-clang22",
    "cxx-gcc",
]


def runtime_addresses(binary: Path) -> tuple[list[int], list[int]]:
    """Where the instructions are, and the symbols among them."""
    sections = run("llvm-readelf-22", "--sections", binary).stdout
    ((link_addr, file_offset),) = re.findall(r" \.text +PROGBITS +(\w+) (\w+)", sections)
    shift = SCRIPT_BASE + int(file_offset, 16) - int(link_addr, 16)
    listing = run("llvm-objdump-22", "--disassemble", "--section=.text", binary).stdout
    instructions = [int(found, 16) + shift for found in re.findall(r"(?m)^ +(\w+): ", listing)]
    symbols = [int(found, 16) + shift for found in re.findall(r"(?m)^(\w+) <.*>:$", listing)]
    return instructions, symbols


def made_up_stacks(binary: Path, share: float) -> Iterator[Stack]:
    """A short range from that share of the instructions, between two arbitrary branches."""
    instructions, symbols = runtime_addresses(binary)
    chance = random.Random(0)
    count = max(8, int(len(instructions) * share))
    for index in chance.sample(range(len(instructions)), count):
        last = chance.choice(instructions[index:][:8]) + (chance.random() < 0.05)
        source = chance.choice([chance.choice(instructions), ELSEWHERE])
        target = chance.choice(chance.choice([symbols, instructions]))
        yield (Branch(last, target), Branch(source, instructions[index]))


def write_samples(binary: Path, samples: Iterable[Sample], folder: Path) -> Path:
    """The recording has no build id."""
    offset, size = text_segment(binary)
    start = SCRIPT_BASE + offset
    text = Mmap(pid=1, tid=1, start=start, length=size, file_offset=offset, path=str(binary))
    return write_records([text, *samples], folder / "perf.data")


def recording_of_stacks(binary: Path, stacks: Iterable[Stack], folder: Path) -> Path:
    samples = (Sample(pid=1, tid=1, time=1, ip=each[0].target, branches=each) for each in stacks)
    return write_samples(binary, samples, folder)


def recording_of_addresses(binary: Path, addresses: Iterable[int], folder: Path) -> Path:
    return write_samples(binary, (Sample(pid=1, tid=1, time=1, ip=ip) for ip in addresses), folder)


def timer_samples(binary, recording, count):
    """Samples of the traced instructions. One instruction in ten is slow, and half of all skid."""
    instructions, _ = runtime_addresses(binary)
    executions = Counter()
    for newer, older in (each for each in stacks_rebased_by_perf(binary, recording) if each[1:]):
        if instructions[0] <= older.target <= newer.source <= instructions[-1]:
            first = bisect.bisect_left(instructions, older.target)
            executions.update(range(first, bisect.bisect_right(instructions, newer.source)))
    chance = random.Random(0)
    times = [runs * (10 if chance.random() < 0.1 else 1) for runs in executions.values()]
    chosen = chance.choices(list(executions), times, k=count)
    last = len(instructions) - 1
    return [instructions[min(index + chance.randrange(2), last)] for index in chosen]
