"""AArch64 programs, with the branches that they took under qemu."""

import random
import re

import pytest

from peer.test_address_profiles import counts_of, overlap
from support.aarch64 import WORD_SIZE, ArmBuild, Emulation, armv8_0_twin, samples_of
from support.builds import FIXED_ADDRESS, FLOW_SENSITIVE
from support.call_stacks import EVERY_CONTEXT, FLAT, LINES, NESTED, PROBES
from support.perf_records import Branch, Sample
from support.portable import optimised_ir
from support.profgen import ELSEWHERE, branch_text, profgen_text
from support.tools import convert, convert_to_text, perf_script, run

PROTECTED = "-mbranch-protection=standard"
# Too far apart for `bl`, and in the order of their section headers, which llvm-profgen needs.
LLD_FAR_CODE = "-Wl,-Ttext=0x100000,--section-start=hotcode=0x10000000"
GNU_FAR_CODE = "-Wl,-Ttext-segment=0x10000000,--section-start=hotcode=0x100000"

# Each build, and what its disassembly must hold for the test to mean anything.
BUILDS = {
    "lld-pie": (ArmBuild(), ["$x", "__aarch64_ldadd4"]),
    "gnu-ld-fixed": (ArmBuild(f"-gdwarf-4 {FIXED_ADDRESS}", "bfd"), ["$x"]),
    "gnu-ld-O0": (ArmBuild("-O0", "bfd"), ["\tbr\t"]),
    "cxx-thinlto": (ArmBuild("-flto=thin", extra="objects.cpp"), ["\tblr\t"]),
    "flow-sensitive": (ArmBuild(FLOW_SENSITIVE), []),
    "protected": (ArmBuild(PROTECTED), ["paciasp", "autiasp", "bti"]),
    "armv8.3": (
        ArmBuild(f"-march=armv8.3-a {PROTECTED}", extra="armv8_3.c"),
        ["retaa", "retab", "braa", "blraaz", "blrab", "\tldadd", ".word"],
    ),
    "sve": (ArmBuild("-O3 -march=armv9-a+sve2"), ["ptrue", "z0.s"]),
    "lld-veneers": (ArmBuild(link_flags=LLD_FAR_CODE), ["Thunk"]),
    "gnu-ld-veneers": (ArmBuild(FIXED_ADDRESS, "bfd", GNU_FAR_CODE), ["_veneer"]),
}
# These have instructions that llvm-profgen cannot decode.
RECENT = {"armv8.3", "sve"}


def write_script(emulation, stacks, folder):
    recording = emulation.write_recording(samples_of(stacks), folder)
    lines = perf_script(recording, "--show-mmap-events", "-F", "ip,brstack")
    script = folder / "perf.script"
    script.write_text("\n".join(lines) + "\n")
    return script


def with_the_call_through_a_veneer(profile):
    """llvm-profgen counts its line and the callee's entries, but leaves out its target."""
    calls = re.search(r"(?m)^portable_extra:\d+:(\d+)", profile)[1]
    caller = r"(?m)(^portable_run:.*\n(?: .*\n)*? 8: \d+)$"
    completed, count = re.subn(caller, rf"\1 portable_extra:{calls}", profile)
    assert count == 1
    return completed


def assert_parity(emulation, stacks, folder, is_recent=False, has_veneer=False, **options):
    script = write_script(emulation, stacks, folder)
    binary = emulation.binary
    reference = armv8_0_twin(binary, folder) if is_recent else binary
    expected = profgen_text(reference, folder, "--perfscript", script)
    if has_veneer:
        expected = with_the_call_through_a_veneer(expected)
    assert convert_to_text(binary, script, folder) == expected
    recording = emulation.write_recording(samples_of(stacks), folder, **options)
    assert convert_to_text(binary, recording, folder) == expected


@pytest.mark.parametrize("name", BUILDS)
def test_build(name, tmp_path):
    recipe, marks = BUILDS[name]
    emulation = Emulation(recipe.build())
    listing = run("llvm-objdump-22", "-d", "--show-all-symbols", emulation.binary).stdout
    for mark in marks:
        assert mark in listing
    assert_parity(emulation, emulation.stacks(), tmp_path, name in RECENT, "veneers" in name)


