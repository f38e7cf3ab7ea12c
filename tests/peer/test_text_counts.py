"""AutoFDO's and simpleperf's text. perf gives the offsets, and llvm-profgen the profile."""

import re
import shutil
from collections import Counter
from itertools import pairwise

import pytest

from support.counts_file import count
from support.profgen import ELSEWHERE, SCRIPT_BASE, profgen_text, stacks_rebased_by_perf
from support.programs import Build, build, record
from support.tools import convert_to_text, hwpgo, read_exactly, refusal, run

HEADING = "// Please split this file. AutoFDO only accepts profile for one binary.\n"


def lists(ranges, branches):
    lines = [len(ranges), *(f"{a:x}-{b:x}:{times}" for (a, b), times in ranges.items()), 0]
    lines += [len(branches), *(f"{a:x}->{b:x}:{times}" for (a, b), times in branches.items())]
    return "".join(f"{line}\n" for line in lines)


def counts_of(binary, recording, shift=0):
    """One block without a name, in file offsets plus `shift`. Other binaries are at 0."""
    ranges, branches = Counter(), Counter()
    for stack in stacks_rebased_by_perf(binary, recording):
        ends = [
            tuple(0 if end == ELSEWHERE else end - SCRIPT_BASE + shift for end in branch[:2])
            for branch in stack
        ]
        branches.update(branch for branch in ends if any(branch))
        ranges.update((old[1], new[0]) for new, old in pairwise(ends) if old[1] and new[0])
    return lists(ranges, branches)


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("llvm-readelf-22", "--notes", binary).stdout)[1]


def named(block, identity, path):
    return f"{block}// build_id: 0x{identity:0<40}\n// {path}\n\n"


@pytest.fixture
def device(tmp_path):
    """Two binaries, whose ids need padding, with their blocks and their expected profiles."""
    program = build(Build("calls", flags="-O2 -fuse-ld=lld -Wl,--build-id=fast", shared=True))
    recording = record(program)
    return [
        (each, counts_of(each, recording), profgen_text(each, tmp_path, "--perfdata", recording))
        for each in (program.executable, program.binary)
    ]


def write(folder, *blocks):
    (folder / "inject.txt").write_text(HEADING + "".join(blocks))
    return folder / "inject.txt"


LABELS = {
    "id and path": lambda block, file: named(block, build_id(file), f"/system/{file.name}"),
    "id, renamed": lambda block, file: named(block, build_id(file), f"/b.apk!/{len(block)}"),
    "id of zeros": lambda block, file: named(block, "", f"/system/{file.name}"),
    "only a path": lambda block, file: f"{block}// /system/{file.name}\n\n",
}


@pytest.mark.parametrize("label", LABELS)
def test_each_binary_gets_its_own_block(label, device, tmp_path):
    idle = named(lists({}, {}), "cd" * 20, "/system/libidle.so")
    text = write(tmp_path, idle, *(LABELS[label](block, file) for file, block, _ in device))
    counts = count(tmp_path / "counts", text)
    for binary, _, expected in device:
        assert convert_to_text(binary, text, tmp_path) == expected
        assert convert_to_text(binary, counts, tmp_path) == expected


@pytest.mark.parametrize("finds_them", [False, True])
def test_several_binaries_at_once(finds_them, device, tmp_path):
    text = write(tmp_path, *(LABELS["id and path"](block, file) for file, block, _ in device))
    flags = [f"--binary={binary}" for binary, _, _ in device]
    if finds_them:
        flags = ["--all", "--search-path", device[0][0].parent]
    hwpgo("convert", *flags, "--format=text", "--output-dir", tmp_path, text)
    for binary, _, expected in device:
        assert read_exactly(tmp_path / f"{binary.name}.prof") == expected


def test_blocks_of_one_build_add_up_and_another_build_stays_out(device, tmp_path):
    binary, block, _ = device[1]
    path = f"/system/{binary.name}"
    own, other = named(block, build_id(binary), path), named(block, "ab" * 20, path)
    text = write(tmp_path, own, other, named(block, build_id(binary), "/vendor/copy.so"))
    result = hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", text)
    doubled = tmp_path / "doubled.txt"
    doubled.write_text(re.sub(r"(?<=:)\d+", lambda times: str(2 * int(times[0])), block))
    assert result.stdout == convert_to_text(binary, doubled, tmp_path)
    assert re.search(r"33\.3% .*different build", result.stderr)

    assert "different build" in refusal(binary, write(tmp_path, other), tmp_path)
    assert "/system/other.so" in refusal(
        binary, write(tmp_path, named(block, "", "/system/other.so")), tmp_path
    )


