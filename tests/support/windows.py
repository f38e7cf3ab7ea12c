"""Builds Windows binaries, runs their code under the tracer, and writes what SEP would."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

from .cache import cached_folder
from .perf_data import PerfData
from .perf_records import Sample
from .portable import COMPILE, PORTABLE, cached_build, sources_with
from .programs import Program, record
from .tools import Argument, run

SEP_EVENT = "BR_INST_RETIRED.NEAR_TAKEN:pdir"


@dataclass(frozen=True)
class WindowsBuild:
    flags: str = ""
    link_flags: str = "/debug:dwarf"
    extra: str = "plain.c"
    name: str = "app.exe"
    target: str = "x86_64-pc-windows-msvc"
    linker: str = "lld-link-22"

    @property
    def command(self) -> list[Argument]:
        bare = ["-ffreestanding", "-fno-rtti", "-fno-exceptions", "-I", PORTABLE / "include"]
        return [*COMPILE, f"--target={self.target}", *bare, *self.flags.split()]

    @property
    def link_command(self) -> list[Argument]:
        if self.target.endswith("-gnu"):
            flags = ["-m", "i386pep", "--entry=portable_run", "-o", self.name]
        else:
            kind = "/dll" if self.name.endswith(".dll") else "/subsystem:console"
            flags = [kind, "/entry:portable_run", "/nodefaultlib", f"/out:{self.name}"]
        return [self.linker, *flags, *self.link_flags.split()]

    def build(self) -> Path:
        sources = sources_with(self.extra)
        objects = [f"{source.stem}.o" for source in sources]
        steps = [*self.command, "-c", *sources], [*self.link_command, *objects]
        return cached_build(self.name, *steps)


class Headers:
    """As llvm-readobj reads them."""

    def __init__(self, binary: Path) -> None:
        self.binary = binary
        parts = ["--file-headers", "--sections", "--coff-basereloc"]
        self.listing = run("llvm-readobj-22", *parts, binary).stdout
        (self.base,) = self.numbers("ImageBase")
        (self.size,) = self.numbers("SizeOfImage")
        (self.entry_rva,) = self.numbers("AddressOfEntryPoint")

    def numbers(self, label: str) -> list[int]:
        return [int(found, 0) for found in re.findall(rf"\b{label}: (\w+)", self.listing)]

    def memory_image(self, base: int) -> bytes:
        contents, memory = self.binary.read_bytes(), bytearray(self.size)
        columns = map(self.numbers, ["VirtualAddress", "PointerToRawData", "RawDataSize"])
        for rva, file_offset, size in zip(*columns):
            memory[rva:rva + size] = contents[file_offset:file_offset + size]
        for rva in self.numbers(r"DIR64\s+Address"):
            (pointer,) = struct.unpack_from("<Q", memory, rva)
            struct.pack_into("<Q", memory, rva, pointer - self.base + base)
        return bytes(memory)


def run_at(headers: Headers, base: int) -> list[Sample]:
    """Samples of the binary's code, really executed at that base."""
    loader = cached_build("loader", [*COMPILE, PORTABLE / "loader.c", "-o", "loader"])
    memory = headers.memory_image(base)
    folder = cached_folder("memory", memory, lambda into: (into / "image").write_bytes(memory))
    recording = record(Program(loader, loader), folder / "image", base, headers.entry_rva)
    return PerfData.read(recording).samples


def sep_script(
    headers: Headers, base: int, samples: list[Sample], path: str, event: str = SEP_EVENT
) -> str:
    """llvm-profgen 22 reads it only without an event."""
    place = f"[{base:#x}({headers.size:#x}) @ 0x1000 00:00 0 0]"
    lines = [f"PERF_RECORD_MMAP2 5752/0: {place}: r-xp {path}"]
    for sample in samples:
        entries = [f"{each.source:#x}/{each.target:#x}/P/X/A/0 " for each in sample.branches]
        lines.append(f"{event and event + ':'} {sample.ip:16x} {''.join(entries)}")
    return "\n".join(lines) + "\n"
