"""A damaged unit costs just what it would cost to compile its source without debug info."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.cache import cached_folder, folder_digest
from support.packaging import copy, overwrite_section
from support.profgen import PROFDATA, profgen_text
from support.programs import Build, Program, compiler_version, record
from support.tools import hwpgo, refusal, run

RECIPE = Build("calls", flags="-O2 -ffunction-sections")
VICTIM = "machine.c"


def link(flags, victim_flags=""):
    """The build id is fixed, so that one recording serves every build."""

    def fill(folder):
        for source in RECIPE.sources:
            own_flags = victim_flags if source.name == VICTIM else ""
            run(*RECIPE.command, *f"{flags} {own_flags}".split(), "-c", source, cwd=folder)
        objects = [f"{source.stem}.o" for source in RECIPE.sources]
        run(RECIPE.compiler, "-Wl,--build-id=0x0123456789abcdef", *objects, cwd=folder)

    sources = folder_digest(RECIPE.sources[0].parent)
    inputs = (RECIPE, flags, victim_flags, sources, compiler_version(RECIPE.compiler))
    return cached_folder("units", inputs, fill) / "a.out"


def convert(binary, recording, *flags):
    return hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", *flags, recording)


def losses(messages):
    return re.findall(r"(?m)^ +\d+ +[\d.]+%.*", messages)


@dataclass(frozen=True)
class Outcome:
    recording: Path
    profile: str
    losses: list[str]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    binary = link("", victim_flags="-g0")
    recording = record(Program(binary, binary))
    profile = profgen_text(binary, tmp_path_factory.mktemp("peer"), "--perfdata", recording)
    messages = convert(binary, recording).stderr
    assert "main:" in profile and "machine_run" in messages and losses(messages)
    return Outcome(recording, profile, losses(messages))


class Victim:
    """Where llvm-dwarfdump finds the parts of the unit in the middle."""

    def __init__(self, binary):
        dump = run("llvm-dwarfdump-22", "--debug-info", binary).stdout
        self.dump = re.split(r"(?m)^(?=\w+: Compile Unit)", dump)[2]
        assert VICTIM in self.dump
        self.offset = self.number(r"(\w+): Compile Unit")
        self.length = self.number(r"length = (\w+)")
        self.lines = self.number(r"DW_AT_stmt_list\s+\((\w+)\)")
        lines = run("llvm-dwarfdump-22", f"--debug-line={self.lines}", binary).stdout
        self.lines_length = int(re.findall(r"total_length: (\w+)", lines)[0], 16)
        self.abbreviations = self.number(r"abbr_offset = (\w+)")

    def number(self, pattern):
        return int(re.findall(pattern, self.dump)[0], 16)

    def ranges_of(self, tag):
        return self.number(rf"DW_TAG_{tag}\n(?:.+\n)*?.*DW_AT_ranges\s+\((?:.*= )?(0x\w+)")

    def header(self, distance, data):
        return ".debug_info", self.offset + distance, data


def word(number):
    return struct.pack("<I", number)


HARMS_TO_HEADERS = {
    "version": lambda unit: unit.header(4, b"\x09"),
    "length 0": lambda unit: unit.header(0, word(0)),
    "length reserved": lambda unit: unit.header(0, word(0xFFFFFFF0)),
    "length past the section": lambda unit: unit.header(0, word(1 << 30)),
    "length too great": lambda unit: unit.header(0, word(unit.length + 40)),
    "header wiped": lambda unit: unit.header(0, b"\xff" * 40),
    "abbreviations elsewhere": lambda unit: unit.header(8, b"\xff\xff"),
    "type": lambda unit: unit.header(6, b"\x42\x42"),
    "address size": lambda unit: unit.header(7, b"\x03\x00\x00\x03"),
}
HARMS_TO_ANY = {
    "abbreviations ended": lambda unit: (".debug_abbrev", unit.abbreviations, bytes(1)),
    "abbreviation's form": lambda unit: (".debug_abbrev", unit.abbreviations + 4, b"\x7f"),
    "entry": lambda unit: (".debug_info", unit.number(r"(\w+): +DW_TAG_inlined"), b"\xff\x7f"),
    "line header": lambda unit: (".debug_line", unit.lines + 4, b"\x09"),
    "line program cut": lambda unit: (".debug_line", unit.lines, word(unit.lines_length - 3)),
}
HARMS = {
    **{(version, name): harm for version in (4, 5) for name, harm in HARMS_TO_ANY.items()},
    (5, "unit's ranges"): lambda unit: (".debug_rnglists", unit.ranges_of("compile_unit"), b"\x7f"),
    (5, "inlinee's ranges"): lambda unit: (
        ".debug_rnglists", unit.ranges_of("inlined_subroutine"), b"\x7f"
    ),
    (4, "range over other units"): lambda unit: (
        ".debug_ranges", unit.ranges_of("compile_unit") + 8, word(1 << 30)
    ),
}


def assert_only_victim_is_lost(binary, expected):
    result = convert(binary, expected.recording)
    assert result.stdout == expected.profile
    assert losses(result.stderr) == expected.losses
    (warning,) = re.findall(r"warning: .*damaged.*", result.stderr)
    return warning


@pytest.mark.parametrize("version, harm", HARMS)
def test_one_unit(version, harm, expected, tmp_path):
    binary = copy(link(f"-gdwarf-{version}"), tmp_path / "a.out")
    unit = Victim(binary)
    overwrite_section(binary, *HARMS[version, harm](unit))
    warning = assert_only_victim_is_lost(binary, expected)
    assert warning.startswith(f"warning: {binary}: ") and f"at offset {unit.offset:#x}:" in warning
    if harm in ("entry", "line header", "unit's ranges"):
        assert VICTIM in warning


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("harm", HARMS_TO_HEADERS)
def test_a_bad_header_hides_later_units_so_the_file_is_refused(version, harm, expected, tmp_path):
    binary = copy(link(f"-gdwarf-{version}"), tmp_path / "a.out")
    unit = Victim(binary)
    overwrite_section(binary, *HARMS_TO_HEADERS[harm](unit))
    message = refusal(binary, expected.recording, tmp_path)
    assert f"error: {binary}: " in message and "no valid header" in message
    assert harm == "length too great" or f"offset {unit.offset:#x} " in message


def copy_of_split_build(folder):
    binary = link("-gsplit-dwarf -fdebug-compilation-dir=.")
    for part in binary.parent.glob("*.dwo"):
        copy(part, folder / part.name)
    return copy(binary, folder / "a.out")


def test_skeleton_without_a_name_for_its_file(expected, tmp_path):
    binary = copy_of_split_build(tmp_path)
    dump = run("llvm-dwarfdump-22", "--debug-str-offsets", binary).stdout
    (place,) = re.findall(r'(\w+): \w+ "machine.dwo"', dump)
    overwrite_section(binary, ".debug_str_offsets", int(place, 16), word(1 << 30))
    assert "the name of its .dwo file" in assert_only_victim_is_lost(binary, expected)


@pytest.mark.parametrize("section, start", [("info", 4), ("info", 20), ("abbrev", 0)])
def test_split_unit(section, start, expected, tmp_path):
    binary = copy_of_split_build(tmp_path)
    overwrite_section(tmp_path / "machine.dwo", f".debug_{section}.dwo", start, b"\x7f")
    assert f"{tmp_path}/machine.dwo" in assert_only_victim_is_lost(binary, expected)


@pytest.mark.parametrize("harm", ["line header", "inlinee's ranges"])
def test_a_lost_function_is_not_listed_as_one_that_never_ran(harm, expected, tmp_path):
    """clang takes a function for cold if it is in the symbol list and has no counts."""
    binary, profile = copy(link("-gdwarf-5"), tmp_path / "a.out"), tmp_path / "profile"
    overwrite_section(binary, *HARMS[5, harm](Victim(binary)))
    flags = ["--binary", binary, "--populate-profile-symbol-list", "-o", profile]
    hwpgo("convert", *flags, expected.recording)
    shown = run(PROFDATA, "show", "--sample", "--show-prof-sym-list", profile).stdout
    listed = shown.partition("symbol list")[2].split()
    assert "numbers_unused" in listed and "machine_run" not in listed


def test_no_unit_is_left(expected, tmp_path):
    binary = copy(link("-gdwarf-5"), tmp_path / "a.out")
    dump = run("llvm-dwarfdump-22", "--debug-info", link("-gdwarf-5")).stdout
    for place in re.findall(r"abbr_offset = (\w+)", dump):
        overwrite_section(binary, ".debug_abbrev", int(place, 16), bytes(1))
    assert "without its 3 damaged units" in refusal(binary, expected.recording, tmp_path)
