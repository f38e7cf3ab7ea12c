"""llvm-profdata finds in our extbinary profiles what it finds in llvm-profgen's."""

import re

import pytest

from support.builds import BUILDS
from support.profgen import PROFDATA, profdata_text, profgen
from support.programs import build_and_record
from support.tools import convert, convert_to_text, run

pytestmark = pytest.mark.parity

MD5, COMPRESS, SYMBOL_LIST = "--use-md5", "--compress", "--populate-profile-symbol-list"


@pytest.fixture(params=["c-clang22", "c-flow-sensitive", "c-unique-names", "cxx-gcc"])
def inputs(request):
    return build_and_record(BUILDS[request.param])


def show(profile, *flags):
    return run(PROFDATA, "show", "--sample", *flags, profile).stdout


def section_flags(profile):
    lines = re.findall(r"(\w+) - Offset: .* Flags: \{(.*)\}", show(profile, "--show-sec-info-only"))
    assert lines
    return {section: set(flags.split(",")) - {""} for section, flags in lines}


def symbol_list(profile):
    # llvm-profdata crashes when asked for a list that is not there.
    if re.search(r"SymbolListSection - .* Size: 0,", show(profile, "--show-sec-info-only")):
        return []
    return show(profile, "--show-prof-sym-list").partition("Dump profile symbol list")[2].split()


def test_default_format_reads_back_as_our_text(inputs, tmp_path):
    profile = convert(*inputs, tmp_path / "ours.prof")
    assert "NameTableSection" in section_flags(profile)
    assert profdata_text(profile) == convert_to_text(*inputs, tmp_path)


@pytest.mark.parametrize(
    "flags", [[], [MD5], [COMPRESS], [SYMBOL_LIST], [MD5, COMPRESS, SYMBOL_LIST]], ids=" ".join
)
def test_contents_equal_llvm_profgens(inputs, flags, tmp_path):
    binary, recording = inputs
    ours = convert(binary, recording, tmp_path / "ours.prof", "--format", "extbinary", *flags)
    # llvm-profgen cannot compress.
    their_flags = [flag for flag in flags if flag != COMPRESS]
    theirs = profgen(binary, tmp_path / "theirs.prof", "--perfdata", recording, *their_flags)

    assert "main:" in profdata_text(theirs) or MD5 in flags
    assert profdata_text(ours) == profdata_text(theirs)

    assert ("main" in symbol_list(theirs)) == (SYMBOL_LIST in flags)
    assert symbol_list(ours) == symbol_list(theirs)

    added = {"compressed"} if COMPRESS in flags else set()
    expected = {section: found | added for section, found in section_flags(theirs).items()}
    if MD5 in flags and ".__uniq." in convert_to_text(binary, recording, tmp_path):
        # llvm-profgen forgets this flag once names are hashed; test_clang_applies shows the harm.
        expected["NameTableSection"].add("uniq")
    assert section_flags(ours) == expected