def test_llvm_profgen_still_needs_the_twin(tmp_path):
    emulation = Emulation(BUILDS["armv8.3"][0].build())
    script = write_script(emulation, emulation.stacks(), tmp_path)
    theirs = profgen_text(emulation.binary, tmp_path, "--perfscript", script)
    assert convert_to_text(emulation.binary, script, tmp_path) != theirs


@pytest.mark.parametrize("page", [16384, 65536])
def test_large_pages(page, tmp_path):
    """The padding puts the code past the file's first 4 KiB, where such a mapping starts."""
    emulation = Emulation(ArmBuild(link_flags=f"-Wl,-rpath,/{'x' * 5000}").build())
    assert emulation.segments[0][0] > 4096
    assert_parity(emulation, emulation.stacks(), tmp_path, page=page)


@pytest.mark.parametrize("name", ["armv8.3", "sve", "gnu-ld-fixed"])
def test_made_up_ranges_stop_at_the_same_instructions(name, tmp_path):
    emulation = Emulation(BUILDS[name][0].build())
    # The C library reaches main through a thunk, and llvm-profgen misses a call that goes there.
    thunks = re.findall(r"(?m)^(\w+) t __wrap_main$", run("llvm-nm-22", emulation.binary).stdout)
    in_thunks = {int(at, 16) + emulation.shift + word for at in thunks for word in (0, WORD_SIZE)}
    places = sorted({place for place in emulation.addresses if place in emulation.code} - in_thunks)
    chance = random.Random(0)
    stacks = [
        (Branch(start + WORD_SIZE * length, chance.choice(places)), Branch(ELSEWHERE, start))
        for start in places
        for length in range(4)
    ]
    assert_parity(emulation, stacks, tmp_path, name in RECENT)


@pytest.mark.parametrize("name", ["lld-pie", "armv8.3"])
def test_estimate_from_addresses_is_near_the_branch_counts(name, tmp_path):
    emulation = Emulation(BUILDS[name][0].build())
    script = write_script(emulation, emulation.stacks(), tmp_path)
    twin = armv8_0_twin(emulation.binary, tmp_path)
    lines, heads, _ = counts_of(profgen_text(twin, tmp_path, "--perfscript", script))
    addresses = random.Random(0).choices(emulation.addresses, k=10000)
    samples = [Sample(pid=1, tid=1, time=1, ip=each) for each in addresses]
    recording = emulation.write_recording(samples, tmp_path)
    our_lines, our_heads, _ = counts_of(convert_to_text(emulation.binary, recording, tmp_path))
    assert overlap(lines, our_lines) > 0.8
    assert overlap(heads, our_heads) > 0.8


def test_clang_applies_the_profile(tmp_path):
    recipe = ArmBuild()
    emulation = Emulation(recipe.build())
    recording = emulation.write_recording(samples_of(emulation.stacks()), tmp_path)
    profile = convert(emulation.binary, recording, tmp_path / "ours.prof")
    assert "branch_weights" not in optimised_ir(recipe.command, None)
    assert "branch_weights" in optimised_ir(recipe.command, profile)


@pytest.mark.parametrize("flags", [PROBES, LINES], ids=["probes", "lines"])
def test_contexts(flags, tmp_path):
    emulation = Emulation(ArmBuild(flags, extra="objects.cpp").build())
    binary = emulation.binary
    script = write_script(emulation, [], tmp_path)
    with script.open("a") as text:
        for sample in emulation.samples_with_call_stacks():
            text.writelines(f"\t{frame:x}\n" for frame in sample.call_chain)
            text.write(f" {branch_text(sample.branches)}\n")
    for options in ([FLAT], [NESTED], EVERY_CONTEXT):
        expected = profgen_text(binary, tmp_path, "--perfscript", script, *options)
        assert convert_to_text(binary, script, tmp_path, *options) == expected
    assert " @ " in expected
