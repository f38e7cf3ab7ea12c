"""The binary is found by build id, else by path, else by file name."""

import shutil
from dataclasses import replace

import pytest

from support.perf_data import FEATURE_BUILD_ID, PerfData
from support.perf_records import Stamped
from support.profgen import profgen_text
from support.programs import Build, build
from support.tools import convert_to_text, hwpgo, refusal, run


@pytest.fixture
def expected(binary, recording, tmp_path):
    return profgen_text(binary, tmp_path, "--perfdata", recording)


def recorded_as(binary, recording, *paths):
    """The run without build ids, once for each path that the binary is given."""
    data = PerfData.read(recording)
    del data.features[FEATURE_BUILD_ID]
    text = data.mapping_of(binary)
    original = [record for record in data.records if isinstance(record, Stamped)]
    data.records = [
        replace(record, pid=pid, tid=pid, **({"path": str(path)} if record is text else {}))
        for pid, path in enumerate(paths, start=1000)
        for record in original
    ]
    return data


def test_a_renamed_binary_is_found_by_build_id(binary, recording, expected, tmp_path):
    renamed = shutil.copy(binary, tmp_path / "other-name")
    assert convert_to_text(renamed, recording, tmp_path) == expected


@pytest.mark.parametrize("path", ["/elsewhere/calls", "/elsewhere/calls (deleted)"])
def test_found_by_file_name(path, binary, recording, expected, tmp_path):
    moved = recorded_as(binary, recording, path).write(tmp_path / "moved.data")
    assert convert_to_text(binary, moved, tmp_path) == expected


def test_path_through_a_link_beats_file_name(binary, recording, expected, tmp_path):
    both = recorded_as(binary, recording, "/elsewhere/calls", binary).write(tmp_path / "both.data")
    link = tmp_path / "link"
    link.symlink_to(binary)
    assert convert_to_text(link, both, tmp_path) == expected


def test_two_files_of_its_name_need_a_choice(binary, recording, expected, tmp_path):
    both = recorded_as(binary, recording, "/a/calls", "/b/calls").write(tmp_path / "both.data")
    message = refusal(binary, both, tmp_path)
    assert "/a/calls" in message and "/b/calls" in message and "--module" in message
    assert convert_to_text(binary, both, tmp_path, "--module", "/b/calls") == expected


def test_a_misspelled_module_is_named_beside_a_right_one(binary, recording, tmp_path):
    both = recorded_as(binary, recording, "/a/calls", "/b/calls").write(tmp_path / "both.data")
    for verb in (["convert", "-o", tmp_path / "out"], ["report"]):
        command = (*verb, "--binary", binary, both, "--module", "/a/calls", "--module")
        assert "--module" not in hwpgo(*command, "/b/calls").stderr
        messages = hwpgo(*command, "/b/cals").stderr
        assert messages.count("warning: --module") == 1 and "--module /b/cals" in messages


@pytest.mark.parametrize("verb", ["check", "report"])
def test_a_copy_is_found_in_the_folder_beside_the_input(verb, binary, recording, tmp_path):
    run("llvm-strip-22", binary, "-o", tmp_path / binary.name)
    lenient = ["--min-samples=0", "--min-counts=0", "--min-depth=0", "--min-agreement=0"]
    command = (verb, "--binary", tmp_path / binary.name, shutil.copy(recording, tmp_path / "data"))
    command += tuple(lenient if verb == "check" else ())
    assert "no DWARF" in hwpgo(*command, status=1).stderr
    shutil.copytree(binary.parent, tmp_path / "data.binaries")
    hwpgo(*command)


def test_a_different_build_id_is_refused_unless_ignored(binary, recording, expected, tmp_path):
    data = PerfData.read(recording)
    data.mapping_of(binary).build_id = b"\xab" * 20
    other = data.write(tmp_path / "other.data")
    message = refusal(binary, other, tmp_path)
    assert "ab" * 20 in message and "--ignore-build-id" in message
    assert convert_to_text(binary, other, tmp_path, "--ignore-build-id") == expected


def test_different_code_is_refused_without_build_ids(binary, recording, tmp_path):
    bare = recorded_as(binary, recording, binary).write(tmp_path / "bare.data")
    rebuilt = build(Build("calls", flags="-O0")).binary
    assert "different build" in refusal(rebuilt, bare, tmp_path)


def test_an_absent_binary_lists_the_modules_with_samples(binary, recording, tmp_path):
    message = refusal(build(Build("family")).binary, recording, tmp_path)
    assert str(binary) in message and "libc.so" in message and " 0 kept" in message


def test_module_names_cannot_drive_the_terminal(binary, recording, tmp_path):
    odd = recorded_as(binary, recording, "/\x1b[2J\nname").write(tmp_path / "odd.data")
    message = hwpgo("convert", "--binary", binary, "-o", tmp_path / "out", odd, status=1).stderr
    assert "/\\x1b[2J\\x0aname" in message and "\x1b" not in message


def test_recordings_with_and_without_build_ids_add_up(binary, recording, tmp_path):
    bare = recorded_as(binary, recording, "/elsewhere/calls").write(tmp_path / "bare.data")
    twice = convert_to_text(binary, recording, tmp_path, recording)
    assert convert_to_text(binary, recording, tmp_path, bare) == twice
