"""clang applies our profiles. It accepts one that matches nothing, so these look at the IR."""

import pytest

from support.builds import BUILDS
from support.profgen import profgen
from support.programs import TESTDATA, Build, build_and_record
from support.tools import convert, run

# For each format, the flags that both converters take, and those that only hwpgo has.
FORMATS = {
    "text": (["--format=text"], []),
    "extbinary": (["--format=extbinary"], []),
    "binary": (["--format=binary"], []),
    "md5-compressed": (["--use-md5", "--populate-profile-symbol-list"], ["--compress"]),
}


def compile_to_ir(recipe, *flags):
    # This file has no __builtin_expect, which would give weights without a profile.
    source = TESTDATA / "calls/numbers.c"
    return run(*recipe.command, *flags, "-S", "-emit-llvm", source, "-o", "-").stdout


@pytest.mark.parametrize("compiler", ["clang-19", "clang-22"])
@pytest.mark.parametrize("name", FORMATS)
def test_profile_gives_branch_weights(compiler, name, tmp_path):
    common_flags, own_flags = FORMATS[name]
    recipe = Build("calls", compiler)
    binary, recording = build_and_record(recipe)
    ours = convert(binary, recording, tmp_path / "ours.prof", *common_flags, *own_flags)
    theirs = profgen(binary, tmp_path / "theirs.prof", "--perfdata", recording, *common_flags)

    assert "branch_weights" not in compile_to_ir(recipe)
    ir = compile_to_ir(recipe, f"-fprofile-sample-use={ours}")
    assert "branch_weights" in ir
    # The IR also holds the profile's summary, which decides what counts as hot.
    assert ir == compile_to_ir(recipe, f"-fprofile-sample-use={theirs}")


def test_hashing_loses_no_function_with_a_unique_name(tmp_path):
    """With llvm-profgen's hashed profile, clang fails to find the static functions."""
    recipe = BUILDS["c-unique-names"]
    binary, recording = build_and_record(recipe)
    profiles = [
        profgen(binary, tmp_path / "unhashed.prof", "--perfdata", recording),
        profgen(binary, tmp_path / "theirs.prof", "--perfdata", recording, "--use-md5"),
        convert(binary, recording, tmp_path / "ours.prof", "--use-md5"),
    ]
    unhashed, theirs, ours = (
        compile_to_ir(recipe, f"-fprofile-sample-use={profile}") for profile in profiles
    )
    assert ours == unhashed != theirs
