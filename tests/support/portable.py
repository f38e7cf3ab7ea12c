"""Builds testdata/portable for other targets."""

from collections.abc import Sequence
from pathlib import Path

from .cache import cached_folder, folder_digest
from .programs import TESTDATA, compiler_version
from .tools import Argument, run

PORTABLE = TESTDATA / "portable"
COMPILER = "clang-22"
COMPILE = [COMPILER, "-Wall", "-Wextra", "-Werror", "-O2", "-gdwarf", "-fdebug-info-for-profiling"]


def cached_build(name: str, *commands: Sequence[Argument]) -> Path:
    """The file `name`, which the commands make in their working directory."""

    def fill(folder: Path) -> None:
        for command in commands:
            run(*command, cwd=folder)

    sources = [folder_digest(each) for each in (PORTABLE, PORTABLE / "include", TESTDATA / "calls")]
    return cached_folder("portable", (commands, sources, compiler_version(COMPILER)), fill) / name


def sources_with(extra: str) -> list[Path]:
    return [PORTABLE / "run.c", PORTABLE / extra, TESTDATA / "calls/machine.c"]


def optimised_ir(compile_command: Sequence[Argument], profile: Path | None) -> str:
    """Of a file that has no __builtin_expect, which would give weights without a profile."""
    flags = [f"-fprofile-sample-use={profile}"] if profile else []
    return run(*compile_command, *flags, "-S", "-emit-llvm", PORTABLE / "run.c", "-o", "-").stdout
