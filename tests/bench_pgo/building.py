"""Compiles and links the programs, keeping the results between runs."""

import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support.cache import cached_folder
from support.tools import Argument, run

CLANG = "clang-22"
GCC = os.environ.get("BENCH_GCC", "gcc")
# Every variant gets these. A section for each function lets the linker vary the layout.
COMMON_FLAGS = {
    CLANG: (
        "-O2",
        "-gline-tables-only",
        "-fdebug-info-for-profiling",
        "-funique-internal-linkage-names",
        "-ffunction-sections",
    ),
    GCC: ("-O2", "-g", "-ffunction-sections"),
}


@dataclass(frozen=True)
class Program:
    name: str
    sources: Sequence[Path]
    # The arguments for one of the inputs and a number of rounds.
    arguments: Callable[[int, int], Sequence[Argument]]
    rounds_per_second: int
    compile_flags: Sequence[str] = ()
    libraries: Sequence[str] = ()

    def command(self, binary: Path, seed: int, seconds: float) -> list[str]:
        rounds = max(1, round(seconds * self.rounds_per_second))
        return [str(word) for word in (binary, *self.arguments(seed, rounds))]


@dataclass(frozen=True)
class Recipe:
    """What a variant adds to the common flags."""

    flags: Sequence[str] = ()
    profile: Path | None = None
    compiler: str = CLANG


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def source_digest(compiler: str, source: Path, flags: tuple[str, ...]) -> str:
    """Covers the headers and the compiler's version too."""
    text = run(compiler, "-E", *flags, *language_of(source), source).stdout
    return hashlib.sha256((run(compiler, "--version").stdout + text).encode()).hexdigest()


def language_of(source: Path) -> list[str]:
    """A header is compiled for the implementation that it holds, as stb's do."""
    return ["-x", "c", f"-D{source.stem.upper()}_IMPLEMENTATION"] if source.suffix == ".h" else []


def compile_source(program: Program, recipe: Recipe, source: Path) -> Path:
    common = COMMON_FLAGS[recipe.compiler]
    flags = [*common, *program.compile_flags, *recipe.flags, *language_of(source)]

    def fill(folder: Path) -> None:
        run(recipe.compiler, "-c", *flags, source, "-o", folder / "code.o")

    code = source_digest(recipe.compiler, source, tuple(program.compile_flags))
    profile = recipe.profile and file_digest(recipe.profile)
    return cached_folder(f"pgo-{source.stem}", (flags, code, profile), fill) / "code.o"


def build(program: Program, recipe: Recipe = Recipe(), layout: int = 0) -> Path:
    """Layouts other than 0 have random padding between functions, which keep their order."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compile_one = functools.partial(compile_source, program, recipe)
        objects = list(pool.map(compile_one, program.sources))
    padding = [f"-Wl,--randomize-section-padding={layout}"] if layout else []
    # clang links gcc's objects too, so that one linker lays out all variants.
    flags = recipe.flags if recipe.compiler == CLANG else ()
    words: list[Argument] = ["-fuse-ld=lld", *flags, *padding, *objects, *program.libraries]

    def fill(folder: Path) -> None:
        run(CLANG, *words, "-o", folder / program.name)

    return cached_folder(f"pgo-{program.name}", words, fill) / program.name


def build_each(program: Program, recipes: Sequence[Recipe], layout: int) -> list[Path]:
    """Side by side, since most programs are one large source."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda recipe: build(program, recipe, layout), recipes))
