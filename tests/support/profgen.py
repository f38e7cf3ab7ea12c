"""Expected profiles, from llvm-profgen."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .perf_records import Branch
from .tools import Argument, perf_script, read_exactly, run

PROFGEN = "llvm-profgen-22"
PROFDATA = "llvm-profdata-22"

# Where a rebased script puts the start of the binary's file, and the code of all other modules.
SCRIPT_BASE = 0x100000000000
ELSEWHERE = 0x7000000000000


def profgen(binary: Path, output: Path, *flags: Argument) -> Path:
    # It keeps its temporary files in the working directory.
    run(PROFGEN, "--binary", binary, "--output", output, *flags, cwd=output.parent)
    return output


def profgen_text(binary: Path, folder: Path, *flags: Argument) -> str:
    text = read_exactly(profgen(binary, folder / "profgen.txt", "--format=text", *flags))
    assert text, "llvm-profgen made an empty profile, which proves nothing"
    return text


def profdata_text(profile: Path) -> str:
    return run(PROFDATA, "merge", "--sample", "--text", profile, "-o", "-").stdout


def text_segment(binary: Path) -> tuple[int, int]:
    """The file offset and the size of the executable segment, from the start of its page."""
    headers = run("llvm-readelf-22", "--program-headers", binary).stdout
    (segment,) = re.findall(r"LOAD +(\w+) \w+ \w+ (\w+) \w+ R E", headers)
    offset, size = (int(number, 16) for number in segment)
    return offset - offset % 4096, size + offset % 4096


def profile_of_one_process(binary: Path, stacks: Iterable[Iterable[Branch]], folder: Path) -> str:
    """The profile of branch stacks from a process that has the binary's file at SCRIPT_BASE."""
    offset, size = text_segment(binary)
    place = f"{SCRIPT_BASE + offset:#x}({size:#x}) @ {offset:#x}"
    lines = [f"PERF_RECORD_MMAP2 1/1: [{place} 00:00 0 0]: r-xp {binary}"]
    for stack in stacks:
        entries = [f"{branch.source:#x}/{branch.target:#x}/P/-/-/0" for branch in stack]
        lines.append(" 0 " + " ".join(entries))
    script = folder / "one-process.script"
    script.write_text("\n".join(lines) + "\n")
    return profgen_text(binary, folder, "--perfscript", script)


def stacks_rebased_by_perf(binary: Path, recording: Path) -> list[list[Branch]]:
    """Every branch stack, with the binary at SCRIPT_BASE. It is perf that follows the processes."""

    def rebase(file_offset: str, module: str) -> int:
        return SCRIPT_BASE + int(file_offset, 16) if module == str(binary) else ELSEWHERE

    # perf prints file offsets only for modules whose symbols it cannot find.
    lines = perf_script(recording, "--symfs", os.devnull, "-F", "ip,dso,brstackoff")
    entry = re.compile(r"0x(\w+)\((.*?)\)/0x(\w+)\((.*?)\)/")
    return [
        [Branch(rebase(*ends[:2]), rebase(*ends[2:])) for ends in entry.findall(line)]
        for line in lines
    ]
