"""Compares a profile with one that llvm-profgen makes from callgrind's exact counts."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from support.cache import cached_folder
from support.profgen import PROFGEN
from support.tools import run

from .building import Program, build
from .programs import TRAINING_SEED

# Under callgrind this takes some fifty times as long.
EXACT_SECONDS = 0.2
CALLGRIND = (
    "valgrind",
    "--tool=callgrind",
    "--dump-instr=yes",
    "--dump-line=no",
    "--compress-pos=no",
    "--compress-strings=no",
    "--skip-plt=no",
)


def read_counts(dump: Path, binary: Path) -> Counter[int]:
    """How often each instruction of `binary` ran, by link address."""
    counts: Counter[int] = Counter()
    is_in_binary = False
    previous = ""
    for line in dump.read_text().splitlines():
        if line.startswith("ob="):
            is_in_binary = line == f"ob={binary}"
        # The line after "calls=" holds the cost of the callee.
        elif is_in_binary and line.startswith("0x") and not previous.startswith("calls="):
            address, count = line.split()
            counts[int(address, 16)] += int(count)
        previous = line
    return counts


def write_exact_profile(program: Program, binary: Path, folder: Path) -> None:
    # valgrind 3.19 gives up on clang's DWARF 5.
    stripped = folder / program.name
    run("llvm-strip-22", "--strip-debug", binary, "-o", stripped)
    command = program.command(stripped, TRAINING_SEED, EXACT_SECONDS)
    run(*CALLGRIND, f"--callgrind-out-file={folder}/%p.dump", *command)
    counts = sum((read_counts(dump, stripped) for dump in folder.glob("*.dump")), Counter[int]())

    ranges = [f"{address:x}-{address:x}:{count}" for address, count in counts.items()]
    unsymbolized = folder / "ranges"
    unsymbolized.write_text("\n".join([str(len(ranges)), *ranges, "0", ""]))
    inputs = [f"--binary={binary}", f"--unsymbolized-profile={unsymbolized}", "--use-offset=0"]
    run(PROFGEN, *inputs, "--output", folder / "profile")


def line_shares(profile: Path) -> dict[tuple[str, ...], float]:
    """Each line's share of all counts, by function, inlined calls and place."""
    text = run("llvm-profdata-22", "merge", "--sample", "--text", profile, "-o", "-").stdout
    counts = {}
    context: list[str] = []
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip())
        if body := re.match(r" +([\d.]+): (\d+)", line):
            counts[(*context[:depth], body[1])] = int(body[2])
        else:
            context[depth:] = [re.sub(r"(:\d+)+$", "", line)]
    total = sum(counts.values())
    return {place: count / total for place, count in counts.items()}


def overlap(program: Program, profile: Path) -> float:
    """The share of the counts that both profiles put on the same lines, from 0 to 1."""
    binary = build(program)
    command = program.command(binary, TRAINING_SEED, EXACT_SECONDS)
    folder = cached_folder("pgo-exact", command, partial(write_exact_profile, program, binary))
    exact, sampled = line_shares(folder / "profile"), line_shares(profile)
    return sum(min(share, sampled.get(place, 0)) for place, share in exact.items())
