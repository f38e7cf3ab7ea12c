"""A call through a thunk has the targets that llvm-profgen finds in a build without thunks."""

import itertools
import re
from collections import Counter

import pytest

from support.aarch64 import WORD_SIZE, ArmBuild, Emulation, samples_of
from support.call_stacks import EVERY_CONTEXT, PROBES
from support.counts_file import count
from support.made_up import recording_of_addresses, timer_samples
from support.perf_records import Branch
from support.profgen import (
    ELSEWHERE, SCRIPT_BASE, profgen_text, profile_of_one_process, script_with_call_stacks,
)
from support.programs import EVERY_BRANCH, Build, build, record
from support.tools import convert_to_text, hwpgo, run

CFI = "-flto -fuse-ld=lld -fvisibility=hidden -fsanitize=cfi-icall"
GCC_THUNKS = "-fcf-protection=none -mindirect-branch=thunk -mfunction-return=thunk"
THUNKS = {
    "retpoline": ("clang-22", "-mretpoline", "__llvm_retpoline_r11"),
    "retpoline-probes": ("clang-22", "-mretpoline -fpseudo-probe-for-profiling", "retpoline"),
    "fence": ("clang-22", "-mlvi-cfi", "__llvm_lvi_thunk_r11"),
    "jump-table": ("clang-22", CFI, "often.cfi"),
    "named-jump-table": ("clang-22", f"{CFI} -fno-sanitize-cfi-canonical-jump-tables", "cfi_jt"),
    "retpoline-to-jump-table": ("clang-22", f"{CFI} -mretpoline", "retpoline"),
    "gcc": ("gcc", GCC_THUNKS, "__x86_return_thunk"),
    "gcc-inline": ("gcc", GCC_THUNKS.replace("=thunk", "=thunk-inline"), "often"),
}
FAR_APART = "-Wl,--section-start=.text=0x100000,--section-start=hotcode=0x10000000"
# Each branch is then in this many stacks.
DEPTH = 64
DENSE = ("--period", "1", "--depth", DEPTH)


def calls(profile):
    """The counts of (caller, callee), and of (None, callee) for the entries."""
    found = Counter()
    for line in profile.splitlines():
        if head := re.fullmatch(r"(\S+):\d+:(\d+)", line):
            caller = head[1]
            found[None, caller] = int(head[2])
        elif re.match(r" +[\d.]+: \d", line):
            found.update({(caller, name): int(n) for name, n in re.findall(r"(\S+):(\d+)", line)})
    return +found


def expected_calls(folder):
    program = build(Build("indirect"))
    profile = profgen_text(program.binary, folder, "--perfdata", record(program, flags=DENSE))
    expected = {key: n for key, n in calls(profile).items() if n > 10 * DEPTH}
    assert expected["call_mixed", "often"] == pytest.approx(75 * DEPTH, rel=0.1)
    return expected


def assert_calls(profile, folder):
    found = {key: n for key, n in calls(profile).items() if n > 10 * DEPTH}
    assert found == pytest.approx(expected_calls(folder), rel=0.1)


def with_thunks(name):
    compiler, flags, symbol = THUNKS[name]
    program = build(Build("indirect", compiler, f"-O2 {flags}"))
    assert symbol in run("llvm-nm-22", program.binary).stdout
    return program.binary, record(program, flags=DENSE)


@pytest.mark.parametrize("name", THUNKS)
def test_each_call_keeps_its_own_targets(name, tmp_path):
    binary, recording = with_thunks(name)
    profile = convert_to_text(binary, recording, tmp_path)
    assert_calls(profile, tmp_path)
    assert convert_to_text(binary, count(tmp_path / "counts", recording), tmp_path) == profile


@pytest.mark.parametrize("name", ["retpoline", "jump-table"])
def test_thunks_without_symbols(name, tmp_path):
    binary, recording = with_thunks(name)
    bare = tmp_path / "bare"
    run("llvm-objcopy-22", "--strip-all", "--keep-section=.debug_*", "--wildcard", binary, bare)
    assert_calls(convert_to_text(bare, recording, tmp_path), tmp_path)


