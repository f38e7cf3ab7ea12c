"""The programs and their inputs. A new one is a row in PROGRAMS."""

from pathlib import Path

from support.tools import ROOT

from .building import Program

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


PROGRAMS = [DUKTAPE, JSON, stb("png", 90), stb("jpeg", 300), SERVER]
