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


def mapping_line(binary: Path) -> str:
    offset, size = text_segment(binary)
    place = f"{SCRIPT_BASE + offset:#x}({size:#x}) @ {offset:#x}"
    return f"PERF_RECORD_MMAP2 1/1: [{place} 00:00 0 0]: r-xp {binary}"


def branch_text(stack: Iterable[Branch]) -> str:
    return " ".join(f"{branch.source:#x}/{branch.target:#x}/P/-/-/0" for branch in stack)


def profile_of_one_process(binary: Path, stacks: Iterable[Iterable[Branch]], folder: Path) -> str:
    """The profile of branch stacks from a process that has the binary's file at SCRIPT_BASE."""
    lines = [mapping_line(binary), *(" 0 " + branch_text(stack) for stack in stacks)]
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


def script_with_call_stacks(binary: Path, recording: Path, folder: Path) -> Path:
    """Script text of all processes, with the binary at SCRIPT_BASE.

    perf 6.1 prints call chains as file offsets, which llvm-profgen takes for another module's.
    """

    def rebase(file_offset: str, module: str) -> int:
        return SCRIPT_BASE + int(file_offset, 16) if module == str(binary) else ELSEWHERE

    lines = [mapping_line(binary)]
    entry = re.compile(r"0x(\w+)\((.*?)\)/0x(\w+)\((.*?)\)/")
    for line in perf_script(recording, "--symfs", os.devnull, "-F", "ip,dso,brstackoff"):
        if frame := re.fullmatch(r"\t *(\w+) \((.*)\)", line):
            lines.append(f"\t{rebase(*frame.groups()):x}")
        elif entries := entry.findall(line):
            branches = [Branch(rebase(*ends[:2]), rebase(*ends[2:])) for ends in entries]
            lines.append(" " + branch_text(branches))
    script = folder / "call-stacks.script"
    script.write_text("\n".join(lines) + "\n")
    return script
