"""The ways to get a profile. A new one is a function and a row in VARIANTS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.cache import cached_folder
from support.call_stacks import FRAME_POINTERS
from support.tools import HWPGO, Argument, convert, run

from .building import GCC, Program, Recipe, build, file_digest
from .programs import TRAINING_SEED

TRAINING_SECONDS = 10
PROBES = "-fpseudo-probe-for-profiling"


@dataclass(frozen=True)
class Variant:
    name: str
    train: Callable[[Program], Recipe]
    # Whether the profile is hwpgo's, by clang's lines, and so comparable with exact counts.
    is_by_line: bool = True


def training(program: Program, binary: Path) -> list[str]:
    return program.command(binary, TRAINING_SEED, TRAINING_SECONDS)


def record(program: Program, binary: Path, recorder: Sequence[Argument], version: str) -> Path:
    """Records again only when the binary, the recorder or its `version` has changed."""
    command = training(program, binary)

    def fill(folder: Path) -> None:
        run(*recorder, "-o", folder / "perf.data", "--", *command)

    return cached_folder("pgo-recording", (recorder, version, command), fill) / "perf.data"


def sampled(program: Program, recorder: Sequence[Argument], version: str) -> Recipe:
    binary = build(program)
    recording = record(program, binary, recorder, version)
    profile = convert(binary, recording, recording.with_name("profile"))
    return Recipe([f"-fprofile-sample-use={profile}"], profile)


def branches(program: Program) -> Recipe:
    return sampled(program, [HWPGO, "record"], file_digest(HWPGO))


def addresses(program: Program) -> Recipe:
    recorder = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u"]
    return sampled(program, recorder, run("perf", "--version").stdout)


def probed(
    program: Program,
    training_flags: Sequence[str] = (),
    record_flags: Sequence[str] = (),
) -> Recipe:
    binary = build(program, Recipe([PROBES, *training_flags]))
    recording = record(program, binary, [HWPGO, "record", *record_flags], file_digest(HWPGO))
    profile = convert(binary, recording, recording.with_name("profile"))
    return Recipe([PROBES, f"-fprofile-sample-use={profile}"], profile)


def contexts(program: Program) -> Recipe:
    """Only the training build needs frame pointers."""
    return probed(program, FRAME_POINTERS.split(), ["--call-stacks"])


def gcc(program: Program) -> Recipe:
    binary = build(program, Recipe(compiler=GCC))
    recording = record(program, binary, [HWPGO, "record"], file_digest(HWPGO))
    profile = convert(binary, recording, recording.with_name("profile"), "--format=gcc")
    return Recipe([f"-fauto-profile={profile}"], profile, GCC)


VARIANTS = [
    Variant("branches", branches),
    Variant("addresses", addresses),
    Variant("probes", probed, is_by_line=False),
    Variant("contexts", contexts, is_by_line=False),
    Variant("gcc", gcc, is_by_line=False),
]
