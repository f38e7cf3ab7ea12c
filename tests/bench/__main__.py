"""Runs each row and prints its costs. Fails if the profiles differ or a target is missed."""

import argparse
import functools
import os
import sys
import tempfile
from pathlib import Path

from support.cache import CACHE
from support.profgen import PROFGEN
from support.tools import HWPGO, Argument

from . import large_binaries, workloads
from .measure import are_equal, measure, print_costs
from .trials import TRIALS
from .workload import Trial, Workload

WORKLOADS = [*workloads.WORKLOADS, *large_binaries.WORKLOADS]
RUNS = 5
# Quick commands vary most. If llvm-profgen takes longer than this, it runs only once.
QUICK_SECONDS = 5


def compare(workload: Workload, folder: Path) -> dict[str, bool]:
    inputs = workload.generate(folder)
    # Or the write-back of the inputs would compete with the first commands.
    os.sync()
    ours, theirs = folder / "hwpgo.txt", folder / "profgen.txt"
    common: list[Argument] = ["--binary", inputs.binary, "--format=text", "--output"]
    our_flags = [*common, ours, *inputs.hwpgo_flags, inputs.recording]
    their_flags = [*common, theirs, *inputs.profgen_flags, inputs.profgen_flag, inputs.recording]
    reading = measure(["dd", f"if={inputs.recording}", f"of={os.devnull}", "bs=128K"], folder, RUNS)
    hwpgo = measure([HWPGO, "convert", *our_flags], folder, RUNS)
    profgen = measure([PROFGEN, *their_flags], folder, 1)
    if profgen.wall_seconds < QUICK_SECONDS:
        profgen = measure([PROFGEN, *their_flags], folder, RUNS)
    print_costs({"plain read": reading, "hwpgo": hwpgo, PROFGEN: profgen}, "hwpgo")

    speedup = profgen.wall_seconds / hwpgo.wall_seconds
    limit = workload.most_mebibytes or (workload.most_memory_share or 1) * profgen.peak_mebibytes
    return {
        "the two profiles are identical": are_equal(ours, theirs),
        f"at least {workload.least_speedup} times faster": speedup >= workload.least_speedup,
        f"at most {limit:.0f} MiB": hwpgo.peak_mebibytes <= limit,
    }


def run_trial(trial: Trial) -> bool:
    print(f"{trial.description} (cached in memory, {os.cpu_count()} CPUs)", flush=True)
    # Beside the build, as /tmp may be too small for llvm-profgen's temporary files.
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=CACHE) as name:
        targets = trial.run(Path(name))
    for target, met in targets.items():
        print(f"  {'ok' if met else 'FAILED'}: {target}", flush=True)
    return all(targets.values())


def main() -> int:
    trials = [
        Trial(each.name, each.description, functools.partial(compare, each)) for each in WORKLOADS
    ] + TRIALS
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    names = [trial.name for trial in trials]
    parser.add_argument("--only", action="append", choices=names, help="run just this row")
    chosen = parser.parse_args().only or names
    passed = [run_trial(trial) for trial in trials if trial.name in chosen]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
