"""Threads change nothing that a user sees, and costly debug info says why it is costly."""

import random
import re
from pathlib import Path

import pytest

from support.made_up import made_up_stacks, recording_of_stacks
from support.packaging import OBJCOPY, compress, copy, overwrite_section, ship
from support.programs import Build, build
from support.tools import hwpgo, run

LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")


def outcomes(binary, recording, status=0):
    """The distinct profiles and messages over several thread counts."""
    command = ["convert", "--binary", binary, "--format=text", "-o", "-", recording]
    results = [hwpgo(*command, "-j", threads, status=status) for threads in (1, 2, 7, 64)]
    return {(result.stdout, result.stderr) for result in results}


def test_thousands_of_compressed_units(tmp_path):
    # Or llvm-objdump would find the debug file, and list the empty code of that.
    alone = tmp_path / "alone.so"
    run(OBJCOPY, "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", LIBC, alone)
    recording = recording_of_stacks(LIBC, made_up_stacks(alone, 0.02), tmp_path)
    ((profile, _),) = outcomes(LIBC, recording)
    assert len(re.findall(r"(?m)^\S", profile)) > 1000


@pytest.mark.parametrize("section", [".debug_info", ".debug_line"])
def test_damage_to_every_unit_gives_one_error(section, tmp_path):
    binary = copy(build(Build("calls")).binary, tmp_path / "calls")
    recording = recording_of_stacks(binary, made_up_stacks(binary, 1), tmp_path)
    dump = run("llvm-dwarfdump-22", "--debug-info", binary).stdout
    if section == ".debug_info":
        places, damage = re.findall(r"(\w+): +DW_TAG_subprogram", dump), b"\xff\xff\x7f"
    else:
        places, damage = re.findall(r"DW_AT_stmt_list\s+\((\w+)\)", dump), bytes(6)
    for place in places:
        overwrite_section(binary, section, int(place, 16), damage)
    ((profile, messages),) = outcomes(binary, recording, status=1)
    assert not profile and f"of {section}" in messages


def pad_debug_info(binary, padding):
    """DWARF 5 makes no use of this section, but it is loaded all the same."""
    contents = binary.with_name("padding")
    contents.write_bytes(padding)
    run(OBJCOPY, f"--add-section=.debug_ranges={contents}", binary)
    contents.unlink()


def test_a_section_that_is_inflated_in_several_steps(tmp_path):
    shipment = ship(Build("calls"), tmp_path)
    pad_debug_info(shipment.binary, random.Random(0).randbytes(10 << 20).hex().encode())
    compress(shipment.binary, "zlib")
    shipment.assert_converts()
    overwrite_section(shipment.binary, ".debug_ranges", 9 << 20, b"damage")
    assert "the compressed section .debug_ranges is damaged" in shipment.refusal()


def test_heavy_debug_info_names_its_cause(tmp_path):
    shipment = ship(Build("calls"), tmp_path)
    pad_debug_info(shipment.binary, bytes(256 << 20))
    profile, messages = shipment.convert_with_messages()
    assert profile == shipment.expected and "MiB" not in messages

    compress(shipment.binary, "zstd")
    profile, messages = shipment.convert_with_messages()
    assert profile == shipment.expected
    assert "takes 256 MiB" in messages and "--decompress-debug-sections" in messages

    run(OBJCOPY, "--strip-all", "--keep-section=.debug_*", "--wildcard", shipment.binary)
    profile, messages = shipment.convert_with_messages("--verbose")
    assert profile == shipment.expected
    assert "reading sampled units" in messages and "reading all units" not in messages