def test_thunks_are_not_counted_as_lost(tmp_path):
    binary, recording = with_thunks("retpoline")
    summary = hwpgo("convert", "--binary", binary, "-o", tmp_path / "out", recording).stderr
    assert "retpoline" not in summary


RETPOLINE = "call 1f; int3; 1: mov %r11,(%rsp); "
TO_RETURN_THUNK = RETPOLINE + "jmp __x86_return_thunk"
SAFE_RETURN = "lea 8(%rsp),%rsp; ret; int3"
# The retpoline, the return thunk, and what those lead to.
KERNEL_THUNKS = {
    "plain": (RETPOLINE + "ret", "ret", {}),
    "return": (TO_RETURN_THUNK, "ret", {}),
    "retbleed": (TO_RETURN_THUNK, "jmp retbleed_return_thunk", {"retbleed_return_thunk": "ret"}),
    "its": (RETPOLINE + "jmp its_return_thunk", "ret", {"its_return_thunk": "ret"}),
    "srso": (
        RETPOLINE + "jmp srso_return_thunk",
        "jmp srso_return_thunk",
        {"srso_safe_ret": SAFE_RETURN, "srso_return_thunk": "call srso_safe_ret; ud2"},
    ),
    "srso-alias": (
        TO_RETURN_THUNK,
        "jmp srso_alias_return_thunk",
        {"srso_alias_return_thunk": "call srso_alias_safe_ret; ud2",
         "srso_alias_safe_ret": SAFE_RETURN},
    ),
    "depth-of-returns": (
        RETPOLINE + "jmp call_depth_return_thunk",
        "jmp call_depth_return_thunk",
        {"call_depth_return_thunk": "orq $5,depth(%rip); jz 1f; ret; 1: ud2"},
    ),
    "depth-of-calls": ("sarq $5,depth(%rip); " + RETPOLINE + "ret", "ret", {}),
}


def with_kernel_thunks(kind, folder):
    """The compiler's flags, and the names of the thunks."""
    retpoline, return_thunk, others = KERNEL_THUNKS[kind]
    thunks = {"__x86_indirect_thunk_r11": retpoline, "__x86_return_thunk": return_thunk, **others}
    (folder / "thunks.s").write_text(
        "".join(
            f".p2align 6\n.globl {name}\n.type {name},@function\n"
            f"{name}:\n{body}\n.size {name},.-{name}\n"
            for name, body in thunks.items()
        )
        + '.lcomm depth,8\n.section .note.GNU-stack,"",@progbits\n'
    )
    run("gcc", "-gdwarf-5", "-c", "thunks.s", cwd=folder)
    return f"-mretpoline-external-thunk -mfunction-return=thunk-extern {folder}/thunks.o", thunks


@pytest.mark.parametrize("kind", KERNEL_THUNKS)
def test_thunks_with_debug_info_as_in_the_kernel(kind, tmp_path):
    flags, thunks = with_kernel_thunks(kind, tmp_path)
    program = build(Build("indirect", flags=f"-O2 {flags}"))
    assert '("__x86_return_thunk")' in run("llvm-dwarfdump-22", program.binary).stdout
    profile = convert_to_text(program.binary, record(program, flags=DENSE), tmp_path)
    assert not [name for name in thunks if name in profile]
    assert_calls(profile, tmp_path)


@pytest.mark.parametrize("kind", ["thunk", "thunk-inline"])
def test_estimate_from_addresses(kind, tmp_path):
    flags = f"-O2 -fcf-protection=none -mindirect-branch={kind} -mfunction-return={kind}"
    program = build(Build("indirect", "gcc", flags))
    samples = timer_samples(program.binary, record(program, flags=EVERY_BRANCH), 20000)
    recording = recording_of_addresses(program.binary, samples, tmp_path)
    entries = calls(convert_to_text(program.binary, recording, tmp_path))
    # Most rounds of the loop call each. One slow instruction weighs a lot in so short a function.
    for callee in ("often", "last"):
        assert 0.1 < entries[None, callee] / entries["main", "call_mixed"] < 10


