"""Runs each workload and prints a table. Fails if the profiles differ or a target is missed."""

import argparse
import filecmp
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.cache import CACHE
from support.profgen import PROFGEN
from support.tools import HWPGO, Argument

from .measure import Cost, measure
from .workloads import WORKLOADS, Inputs, Workload

# For the quick commands, whose times vary most. llvm-profgen runs once.
RUNS = 5


@dataclass(frozen=True)
class Comparison:
    reading: Cost
    hwpgo: Cost
    profgen: Cost
    same_profile: bool


def compare(inputs: Inputs, folder: Path) -> Comparison:
    ours, theirs = folder / "hwpgo.txt", folder / "profgen.txt"
    common: list[Argument] = ["--binary", inputs.binary, "--format=text", "--output"]
    reading = measure(["dd", f"if={inputs.recording}", f"of={os.devnull}", "bs=128K"], folder, RUNS)
    hwpgo = measure([HWPGO, "convert", *common, ours, inputs.recording], folder, RUNS)
    profgen = measure([PROFGEN, *common, theirs, inputs.profgen_flag, inputs.recording], folder, 1)
    return Comparison(reading, hwpgo, profgen, filecmp.cmp(ours, theirs, shallow=False))


def print_costs(result: Comparison) -> None:
    rows = {"plain read": result.reading, "hwpgo": result.hwpgo, PROFGEN: result.profgen}
    print(f"  {'':16}{'wall s':>9}{'CPU s':>9}{'peak MiB':>10}{'wall / hwpgo':>14}")
    for name, cost in rows.items():
        ratio = cost.wall_seconds / result.hwpgo.wall_seconds
        times = f"{cost.wall_seconds:9.3f}{cost.cpu_seconds:9.2f}"
        print(f"  {name:16}{times}{cost.peak_mebibytes:10.1f}{ratio:14.2f}")


def check_targets(workload: Workload, result: Comparison) -> bool:
    speedup = result.profgen.wall_seconds / result.hwpgo.wall_seconds
    memory = result.hwpgo.peak_mebibytes
    targets = {
        "the two profiles are identical": result.same_profile,
        f"at least {workload.least_speedup} times faster": speedup >= workload.least_speedup,
        f"at most {workload.most_mebibytes} MiB": memory <= workload.most_mebibytes,
    }
    for target, met in targets.items():
        print(f"  {'ok' if met else 'FAILED'}: {target}")
    return all(targets.values())


def run_workload(workload: Workload) -> bool:
    print(f"{workload.description} (cached in memory, {os.cpu_count()} CPUs)", flush=True)
    # Beside the build, as /tmp may be too small for llvm-profgen's temporary files.
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=CACHE) as name:
        folder = Path(name)
        inputs = workload.generate(folder)
        # Or the write-back of the inputs would compete with the first commands.
        os.sync()
        result = compare(inputs, folder)
    print_costs(result)
    return check_targets(workload, result)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    names = [workload.name for workload in WORKLOADS]
    parser.add_argument("--only", action="append", choices=names, help="run just this workload")
    chosen = parser.parse_args().only or names
    passed = [run_workload(workload) for workload in WORKLOADS if workload.name in chosen]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