def test_a_block_without_a_name_among_others_is_refused(device, tmp_path):
    binary, block, _ = device[1]
    text = write(tmp_path, named(block, build_id(binary), binary), block)
    line = block.count("\n") + 5
    assert f"line {line}: of its 2 blocks" in refusal(binary, text, tmp_path)


@pytest.mark.parametrize("flags", ["-pie", "-no-pie"])
def test_older_simpleperf_counts_from_the_first_segment(flags, tmp_path):
    program = build(Build("calls", flags=f"-O2 -fuse-ld=lld {flags}"))
    binary, recording = program.binary, record(program)
    headers = run("llvm-readelf-22", "--program-headers", binary).stdout
    first = int(re.search(r"LOAD +\w+ (\w+)", headers)[1], 16)
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", headers).groups()
    shift = int(address, 16) - first - int(offset, 16)
    assert shift > 0
    text = write(tmp_path, named(counts_of(binary, recording, shift), build_id(binary), binary))
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert convert_to_text(binary, text, tmp_path) == expected
    assert convert_to_text(binary, count(tmp_path / "counts", text), tmp_path) == expected


MODULE = """
__attribute__((section(".gnu.linkonce.this_module"))) char __this_module[64] = {1};
__attribute__((section(".init.text"))) long set_up(long x) { return x * 3 + x / 7; }
long first(long x) { return x * x * x + 5; }
long second(long x) { return x / 9 + x % 11; }
__attribute__((section(".text.unlikely."))) long third(long x) { return x / 13 - x; }
"""


def module_block(module, times, in_file=True):
    """Each function of `times` runs from its first instruction to its return so many times."""
    listing = run("llvm-objdump-22", "--disassemble", "--no-show-raw-insn", module).stdout
    sections = run("llvm-readelf-22", "--sections", module).stdout
    ranges = {}
    for section, code in re.findall(r"(?s)of section (\S+):(.*?)(?=Disassembly|$)", listing):
        offset = re.search(rf" {re.escape(section)} +PROGBITS +\w+ (\w+)", sections)[1]
        for start, name, end in re.findall(r"(?s)(\w+) <(\w+)>:.*?(\w+):\s+ret", code):
            if name in times:
                ends = (int(each, 16) + in_file * int(offset, 16) for each in (start, end))
                ranges[tuple(ends)] = times[name]
    return lists(ranges, {(end, 0xFFFFFF): each for (_, end), each in ranges.items()})


def line_counts(profile):
    found = re.findall(r"(?m)^(\w+):\d+:\d+\n 0: (\d+)", profile)
    return {name: int(times) for name, times in found if times != "0"}


@pytest.fixture(params=["x86_64", "aarch64"])
def module(request, tmp_path):
    (tmp_path / "demo.c").write_text(MODULE)
    flags = [f"--target={request.param}-linux-gnu", "-O2", "-g", "-fdebug-info-for-profiling"]
    run("clang-22", *flags, "-c", tmp_path / "demo.c", "-o", tmp_path / "demo.ko")
    return tmp_path / "demo.ko"


def test_a_kernel_module_has_file_offsets(module, tmp_path):
    times = {"second": 700, "third": 30}
    text = write(tmp_path, module_block(module, times))
    assert line_counts(convert_to_text(module, text, tmp_path)) == times


def test_offsets_in_a_loaded_module_are_told_by_its_instructions(module, tmp_path):
    times = {"first": 20, "second": 700}
    text = write(tmp_path, module_block(module, times, in_file=False))
    assert line_counts(convert_to_text(module, text, tmp_path)) == times


def test_counting_needs_the_file_of_a_module(module, tmp_path):
    times = {"first": 700, "third": 30}
    text = write(tmp_path, named(module_block(module, times), "", "/modules/demo.ko"))
    (tmp_path / "root/modules").mkdir(parents=True)
    shutil.copy(module, tmp_path / "root/modules")
    for flags in (["--binary", module], ["--sysroot", tmp_path / "root"]):
        counts = count(tmp_path / "counts", *flags, text)
        assert line_counts(convert_to_text(module, counts, tmp_path)) == times
    assert "/modules/demo.ko are left out" in hwpgo("count", "-o", counts, text).stderr
    assert "no sample" in refusal(module, counts, tmp_path)
