"""Made-up branches reach what no run does: cold parts, padding, and ranges that cannot happen."""

import pytest

from support.builds import BUILDS
from support.made_up import NAMES, made_up_stacks, recording_of_stacks
from support.profgen import profile_of_one_process
from support.programs import Build, build
from support.tools import convert_to_text, run

pytestmark = pytest.mark.parity


def assert_parity(binary, share, folder):
    stacks = list(made_up_stacks(binary, share))
    expected = profile_of_one_process(binary, stacks, folder)
    assert convert_to_text(binary, recording_of_stacks(binary, stacks, folder), folder) == expected


# With few samples most units stay unread, which llvm-profgen never risks.
@pytest.mark.parametrize("share", [1, 0.005])
@pytest.mark.parametrize("name", NAMES)
def test_made_up_branches(name, share, tmp_path):
    assert_parity(build(BUILDS[name]).binary, share, tmp_path)


@pytest.mark.parametrize("name, compiler", [("calls", "clang-22"), ("shapes", "clang++-22")])
def test_apx(name, compiler, tmp_path):
    binary = build(Build(name, compiler, "-O3 -march=diamondrapids")).binary
    listing = run("llvm-objdump-22", "--disassemble", binary).stdout
    assert ": d5 " in listing and ": 62 f4 " in listing, "no REX2, or no promoted instruction"
    assert_parity(binary, 1, tmp_path)
