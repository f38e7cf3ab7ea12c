"""Builds AArch64 programs, and turns qemu's trace of a run into a recording."""

import itertools
import json
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .cache import cached_folder
from .history import write_records
from .perf_records import Branch, Mmap, Sample
from .portable import COMPILE, PORTABLE, cached_build, sources_with
from .tools import Argument, run

WORD_SIZE = 4
SMALL_PAGE = 4096
PERIOD, DEPTH = 31, 32
QEMU = """qemu-aarch64 -cpu max,pauth-impdef=on -L /usr/aarch64-linux-gnu
    -singlestep -d page,exec,nochain""".split()

# By the start of an authenticated branch's mnemonic: ret, br x9 and blr x9.
STAND_INS = {"reta": 0xD65F03C0, "braa": 0xD61F0120, "blra": 0xD63F0120}
NOP = 0xD503201F
CALLS = re.compile(r"(?m)^ *(\w+):\s+blr?\s")

Stack = tuple[Branch, ...]


@dataclass(frozen=True)
class ArmBuild:
    flags: str = ""
    linker: str = "lld"
    link_flags: str = ""
    extra: str = "plain.c"

    @property
    def command(self) -> list[Argument]:
        bare = ["-fno-rtti", "-fno-exceptions"]
        return [*COMPILE, "--target=aarch64-linux-gnu", *bare, *self.flags.split()]

    def build(self) -> Path:
        link = [f"-fuse-ld={self.linker}", *self.link_flags.split(), "-o", "program"]
        sources = [PORTABLE / "main.c", *sources_with(self.extra)]
        return cached_build("program", [*self.command, *sources, *link])


def code_segments(binary: Path) -> list[list[int]]:
    """The file offset, link address and size of each."""
    headers = run("llvm-readelf-22", "--program-headers", binary).stdout
    rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers)
    return [[int(number, 16) for number in row] for row in rows]


def armv8_0_twin(binary: Path, folder: Path) -> Path:
    """A copy in which llvm-profgen knows every instruction.

    It decodes only Armv8.0. So each later instruction gives way to an older one that does the same
    to the flow of control, going by the mnemonic that llvm-objdump finds.
    """

    def mnemonics(*flags: str) -> dict[int, str]:
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", *flags, binary).stdout
        return {int(at, 16): name for at, name in re.findall(r"(?m)^ *(\w+):\s+(\S+)", listing)}

    known, contents = mnemonics(), bytearray(binary.read_bytes())
    unknown = [at for at, name in mnemonics("--mattr=+v8a").items() if name == "<unknown>"]
    for file_offset, link_addr, size in code_segments(binary):
        for distance in (at - link_addr for at in unknown if 0 <= at - link_addr < size):
            word = STAND_INS.get(known[link_addr + distance][:4], NOP)
            struct.pack_into("<I", contents, file_offset + distance, word)
    twin = folder / binary.name
    twin.write_bytes(contents)
    return twin


class Emulation:
    """A run of a program under qemu."""

    def __init__(self, binary: Path) -> None:
        self.binary = binary
        self.segments = code_segments(binary)
        folder = cached_folder("emulation", (binary, Path(__file__).read_bytes()), self.emulate)
        # `addresses` has every executed instruction, once the dynamic linker has finished.
        start, end, self.addresses = json.loads((folder / "run.json").read_text())
        self.code = range(start, end)
        self.shift = start - self.segments[0][1]

    def emulate(self, folder: Path) -> None:
        log = run(*QEMU, self.binary).stderr
        start, end = sorted(int(each, 16) for each in re.findall(r"_code +(\w+)", log))
        executed = (int(pc, 16) for pc in re.findall(r"(?m)^Trace .*?\[\w+/(\w+)/", log))
        addresses = list(itertools.dropwhile(lambda pc: not start <= pc < end, executed))
        (folder / "run.json").write_text(json.dumps([start, end, addresses]))

    def stacks(self) -> list[Stack]:
        """Unoptimized code jumps to the next instruction, which is a taken branch too."""
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", self.binary).stdout
        jumps = {int(at, 16) + self.shift for at in re.findall(r"(?m)^ *(\w+):\s+b\s", listing)}
        taken = [
            Branch(source, target)
            for source, target in itertools.pairwise(self.addresses)
            if target != source + WORD_SIZE or source in jumps
        ]
        return [tuple(reversed(taken[end - DEPTH:end])) for end in range(DEPTH, len(taken), PERIOD)]

    def samples_with_call_stacks(self) -> list[Sample]:
        """Each call stack ends in main, whose callers are in the C library."""
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", self.binary).stdout
        calls = {int(at, 16) + self.shift for at in CALLS.findall(listing)}
        samples, taken = [], []
        returns: list[int] = []
        for source, target in itertools.pairwise(self.addresses):
            if target == source + WORD_SIZE:
                continue
            taken.append(Branch(source, target))
            if source in calls:
                returns.append(source + WORD_SIZE)
            elif returns[-1:] == [target]:
                returns.pop()
            if len(taken) % PERIOD == 0:
                (sample,) = samples_of([tuple(reversed(taken[-DEPTH:]))])
                # The first call is that of _start, into the C library.
                sample.call_chain = (target, *reversed(returns[1:]))
                samples.append(sample)
        return samples

    def mappings(self, page: int) -> Iterator[Mmap]:
        """As a kernel with pages of that size makes them."""
        for file_offset, link_addr, size in self.segments:
            lead = file_offset % page
            start, length = link_addr + self.shift - lead, lead + size + -(lead + size) % page
            place = dict(start=start, length=length, file_offset=file_offset - lead)
            yield Mmap(pid=1, tid=1, path=str(self.binary), **place)

    def write_recording(self, samples: list[Sample], folder: Path, page: int = SMALL_PAGE) -> Path:
        return write_records([*self.mappings(page), *samples], folder / "perf.data")


def samples_of(stacks: list[Stack]) -> list[Sample]:
    return [Sample(pid=1, tid=1, time=1, ip=stack[0].target, branches=stack) for stack in stacks]
