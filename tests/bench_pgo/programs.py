"""The programs and their inputs. A new one is a row in PROGRAMS."""

import os
from pathlib import Path

from support.cache import cached_folder
from support.tools import ROOT, Argument, hwpgo

from .building import Program, build

SOURCES = ROOT / "testdata/speedups"
DUKTAPE_SOURCES = Path("/usr/share/duktape")
STB_SOURCES = Path("/usr/include/stb")

TRAINING_SEED = 1
MEASURING_SEED = 2

DUKTAPE = Program(
    "duktape",
    [DUKTAPE_SOURCES / "duktape.c", SOURCES / "duktape_host.c"],
    lambda seed, rounds: [SOURCES / "tasks.js", seed, rounds],
    rounds_per_second=100,
    compile_flags=[f"-I{DUKTAPE_SOURCES}"],
    libraries=["-lm"],
)

JSON = Program(
    "json",
    [SOURCES / "json.cpp"],
    lambda seed, rounds: [seed, rounds],
    rounds_per_second=850,
    libraries=["-lstdc++", "-lm"],
)

SERVER = Program(
    "server",
    [SOURCES / "server.c", SOURCES / "query.c"],
    lambda seed, rounds: [seed, rounds],
    rounds_per_second=70,
)


def stb(image_format: str, rounds_per_second: int) -> Program:
    return Program(
        image_format,
        [SOURCES / "images.c", STB_SOURCES / "stb_image.h", STB_SOURCES / "stb_image_write.h"],
        lambda seed, rounds: [image_format, seed, rounds],
        rounds_per_second,
        libraries=["-lm"],
    )


def conversion(seed: int, rounds: int) -> list[Argument]:
    """hwpgo trains on a recording of one program and is measured on that of another."""
    subject = DUKTAPE if seed == TRAINING_SEED else JSON
    binary = build(subject)
    command = subject.command(binary, seed, seconds=5)

    def fill(folder: Path) -> None:
        hwpgo("record", "-o", folder / "perf.data", "--", *command)

    recording = cached_folder("pgo-input", command, fill) / "perf.data"
    return ["convert", "--binary", binary, "--format=text", "-o", "-", *[recording] * rounds]


HWPGO_ITSELF = Program(
    "hwpgo",
    [ROOT / name for name in os.environ.get("HWPGO_SOURCES", "").split()],
    conversion,
    rounds_per_second=200,
    compile_flags=os.environ.get("HWPGO_CPPFLAGS", "").split(),
    libraries=os.environ.get("HWPGO_LIBS", "").split(),
)

PROGRAMS = [DUKTAPE, JSON, stb("png", 90), stb("jpeg", 300), SERVER, HWPGO_ITSELF]
