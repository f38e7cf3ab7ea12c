"""Prints the figures for docs/check.md: what `hwpgo check` makes of good, thin and stale profiles.

    PYTHONPATH=tests /usr/bin/python3 -m bench_pgo.calibrate_check
"""

import functools
import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from support.cache import cached_folder
from support.tools import HWPGO, Argument, convert, hwpgo, run

from .building import CLANG, Program, Recipe, build, language_of
from .overlap import line_shares
from .programs import PROGRAMS, TRAINING_SEED

REFERENCE_SECONDS = 10
SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3)
# Pasted system headers are no longer exempt from warnings.
QUIET = ("-w", "-Wno-invalid-constexpr")


def unchanged(text: str) -> str:
    return text


def moved(text: str) -> str:
    """Three more lines at the top, and after each brace that ends a definition."""
    return "\n\n\n" + re.sub(r"(?m)^};?$", "\\g<0>\n\n\n", text)


def stretched(text: str) -> str:
    """One more line after every tenth."""
    return re.sub(r"(?:.*\n){10}", "\\g<0>\n", text)


def variant(program: Program, edit: Callable[[str], str]) -> Program:
    """The program with its headers pasted in, so that an edit reaches them too."""

    def fill(folder: Path) -> None:
        for source in program.sources:
            flags = [*program.compile_flags, *language_of(source)]
            text = edit(run(CLANG, "-E", "-P", *flags, source).stdout)
            # The suffix of unique names comes from the path, which an edit would not change.
            name = source.stem + (".ii" if source.suffix == ".cpp" else ".i")
            (folder / name).write_text(f'# 1 "{name}"\n{text}')

    folder = cached_folder("check-sources", (program.sources, edit.__name__), fill)
    # The cache of objects cannot see into preprocessed sources, so a flag tells them apart.
    flags = QUIET if edit is unchanged else (*QUIET, f"-DEDIT={edit.__name__}")
    return replace(program, sources=sorted(folder.glob("*.i*")), compile_flags=flags)


def recorded(program: Program, seconds: float) -> tuple[Path, Path]:
    binary = build(program)
    command = program.command(binary, TRAINING_SEED, seconds)

    def fill(folder: Path) -> None:
        hwpgo("record", "-o", folder / "perf.data", "--", *command)

    folder = cached_folder("check-recording", (command, seconds), fill)
    return folder / "perf.data", convert(binary, folder / "perf.data", folder / "profile")


def check(*arguments: Argument) -> dict[str, Any]:
    command = [str(word) for word in (HWPGO, "check", "--json", *arguments)]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return {row["name"]: row["value"] for row in report["checks"]}


def print_row(*cells: object) -> None:
    words = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(words), "|", flush=True)


def print_lengths(program: Program) -> None:
    reference = line_shares(recorded(program, REFERENCE_SECONDS)[1])
    for seconds in SECONDS:
        recording, profile = recorded(program, seconds)
        shares = line_shares(profile)
        overlap = sum(min(share, shares.get(place, 0)) for place, share in reference.items())
        found = check("--binary", build(program), profile, recording)
        sizes = [int(found[name]) for name in ("samples", "counts", "depth")]
        figures = [*sizes, found.get("agreement", "-")]
        print_row(program.name, f"{seconds} s", *figures, 100 * overlap)


def print_builds(original: Program) -> None:
    program = variant(original, unchanged)
    profile = recorded(program, REFERENCE_SECONDS)[1]
    with_profile = Recipe([f"-fprofile-sample-use={profile}"], profile)
    binaries = [
        build(program),
        build(program, with_profile),
        build(program, Recipe(["-O3", "-flto=thin", *with_profile.flags], profile)),
        build(variant(original, moved)),
        build(variant(original, stretched)),
        build(program, Recipe(["-fno-unique-internal-linkage-names"])),
    ]
    stale = functools.partial(check, profile, "--binary")
    print_row(program.name, *[stale(binary)["stale"] for binary in binaries])


def main() -> None:
    print_row("Program", "Run", "Samples", "Counts", "Depth", "Agreement", "Overlap")
    for program in PROGRAMS:
        print_lengths(variant(program, unchanged))
    print_row("Program", "Same", "Rebuilt", "-O3, ThinLTO", "Moved", "Stretched", "No unique names")
    for program in PROGRAMS:
        print_builds(program)


if __name__ == "__main__":
    main()
