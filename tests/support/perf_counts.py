"""What a recording holds, according to perf and according to hwpgo."""

import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from .inspection import samples_by

SAMPLE = re.compile(rb"PERF_RECORD_SAMPLE\(IP, \w+\): (-?\d+)/")
BRANCH_STACK = re.compile(rb"\.\.\. branch (?:call)?stack: nr:(\d+)")


class Counts(NamedTuple):
    samples: int
    pids: int
    branch_entries: int


def counts_in(report: Any) -> Counts:
    pids = len(samples_by(report, "processes", "pid"))
    return Counts(report["samples"], pids, report["branch_entries"])


def counts_by_perf(recording: Path) -> Counts:
    """Reads the raw dump, the one output of `perf script` that suits every layout of samples."""
    command = ["perf", "script", "--force", "--no-itrace", "-D", "-i", str(recording)]
    samples, pids, branch_entries = 0, set(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as perf:
        for line in perf.stdout or ():
            if sample := SAMPLE.search(line):
                samples += 1
                pids.add(sample[1])
            elif stack := BRANCH_STACK.match(line):
                branch_entries += int(stack[1])
    assert perf.returncode == 0, f"perf script cannot read {recording}"
    return Counts(samples, len(pids), branch_entries)
