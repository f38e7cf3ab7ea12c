"""The text profile is llvm-profgen's, byte for byte, except where that one is wrong."""

import re

import pytest

from support.builds import BUILDS, FLOW_SENSITIVE, LLD
from support.cache import cached_folder
from support.profgen import profgen, profgen_text
from support.programs import Build, build, build_and_record, record
from support.tools import convert_to_text, run

pytestmark = pytest.mark.parity

# The only difference allowed. A function that the linker discarded keeps its debug info, at
# address 0. llvm-profgen gives all foreign code the address 1, and so writes that function out as
# the caller of main and of every callback.
# By build: that function, and a pattern for the text that it causes.
WHOLE_FUNCTION_WITHOUT_SAMPLES = r"^NAME:0:0\n(?: .*\n)+"
PHANTOMS = {
    "c-gc-sections": ("numbers_unused", WHOLE_FUNCTION_WITHOUT_SAMPLES),
    "c-icf": ("right_twin", WHOLE_FUNCTION_WITHOUT_SAMPLES),
    # A discarded copy of a template, so the false calls land in the copy that was kept.
    "cxx-O0-lld": ("_ZN6shapes5powerIjEET_S1_j", r" _GLOBAL__sub_I_main\.cpp:\d main:\d$"),
}

# Builds that are here for a kind of symbol, which a new compiler might stop making.
SYMBOLS = {
    "c-gcc": ["machine_run.cold", "machine_settle.part.0"],
    "c-thinlto": ["adjust.llvm."],
    "c-block-sections": ["machine_run.__part."],
    "c-unique-names": [".__uniq."],
    "c-flow-sensitive": ["__llvm_fs_discriminator__"],
}


def without_phantom(profile, binary, name, pattern):
    assert run("llvm-symbolizer-22", "--no-demangle", "-e", binary, 1).stdout.count(name) == 1
    remainder, removed = re.subn(pattern.replace("NAME", name), "", profile, flags=re.MULTILINE)
    assert removed == 1, f"llvm-profgen no longer writes the phantom {name}"
    return remainder


def assert_parity(binary, recording, folder):
    expected = profgen_text(binary, folder, "--perfdata", recording)
    assert convert_to_text(binary, recording, folder) == expected


@pytest.mark.parametrize("name", [name for name in BUILDS if name not in PHANTOMS])
def test_build(name, tmp_path):
    assert_parity(*build_and_record(BUILDS[name]), tmp_path)


@pytest.mark.parametrize("name", PHANTOMS)
def test_build_with_a_discarded_function(name, tmp_path):
    binary, recording = build_and_record(BUILDS[name])
    theirs = profgen_text(binary, tmp_path, "--perfdata", recording)
    expected = without_phantom(theirs, binary, *PHANTOMS[name])
    assert convert_to_text(binary, recording, tmp_path) == expected


@pytest.mark.parametrize("name", SYMBOLS)
def test_build_has_the_symbols_it_is_meant_to_cover(name):
    symbols = run("llvm-nm-22", build(BUILDS[name]).binary).stdout
    for part in SYMBOLS[name]:
        assert part in symbols


def test_build_that_was_itself_optimised_with_a_profile(tmp_path):
    binary, recording = build_and_record(BUILDS["c-flow-sensitive"])
    folder = cached_folder(
        "profile", recording, lambda into: profgen(binary, into / "prof", "--perfdata", recording)
    )
    flags = f"-O2 -flto=thin {LLD} {FLOW_SENSITIVE} -fprofile-sample-use={folder}/prof"
    assert_parity(*build_and_record(Build("calls", flags=flags)), tmp_path)


@pytest.mark.parametrize(
    "flags",
    ["--period 1 --depth 2", "--period 97 --depth 16", "--depth 64", "--build-ids mmap"],
)
def test_way_of_sampling(flags, tmp_path):
    program = build(BUILDS["c-clang22"])
    assert_parity(program.binary, record(program, flags=flags.split()), tmp_path)
