"""The rows about long recordings. A new one is a function and an entry in WORKLOADS."""

import functools
import random
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from support.cache import cached_folder
from support.call_stacks import NESTED, WITH_LINES, WITH_PROBES, record_call_stacks
from support.perf_data import PerfData
from support.perf_records import Branch, Comm, Fork, Mmap, Sample
from support.profgen import ELSEWHERE, text_segment
from support.programs import Build, build_and_record
from support.tools import perf_script, run

from .workload import MEGABYTE, Inputs, Workload, write_replayed

FUNCTIONS, CONDITIONS, PROCESSES, STACK_DEPTH = 2000, 100, 1000, 32


def traced_program() -> tuple[Path, PerfData, list[Sample]]:
    """A small binary, the start of a recording of it, and the samples."""
    binary, traced = build_and_record(Build("calls"))
    source = PerfData.read(traced)
    start = [each for each in source.records if isinstance(each, (Comm, Mmap))]
    return binary, replace(source, records=start), source.samples


def small_binary(folder: Path, size: int = 400 * MEGABYTE) -> Inputs:
    binary, start, samples = traced_program()
    return Inputs(binary, write_replayed(start, samples, size, folder / f"{size}.data"))


def script_text(folder: Path) -> Inputs:
    binary, traced = build_and_record(Build("calls"))
    lines = [f"{line}\n" for line in perf_script(traced, "--show-mmap-events", "-F", "ip,brstack")]
    samples = "".join(line for line in lines if "MMAP" not in line)
    script = folder / "perf.script"
    with script.open("w") as file:
        file.writelines(line for line in lines if "MMAP" in line)
        for _ in range(400 * MEGABYTE // len(samples)):
            file.write(samples)
    return Inputs(binary, script, "--perfscript")


def branchy_binary() -> Path:
    body = "".join(f"\tif (x == {case})\n\t\tx++;\n" for case in range(CONDITIONS))
    source = "".join(f"int f{n}(int x)\n{{\n{body}\treturn x;\n}}\n" for n in range(FUNCTIONS))

    def fill(folder: Path) -> None:
        (folder / "branchy.c").write_text(source + "int main(void) { return 0; }\n")
        flags = ["-O0", "-g", "-fdebug-info-for-profiling", "-fno-pie", "-no-pie"]
        run("clang-22", *flags, "branchy.c", "-o", "branchy", cwd=folder)

    return cached_folder("branchy", source, fill) / "branchy"


def branchy_stacks(binary: Path) -> Iterator[tuple[Branch, ...]]:
    """Runs through every function twice: taking each of its branches, then most of them."""
    listing = run("llvm-objdump-22", "--disassemble", "--no-show-raw-insn", binary).stdout
    jumps = re.findall(r"(?m)^ +(\w+):\s+jne\s+0x(\w+) <f\d+\+", listing)
    branches = [Branch(int(source, 16), int(target, 16)) for source, target in jumps]
    assert len(branches) == FUNCTIONS * CONDITIONS
    chance = random.Random(0)
    for share in (1, 0.8):
        for first in range(0, len(branches), CONDITIONS):
            taken = [each for each in branches[first:first + CONDITIONS] if chance.random() < share]
            for end in {*range(STACK_DEPTH, len(taken), STACK_DEPTH), len(taken)}:
                yield tuple(reversed(taken[end - STACK_DEPTH:end]))


def many_branches(folder: Path, size: int = 400 * MEGABYTE) -> Inputs:
    """Each process has its own mapping at one address, or llvm-profgen would lose its samples."""
    binary = branchy_binary()
    offset, length = text_segment(binary)
    start = PerfData()
    for pid in range(1000, 1000 + PROCESSES):
        start.records += [
            Fork(pid=pid, tid=pid, time=pid, parent_pid=999, parent_tid=999),
            Mmap(
                pid=pid, tid=pid, time=pid, start=0x400000 + offset, length=length,
                file_offset=offset, path=str(binary),
            ),
        ]
    chance = random.Random(0)
    stacks = list(branchy_stacks(binary))
    chance.shuffle(stacks)
    pids = (1000 + chance.randrange(PROCESSES) for _ in stacks)
    samples = [
        Sample(pid=pid, tid=pid, ip=stack[0].target, branches=stack)
        for pid, stack in zip(pids, stacks)
    ]
    return Inputs(binary, write_replayed(start, samples, size, folder / "perf.data"))


def call_stacks(recipe: Build, folder: Path) -> Inputs:
    """Addresses equal file offsets, since perf 6.1 gives llvm-profgen call stacks as those."""
    binary, traced = record_call_stacks(recipe)
    source = PerfData.read(traced)
    code = source.mapping_of(binary)

    def rebase(address: int) -> int:
        offset = address - code.start
        return offset + code.file_offset if 0 <= offset < code.length else ELSEWHERE

    for sample in source.samples:
        marker, *frames = sample.call_chain
        sample.ip = rebase(sample.ip)
        sample.call_chain = (marker, *map(rebase, frames))
        sample.branches = tuple(
            Branch(rebase(branch.source), rebase(branch.target)) for branch in sample.branches
        )
    start = replace(source, records=[replace(code, start=code.file_offset)])
    recording = write_replayed(start, source.samples, 400 * MEGABYTE, folder / "perf.data")
    return Inputs(binary, recording, hwpgo_flags=[NESTED])


WORKLOADS = [
    Workload("small-binary", "400 MB perf.data, small binary", small_binary, 40, 64),
    Workload(
        "many-branches",
        "400 MB, 200,000 distinct branches, 1,000 processes",
        many_branches,
        30,
        160,
    ),
    Workload("script-text", "400 MB of script text", script_text, 5, 64),
    Workload(
        "probe-contexts",
        "400 MB with call stacks, pseudo probes",
        functools.partial(call_stacks, WITH_PROBES),
        10,
        64,
    ),
    Workload(
        "line-contexts",
        "400 MB with call stacks, lines",
        functools.partial(call_stacks, WITH_LINES),
        10,
        64,
    ),
]
