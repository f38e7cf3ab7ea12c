"""Binaries of a few kilobytes in every shape that hwpgo reads, to be damaged or fuzzed."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from .portable import COMPILE, PORTABLE, cached_build
from .tools import ROOT, Argument, run

BASE = 0x10000000
SOURCES = (PORTABLE / "run.c", PORTABLE / "plain.c")
CLANG = " ".join(COMPILE)
GCC = "gcc -O2 -g"
WINDOWS = f"{CLANG} --target=x86_64-pc-windows-msvc"
LINK = (
    "ld.lld-22 run.o plain.o -o binary --entry=portable_run --unresolved-symbols=ignore-all"
    " --build-id --eh-frame-hdr --nmagic"
)
LINK_WINDOWS = (
    "lld-link-22 run.o plain.o /out:binary /entry:portable_run /subsystem:console /nodefaultlib"
    " /force:unresolved /debug:dwarf /filealign:16"
)
LINK_MODULE = "ld.lld-22 -r run.o plain.o -o binary"
OBJCOPY = "llvm-objcopy-22"
MARK_AS_MODULE = f"{OBJCOPY} --add-section=.gnu.linkonce.this_module=/dev/null binary"
SPLIT = f"{CLANG} -gsplit-dwarf -ffunction-sections"
PACK = "llvm-dwp-22 run.dwo plain.dwo -o binary.dwp"
PROBES = f"{CLANG} -fpseudo-probe-for-profiling"
DWZ = ("cp binary twin", "dwz -m shared.dwz -M shared.dwz binary twin")


@dataclass(frozen=True)
class Specimen:
    compiler: str
    steps: tuple[str, ...] = (LINK,)
    # The file beside the binary that holds debug info, if there is one.
    part: str = ""

    def build(self) -> Path:
        """It holds no path of this machine, so that damaged copies can be kept."""
        flags: list[Argument] = ["-ffreestanding", "-fno-pic", "-I", PORTABLE / "include"]
        flags.append(f"-ffile-prefix-map={ROOT}=.")
        if self.compiler.startswith("clang"):
            flags.append("-fdebug-compilation-dir=.")
        compiling = [*self.compiler.split(), *flags, "-c", *SOURCES]
        return cached_build("binary", compiling, *(step.split() for step in self.steps))


ELF = {
    "dwarf5": Specimen(f"{CLANG} -ffunction-sections"),
    "dwarf4-aarch64": Specimen(f"{CLANG} -gdwarf-4 --target=aarch64-linux-gnu"),
    "dwarf64": Specimen(f"{CLANG} -gdwarf64"),
    "gcc": Specimen(GCC),
    "gcc-dwarf2": Specimen(f"{GCC} -gdwarf-2 -gstrict-dwarf"),
    "zlib": Specimen(CLANG, (f"{LINK} --compress-debug-sections=zlib",)),
    "zstd": Specimen(CLANG, (LINK, f"{OBJCOPY} --compress-debug-sections=zstd binary")),
    "zlib-gnu": Specimen(CLANG, (LINK, "objcopy --compress-debug-sections=zlib-gnu binary")),
    "module": Specimen(f"{CLANG} -ffunction-sections", (LINK_MODULE, MARK_AS_MODULE)),
}
PE = {
    "pe": Specimen(WINDOWS, (LINK_WINDOWS,)),
    "pe-dwarf5": Specimen(f"{WINDOWS} -gdwarf-5", (LINK_WINDOWS,)),
}
WITH_PROBES = {
    "probes": Specimen(PROBES),
    "probes-only": Specimen(f"{PROBES} -mllvm -enable-fs-discriminator", (f"{LINK} -S",)),
}
IN_PARTS = {
    "debug": Specimen(
        CLANG,
        (
            LINK,
            f"{OBJCOPY} --only-keep-debug binary binary.debug",
            f"{OBJCOPY} --strip-all --add-gnu-debuglink=binary.debug binary",
        ),
        "binary.debug",
    ),
    "dwo": Specimen(SPLIT, part="run.dwo"),
    "dwp5": Specimen(SPLIT, (LINK, PACK, "rm run.dwo plain.dwo"), "binary.dwp"),
    "dwp4": Specimen(f"{SPLIT} -gdwarf-4", (LINK, PACK, "rm run.dwo plain.dwo"), "binary.dwp"),
    "dwz": Specimen(GCC, (LINK, *DWZ), "shared.dwz"),
    "dwz5": Specimen(GCC, (LINK, DWZ[0], f"{DWZ[1]} --dwarf-5"), "shared.dwz"),
}
SPECIMENS = ELF | PE | WITH_PROBES | IN_PARTS


def section_places(file: Path) -> dict[str, range]:
    """Where the contents of each section lie in an ELF or PE file."""
    listing = run("llvm-readobj-22", "--sections", file).stdout
    fields = r"(?s)Name: (\S+) .*?(?:Offset|RawDataSize): (\w+)\s+(?:Size|PointerToRawData): (\w+)"
    places = {}
    for name, first, second in re.findall(fields, listing):
        start, size = (second, first) if "COFF" in listing else (first, second)
        places[name] = range(int(start, 0), int(start, 0) + int(size, 0))
    return places


def write_script(name, binary):
    """Each instruction of the first section of code runs once, after a jump to it."""
    listing = run("llvm-objdump-22", "--disassemble", binary).stdout
    first_section = listing.split("Disassembly of section")[1]
    link_addrs = [int(found, 16) for found in re.findall(r"(?m)^ *(\w+): ", first_section)]
    # Windows has code at its RVA, and a kernel module begins with its code.
    starts = {"pe": 0x1000, "pe-dwarf5": 0x1000, "module": 0}
    start = starts.get(name, section_places(binary)[".text"].start)
    lines = [f"PERF_RECORD_MMAP2 1/1: [{BASE:#x}(0x9000) @ 0 0:0 0 0]: r-xp {binary}"]
    entry = BASE + start
    for link_addr in link_addrs:
        here = entry + link_addr - link_addrs[0]
        lines.append(f"{entry:x} {here:#x}/{entry:#x}/P/-/-/0 {entry:#x}/{here:#x}/P/-/-/0")
    script = binary.with_name("script")
    script.write_text("\n".join(lines) + "\n")
    return script


def unpack(name, folder):
    """A private copy of a specimen, and a recording of it."""
    shutil.copytree(SPECIMENS[name].build().parent, folder / "bin")
    return folder / "bin/binary", write_script(name, folder / "bin/binary")
