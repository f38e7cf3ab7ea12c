"""A large program: a short driver linked with LLVM's static libraries, and its inputs."""

from pathlib import Path

from bench_pgo.building import CLANG, file_digest, language_of, source_digest
from bench_pgo.programs import DUKTAPE_SOURCES, STB_SOURCES
from support.cache import cached_folder
from support.tools import ROOT, run

SOURCES = ROOT / "testdata/recording_cost"
TRAINING_SOURCES = [DUKTAPE_SOURCES / "duktape.c"]
MEASURING_SOURCES = [
    STB_SOURCES / "stb_image.h",
    STB_SOURCES / "stb_truetype.h",
    ROOT / "testdata/shapes/main.cpp",
    ROOT / "testdata/shapes/shapes.cpp",
]


def llvm_config(*questions: str) -> list[str]:
    return run("llvm-config-22", "--link-static", *questions).stdout.split()


def driver(*link_flags: str) -> Path:
    source = SOURCES / "compiler.c"
    flags = llvm_config("--cflags", "--ldflags", "--system-libs", "--libs", "x86", "passes")
    flags += link_flags
    words = ["-O2", "-fuse-ld=lld", "-Wl,--emit-relocs", source, *flags, "-lstdc++"]

    def fill(folder: Path) -> None:
        run(CLANG, *words, "-o", folder / "compiler")

    inputs = (flags, llvm_config("--version"), file_digest(source))
    return cached_folder("record-llvm", inputs, fill) / "compiler"


def bitcode(source: Path) -> Path:
    """As the front end leaves it, with all optimization still to do."""
    flags = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", *language_of(source)]

    def fill(folder: Path) -> None:
        run(CLANG, "-c", *flags, source, "-o", folder / "code.bc")

    inputs = (flags, source_digest(CLANG, source, ()))
    return cached_folder(f"record-{source.stem}", inputs, fill) / "code.bc"


def command(binary: Path, sources: list[Path]) -> list[str]:
    return [str(path) for path in (binary, *map(bitcode, sources))]
