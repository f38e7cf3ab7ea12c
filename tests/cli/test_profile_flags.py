"""Flags of extbinary sections that llvm-profdata sets only on request, or not yet."""

import struct

import pytest

from support.profgen import PROFDATA, profgen
from support.tools import hwpgo, run

NAMES, SYMBOLS, FUNCTIONS = 2, 3, 32
ENTRY = struct.Struct("<4Q")


@pytest.fixture
def profile(binary, recording, tmp_path):
    flags = ["--perfdata", recording, "--populate-profile-symbol-list"]
    return profgen(binary, tmp_path / "app.prof", *flags)


def with_flag(profile, kind, flag, spoils=False):
    data = bytearray(profile.read_bytes())
    # After the magic, the version and the number of sections.
    entries = (18 + ENTRY.size * index for index in range(data[10]))
    (place,) = [each for each in entries if ENTRY.unpack_from(data, each)[0] == kind]
    _, flags, offset, size = ENTRY.unpack_from(data, place)
    ENTRY.pack_into(data, place, kind, flags | flag, offset, size)
    if spoils:
        data[offset:offset + size] = b"\xa7" * size
    profile.with_name("changed.prof").write_bytes(data)
    return profile.with_name("changed.prof")


@pytest.mark.parametrize("kind, flag", [(NAMES, 8 << 32), (FUNCTIONS, 1 << 32), (SYMBOLS, 4)])
def test_an_unknown_flag_is_refused(kind, flag, profile):
    message = hwpgo("report", with_flag(profile, kind, flag), status=1).stderr
    assert f"flags {flag:#x}" in message and "--text" in message


def report_body(path):
    return hwpgo("report", path).stdout.replace(path.name, "")


def test_a_hashed_symbol_list_is_skipped(profile):
    assert report_body(with_flag(profile, SYMBOLS, 1 << 32, spoils=True)) == report_body(profile)


def test_the_flags_of_the_split_layout_are_known(profile):
    split = profile.with_name("split.prof")
    run(PROFDATA, "merge", "--sample", "--extbinary", "--split-layout", profile, "-o", split)
    assert report_body(split) == report_body(profile)