@pytest.mark.parametrize("flags", ["-mretpoline", CFI, "srso"])
def test_calling_contexts(flags, tmp_path):
    if flags in KERNEL_THUNKS:
        flags, _ = with_kernel_thunks(flags, tmp_path)

    def contexts(profile):
        names = re.findall(r"(?m)^\[(.*)\]:[1-9]", profile)
        return {re.sub(r":[\d.]+", "", each) for each in names}

    def recorded(more):
        program = build(Build("indirect", flags=f"-O2 {PROBES} {more}"))
        return program.binary, record(program, flags=("--call-chains", "--period", "7"))

    plain, recording = recorded("")
    script = script_with_call_stacks(plain, recording, tmp_path)
    expected = contexts(profgen_text(plain, tmp_path, "--perfscript", script, *EVERY_CONTEXT))
    found = contexts(convert_to_text(*recorded(flags), tmp_path, *EVERY_CONTEXT))
    through_pointer = {"main @ call_mixed @ often", "main @ call_mixed @ seldom"}
    assert through_pointer <= expected and through_pointer <= found


@pytest.mark.parametrize(
    "linker, symbol", [("lld", "Thunk_portable_extra"), ("bfd", "portable_extra_veneer")]
)
def test_veneers(linker, symbol, tmp_path):
    def emulated(link_flags):
        binary = ArmBuild(linker=linker, link_flags=link_flags).build()
        return binary, Emulation(binary)

    near, emulation = emulated("")
    stacks = [
        [each._replace(source=rebased(emulation, each.source),
                       target=rebased(emulation, each.target)) for each in stack]
        for stack in every_branch(emulation)
    ]
    expected = calls(profile_of_one_process(near, stacks, tmp_path))
    far, emulation = emulated(FAR_APART)
    assert symbol in run("llvm-nm-22", far).stdout
    recording = emulation.write_recording(samples_of(every_branch(emulation)), tmp_path)
    found = calls(convert_to_text(far, recording, tmp_path))
    to_extra = [key for key in expected if key[1] == "portable_extra"]
    assert len(to_extra) == 2
    assert [found[key] for key in to_extra] == [expected[key] for key in to_extra]


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("clang-22", "-O2 --target=aarch64-linux-gnu -fuse-ld=lld"),
        ("aarch64-linux-gnu-gcc", "-O2"),
        ("aarch64-linux-gnu-gcc", "-Os"),
    ],
)
def test_calls_hardened_against_straight_line_speculation(compiler, flags, tmp_path):
    binary = build(Build("indirect", compiler, f"{flags} -mharden-sls=blr")).binary
    listing = run("llvm-objdump-22", "--disassemble-symbols=call_mixed", binary).stdout
    assert re.search(r"\sbl\s", listing)
    emulation = Emulation(binary)
    recording = emulation.write_recording(samples_of(every_branch(emulation)), tmp_path)
    profile = convert_to_text(binary, recording, tmp_path)
    assert "slsblr" not in profile and "__call_indirect" not in profile
    # The call is two lines below the declaration.
    assert re.search(r"(?m)^ 2: 100 often:75 seldom:25$", profile)


def every_branch(emulation):
    steps = itertools.pairwise(emulation.addresses)
    taken = [Branch(source, target) for source, target in steps if target != source + WORD_SIZE]
    return [(newer, older) for older, newer in itertools.pairwise(taken)]


def rebased(emulation, runtime_addr):
    ((file_offset, link_addr, size),) = emulation.segments
    distance = runtime_addr - emulation.shift - link_addr
    return SCRIPT_BASE + file_offset + distance if 0 <= distance < size else ELSEWHERE
