"""The rows about growth, which have no peer to compare with."""

import itertools
import os
import random
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from support.call_stacks import WITH_PROBES, ever_new_recursion, record_call_stacks
from support.perf_data import PerfData
from support.perf_records import Fork, Mmap, Sample
from support.perf_samples import words
from support.tools import HWPGO, Argument, hwpgo

from .measure import Cost, are_equal, measure, measure_in_turns, print_costs
from .workload import MEGABYTE, Trial
from .workloads import many_branches, small_binary, traced_program

RUNS = 3
# What counts as linear, and as unchanged, on a noisy machine.
LINEAR, UNCHANGED_MEBIBYTES = 1.3, 2
MAPPINGS, FORKS = 2_000_000, 2000


def conversion(binary: Path, recording: Argument, output: Argument) -> list[Argument]:
    return [HWPGO, "convert", "--binary", binary, "--format=text", "-o", output, recording]


def grows_linearly(name: str, small: Cost, large: Cost) -> dict[str, bool]:
    """`large` is ten times the work of `small`."""
    return {
        f"{name}: time is linear": large.wall_seconds <= 10 * LINEAR * small.wall_seconds,
        f"{name}: memory is unchanged": (
            large.peak_mebibytes <= small.peak_mebibytes + UNCHANGED_MEBIBYTES
        ),
    }


def ten_times_as_long(folder: Path) -> dict[str, bool]:
    commands: dict[str, list[Argument]] = {}
    for size in (400, 4000):
        inputs = small_binary(folder, size * MEGABYTE)
        from_pipe = shlex.join(map(str, conversion(inputs.binary, "-", "pipe.txt")))
        pipeline = f"cat {shlex.quote(str(inputs.recording))} | {from_pipe}"
        commands[f"{size} MB file"] = conversion(inputs.binary, inputs.recording, "file.txt")
        commands[f"{size} MB pipe"] = ["sh", "-c", pipeline]
    os.sync()
    costs = measure_in_turns(commands, folder, RUNS)
    print_costs(costs, "400 MB file")
    return {
        "file and pipe give one profile": are_equal(folder / "file.txt", folder / "pipe.txt"),
        **grows_linearly("file", costs["400 MB file"], costs["4000 MB file"]),
        **grows_linearly("pipe", costs["400 MB pipe"], costs["4000 MB pipe"]),
    }


def ever_new_call_stacks(folder: Path) -> dict[str, bool]:
    """Hardly two samples are alike, yet with recursion compressed there are few contexts."""
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    start = replace(source, records=list(source.mappings))
    commands = {}
    for count in (40_000, 400_000):
        samples = itertools.islice(ever_new_recursion(source, call_sites=2, depth=30), count)
        records = itertools.chain(start.records, samples)
        start.write_encoded(folder / f"{count}.data", (start.encode([each]) for each in records))
        # Each thread has a brief peak when it begins to fold, and only chance makes them coincide.
        commands[f"{count} samples"] = [*conversion(binary, f"{count}.data", "out"), "-j1"]
    costs = measure_in_turns(commands, folder, RUNS)
    print_costs(costs, "40000 samples")
    return grows_linearly("call stacks", *costs.values())


def jit_history(start: PerfData, samples: list[Sample]) -> Iterator[bytes]:
    """Regions at random places in a gigabyte, and now and then a child that runs the binary."""
    pid = samples[0].pid
    place, time = 0x1111111111111111, 0x2222222222222222
    region = Mmap(
        pid=pid, tid=pid, time=time, start=place, length=place, file_offset=0, path="//anon"
    )
    head, rest = start.encode([region]).split(words(place, place))
    middle, tail = rest.split(words(time))
    chance = random.Random(0)
    now = samples[-1].time
    yield start.encode(start.records)
    for fork in range(FORKS):
        for now in range(now + 1, now + 1 + MAPPINGS // FORKS):
            extent = words(0x200000000000 + chance.randrange(1 << 30), chance.randrange(64, 8192))
            yield head + extent + middle + words(now) + tail
        child = pid + 1 + fork
        born = Fork(pid=child, tid=child, time=now, parent_pid=pid, parent_tid=pid)
        sample = replace(samples[fork % len(samples)], pid=child, tid=child, time=now)
        yield start.encode([born, sample])


def jit_mappings(folder: Path) -> dict[str, bool]:
    binary, start, samples = traced_program()
    start.write_encoded(folder / "jit.data", jit_history(start, samples))
    cost = measure(conversion(binary, "jit.data", "jit.txt"), folder, RUNS)
    print_costs({"hwpgo": cost}, "hwpgo")

    same_samples = [samples[fork % len(samples)] for fork in range(FORKS)]
    replace(start, records=[*start.records, *same_samples]).write(folder / "plain.data")
    hwpgo(*conversion(binary, "plain.data", "plain.txt")[1:], cwd=folder)
    return {
        "the mappings change no count": are_equal(folder / "jit.txt", folder / "plain.txt"),
        "at most 5 s": cost.wall_seconds <= 5,
        "at most 256 MiB": cost.peak_mebibytes <= 256,
    }


def merging(folder: Path) -> dict[str, bool]:
    """Every machine of a fleet runs much the same code, so the files are copies of one."""
    hwpgo("count", "-o", folder / "0.counts", many_branches(folder, MEGABYTE // 2).recording)
    names = [f"{number}.counts" for number in range(1000)]
    for name in names[1:]:
        shutil.copy(folder / names[0], folder / name)
    os.sync()
    merge: list[Argument] = [HWPGO, "merge", "-o", "sum"]
    commands = {f"{count} files": [*merge, *names[:count]] for count in (2, 100, 1000)}
    costs = measure_in_turns(commands, folder, RUNS)
    print_costs(costs, "100 files")
    targets = grows_linearly("1000 files", costs["100 files"], costs["1000 files"])
    limit = costs["2 files"].peak_mebibytes + UNCHANGED_MEBIBYTES
    return {**targets, "memory is as for two": costs["1000 files"].peak_mebibytes <= limit}


TRIALS = [
    Trial("ten-times", "the small binary's recording, ten times as long", ten_times_as_long),
    Trial("contexts", "ever new call stacks, and ten times as many", ever_new_call_stacks),
    Trial("jit", "2 million overlapping JIT mappings with 2,000 forks", jit_mappings),
    Trial("merge", "merging 1,000 counts files", merging),
]
