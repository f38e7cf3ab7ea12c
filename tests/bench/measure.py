"""Measures one command."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.tools import Argument, run


@dataclass(frozen=True, order=True)
class Cost:
    wall_seconds: float
    # Of the command and all its children.
    cpu_seconds: float
    # Of the largest single process among them.
    peak_mebibytes: float


def measure_once(command: Sequence[Argument], folder: Path) -> Cost:
    # A child of this interpreter would report the interpreter's peak memory, if that is higher.
    report = folder / "cost.txt"
    start = time.perf_counter()
    run("/usr/bin/time", "--format", "%U %S %M", "--output", report, *command, cwd=folder)
    wall_seconds = time.perf_counter() - start
    user, system, kibibytes = map(float, report.read_text().split())
    return Cost(wall_seconds, user + system, kibibytes / 1024)


def measure(command: Sequence[Argument], folder: Path, runs: int) -> Cost:
    """The run with the median wall time."""
    return sorted(measure_once(command, folder) for _ in range(runs))[runs // 2]
