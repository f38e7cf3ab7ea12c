"""Runs BOLT's tools and reads their profiles."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from support.tools import Argument, run

BOLT = "/usr/lib/llvm-22/bin/llvm-bolt"
# An instrumented program writes this in its working folder when it exits.
EXACT_PROFILE = "exact.fdata"
# In a profile, the kind of a place that is given by a function and an offset.
SYMBOL = "1"
OPTIMIZATIONS = (
    "-reorder-blocks=ext-tsp",
    "-reorder-functions=cdsort",
    "-split-functions",
    "-split-all-cold",
    "-icf=1",
)


def instrument(binary: Path, output: Path) -> list[str]:
    """Returns the functions that get no counters, because BOLT cannot follow their jump tables.

    Forked processes share the counters, so the last to exit writes the counts of all.
    """
    flags = ["-instrument", f"-instrumentation-file={EXACT_PROFILE}", "-v=1"]
    messages = run(BOLT, binary, *flags, "-o", output).stderr
    return re.findall(r"failed to post-process indirect branches for ([^\s(]+)", messages)


def optimizer(binary: Path, profile_flags: Sequence[Argument], output: Path) -> list[Argument]:
    return [BOLT, binary, *profile_flags, *OPTIMIZATIONS, "-o", output]


def optimize(binary: Path, profile: Path, output: Path) -> Path:
    run(*optimizer(binary, ["-data", profile], output))
    return output


def convert(binary: Path, recording: Path) -> Path:
    profile = recording.with_suffix(".fdata")
    run("perf2bolt-22", binary, "-p", recording, "-o", profile)
    return profile


def entry_counts(profile: Path, uncounted: Collection[str]) -> Counter[str]:
    """By function. Only callers with counters are included: no library, and none of `uncounted`."""
    counts: Counter[str] = Counter()
    for line in profile.read_text().splitlines():
        from_kind, caller, _, to_kind, callee, offset, _, count = line.split()
        is_entry = from_kind == to_kind == SYMBOL and offset == "0"
        is_stub = caller.endswith("@PLT") or callee.endswith("@PLT")
        if is_entry and not is_stub and caller not in uncounted:
            counts[callee] += int(count)
    return counts
