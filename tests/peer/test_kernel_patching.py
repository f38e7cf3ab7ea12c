"""A kernel rewrites calls as it runs. The branches are real, from a program patched likewise."""

import re

from support.history import write_records
from support.perf_data import PerfData
from support.perf_records import Branch, Mmap, Sample
from support.profgen import ELSEWHERE, profgen_text
from support.programs import Build, trace
from support.tools import convert_to_text, run

KERNEL_PID = -1
MODULE_BASE = 0xFFFFFFFFC0123000
THUNK = "__x86_indirect_thunk_r11"
KERNEL = f"""
.globl __fentry__, {THUNK}
__fentry__: ret
{THUNK}: call 1f; int3; 1: mov %r11, (%rsp); ret
.section .note.GNU-stack, "", @progbits
"""
MODULE = '__attribute__((section(".gnu.linkonce.this_module"))) char this_module[64];'
LOADER = "SECTIONS { .module : ALIGN(4096) { *.ko(.text .text.*) } } INSERT AFTER .text;"
# What the kernel puts in the place of each: a no-op, `call *%r11`, and `jmp *%r11`.
PATCHES = {
    ("callq", "__fentry__"): b"\x0f\x1f\x44\x00\x00",
    ("callq", THUNK): b"\x41\xff\xd3\x66\x90",
    ("jmp", THUNK): b"\x41\xff\xe3\xcc\xcc",
}


def link_module(folder, flags):
    """The module, a program that has it loaded, and where its code lies in that."""
    for name, text in {"kernel.s": KERNEL, "module.c": MODULE, "loader.lds": LOADER}.items():
        (folder / name).write_text(text)
    recipe = Build("indirect", flags=f"-O2 -mretpoline-external-thunk {flags}")
    run(*recipe.command, "-r", "-nostdlib", "module.c", *recipe.sources, "-o", "m.ko", cwd=folder)
    link = ["-no-pie", "-fuse-ld=lld", "-Tloader.lds", "m.ko", "kernel.s", "-o", "program"]
    run("clang-22", *link, cwd=folder)
    sections = run("llvm-readelf-22", "--sections", folder / "program").stdout
    place = re.search(r"\.module +\w+ +(\w+) (\w+) (\w+)", sections).groups()
    return folder / "m.ko", folder / "program", [int(number, 16) for number in place]


def patch(program, start, file_offset):
    contents = bytearray(program.read_bytes())
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", "-j", ".module", program).stdout
    for at, *instruction in re.findall(r"(?m)^ *(\w+):\s+(\w+)\s+\w+ <(\w+)>", listing):
        if replacement := PATCHES.get(tuple(instruction)):
            first = int(at, 16) - start + file_offset
            contents[first:first + len(replacement)] = replacement
    assert contents != program.read_bytes()
    program.write_bytes(contents)


def in_kernel(recording, start, size, folder):
    def move(address):
        return address - start + MODULE_BASE if 0 <= address - start < size else ELSEWHERE + address

    samples = [
        Sample(pid=7, tid=7, time=1, ip=move(each.ip),
               branches=tuple(Branch(move(source), move(to)) for source, to, _ in each.branches))
        for each in PerfData.read(recording).samples
    ]
    place = dict(start=MODULE_BASE, length=size, file_offset=0)
    mapping = Mmap(pid=KERNEL_PID, tid=0, old_style=True, path="[m]", **place)
    return write_records([mapping, *samples], folder / "kernel.data")


def without_totals(profile):
    """A total is weighted by the lengths of the instructions."""
    return sorted(re.sub(r"(?m)^(\S+):\d+:", r"\1:", profile).splitlines())


def test_calls_that_the_kernel_has_rewritten(tmp_path):
    module, program, (start, file_offset, size) = link_module(tmp_path, "-Xclang -pg -mfentry")
    patch(program, start, file_offset)
    recording = trace(tmp_path / "program.data", program)
    expected = profgen_text(program, tmp_path, "--perfdata", recording)
    found = convert_to_text(module, in_kernel(recording, start, size, tmp_path), tmp_path)
    assert "often:" in expected and without_totals(found) == without_totals(expected)


def test_a_module_calls_through_the_thunks_of_the_kernel(tmp_path):
    def targets(profile):
        ((often, seldom),) = re.findall(r" often:(\d+) seldom:(\d+)", profile)
        return int(often), int(seldom), int(re.search(r"(?m)^often:\d+:(\d+)", profile)[1])

    module, program, (start, _, size) = link_module(tmp_path, "")
    recording = trace(tmp_path / "program.data", program, flags=("--period", "1", "--depth", "3"))
    found = convert_to_text(module, in_kernel(recording, start, size, tmp_path), tmp_path)
    # The program calls them 75 and 25 times. Each entry is in three stacks, each way in one.
    assert targets(found) == (75, 25, 3 * 75)
