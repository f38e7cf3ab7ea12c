"""Made-up branches reach what no run does: cold parts, padding, and ranges that cannot happen."""

import random
import re

import pytest

from support.builds import BUILDS
from support.history import write_records
from support.perf_records import Branch, Mmap, Sample
from support.profgen import ELSEWHERE, SCRIPT_BASE, profile_of_one_process, text_segment
from support.programs import build
from support.tools import convert_to_text, run

# Builds whose linker discards functions are left out: llvm-profgen gets those wrong.
NAMES = [
    "c-O3-lld-fixed",
    "c-thinlto",
    "c-flow-sensitive",
    "c-block-sections",
    "c-gcc",
    "c-gcc-O3-dwarf4-fixed",
    "cxx-clang22",
    "cxx-gcc",
]


def runtime_addresses(binary):
    """Where the instructions are, and the symbols among them, with the file at SCRIPT_BASE."""
    listing = run("objdump", "--disassemble", "--section=.text", "-F", "-w", binary).stdout
    labels = re.findall(r"(?m)^(\w+) <.*> \(File Offset: (\w+)\):$", listing)
    shift = SCRIPT_BASE + int(labels[0][1], 16) - int(labels[0][0], 16)
    instructions = [int(found, 16) + shift for found in re.findall(r"(?m)^ +(\w+):\t", listing)]
    return instructions, [int(label, 16) + shift for label, _ in labels]


def made_up_stacks(binary, share):
    """A short range from that share of the instructions, between two arbitrary branches."""
    instructions, symbols = runtime_addresses(binary)
    chance = random.Random(0)
    count = max(8, int(len(instructions) * share))
    for index in chance.sample(range(len(instructions)), count):
        last = chance.choice(instructions[index:][:8]) + (chance.random() < 0.05)
        source = chance.choice([chance.choice(instructions), ELSEWHERE])
        target = chance.choice(chance.choice([symbols, instructions]))
        yield (Branch(last, target), Branch(source, instructions[index]))


# With few samples most units stay unread, which llvm-profgen never risks.
@pytest.mark.parametrize("share", [1, 0.005])
@pytest.mark.parametrize("name", NAMES)
def test_made_up_branches(name, share, tmp_path):
    binary = build(BUILDS[name]).binary
    stacks = list(made_up_stacks(binary, share))
    offset, size = text_segment(binary)
    mapping = Mmap(
        pid=1, tid=1, start=SCRIPT_BASE + offset, length=size, file_offset=offset, path=str(binary)
    )
    samples = [Sample(pid=1, tid=1, time=1, ip=each[0].target, branches=each) for each in stacks]
    recording = write_records([mapping, *samples], tmp_path / "perf.data")
    expected = profile_of_one_process(binary, stacks, tmp_path)
    assert convert_to_text(binary, recording, tmp_path) == expected
