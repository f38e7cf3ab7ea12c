"""However a binary is laid out, mapped and named, it gives the profile of the plain arrangement."""

import re
import shutil
from dataclasses import replace

import pytest

from support.perf_codec import frame
from support.perf_data import FEATURE_BUILD_ID, PerfData
from support.perf_records import Other, Stamped
from support.profgen import profgen_text
from support.programs import EVERY_BRANCH, Build, build, record, trace
from support.tools import convert_to_text, hwpgo, perf_script, refusal, run

LINKERS = ["bfd", "lld"]
READ, WRITE = 1, 2
ID_SIZES = [8, 16, 20, 32, 100]
# The most that a recording has room for.
RECORDED_ID_SIZE = 20


def linked(linker="bfd", flags=""):
    return build(Build("calls", flags=f"-O2 -ffunction-sections -fuse-ld={linker} {flags}"))


def exact_recording(program):
    """Every branch is recorded, so the counts do not depend on the layout."""
    return PerfData.read(record(program, flags=EVERY_BRANCH))


def assert_plain(binary, data, folder, linker="bfd"):
    plain = linked(linker)
    expected = profgen_text(plain.binary, folder, "--perfdata", record(plain, flags=EVERY_BRANCH))
    assert convert_to_text(binary, data.write(folder / "case.data"), folder) == expected


def code_segments(binary):
    headers = run("llvm-readelf-22", "--program-headers", binary).stdout
    return [int(offset, 16) for offset in re.findall(r"LOAD +(\w+) .* R E", headers)]


@pytest.mark.parametrize("page", [16384, 65536])
@pytest.mark.parametrize("linker", LINKERS)
def test_large_pages(linker, page, tmp_path):
    program = linked(linker, f"-Wl,-z,max-page-size={page},-z,noseparate-code")
    data = exact_recording(program)
    text = data.mapping_of(program.binary)
    slack = text.file_offset % page
    text.start -= slack
    text.file_offset -= slack
    text.length = -(-(text.length + slack) // page) * page
    assert_plain(program.binary, data, tmp_path, linker)


@pytest.mark.parametrize("linker", LINKERS)
def test_several_executable_segments(linker, tmp_path):
    script, binary = tmp_path / "far.ld", tmp_path / "calls"
    script.write_text("SECTIONS { .far 0x400000 : { *(.text.numbers_*) } } INSERT AFTER .bss;")
    recipe = Build("calls", flags=f"-O2 -ffunction-sections -fuse-ld={linker}")
    run(*recipe.command, *recipe.sources, "-T", script, "-o", binary)
    assert len(code_segments(binary)) == 2
    data = PerfData.read(trace(tmp_path / "perf.data", binary, flags=EVERY_BRANCH))
    assert_plain(binary, data, tmp_path, linker)


def test_mapping_that_starts_before_its_segment(tmp_path):
    program = linked("lld")
    data = exact_recording(program)
    assert data.mapping_of(program.binary).file_offset < code_segments(program.binary)[0]
    assert_plain(program.binary, data, tmp_path, "lld")


@pytest.mark.parametrize("protection", [READ, READ | WRITE])
def test_binary_also_mapped_as_data(protection, tmp_path):
    program = linked("lld")
    data = exact_recording(program)
    text = data.mapping_of(program.binary)
    same_pages = replace(text, start=text.start + 0x100000, protection=protection)
    whole_file = replace(same_pages, start=text.start + 0x200000, file_offset=0, length=0x10000)
    place = data.records.index(text)
    data.records[place:place + 1] = [whole_file, text, same_pages]
    assert_plain(program.binary, data, tmp_path, "lld")


def test_run_through_a_link_and_renamed_since(tmp_path):
    binary, link = shutil.copy(linked().binary, tmp_path / "calls-1.2"), tmp_path / "link"
    link.symlink_to(binary)
    data = PerfData.read(trace(tmp_path / "perf.data", link, flags=EVERY_BRANCH))
    assert_plain(link, data, tmp_path)
    assert_plain(binary.rename(tmp_path / "shipped"), data, tmp_path)


@pytest.mark.parametrize(
    "path", ["/app/calls", "/app/calls (deleted)", "/var/lib/docker/overlay2/0a/merged/app/calls"]
)
def test_foreign_path_and_pid_without_build_ids(path, tmp_path):
    program = linked()
    data = exact_recording(program)
    del data.features[FEATURE_BUILD_ID]
    data.mapping_of(program.binary).path = path
    for each in data.records:
        if isinstance(each, Stamped):
            each.pid = each.tid = 1
    assert_plain(program.binary, data, tmp_path)


def copy_with_build_id(size, folder):
    """The plain binary with another build id, under a name that no recording has."""
    build_id = bytes(range(1, 1 + size))
    binary = folder / "with-id"
    recipe = Build("calls", flags="-O2 -ffunction-sections -fuse-ld=bfd")
    run(*recipe.command, f"-Wl,--build-id=0x{build_id.hex()}", *recipe.sources, "-o", binary)
    return binary, build_id


def header_entry(path, build_id, states_size):
    user_space, has_size = 2, 1 << 15
    size = bytes([len(build_id) if states_size else 0, 0, 0, 0])
    body = b"\xff" * 4 + build_id.ljust(RECORDED_ID_SIZE, b"\0") + size
    misc = user_space | (has_size if states_size else 0)
    return frame(Other(0, body + path.encode().ljust(64, b"\0"), misc))


@pytest.mark.parametrize("size", ID_SIZES)
def test_build_id_wherever_it_is_recorded(size, tmp_path):
    binary, build_id = copy_with_build_id(size, tmp_path)
    recorded = build_id[:RECORDED_ID_SIZE]
    data = PerfData.read(trace(tmp_path / "perf.data", binary, flags=EVERY_BRANCH))
    text = data.mapping_of(binary)
    text.path = "/app/server"
    for states_size in (True, False):
        data.features[FEATURE_BUILD_ID] = header_entry(text.path, recorded, states_size)
        assert_plain(binary, data, tmp_path)
    del data.features[FEATURE_BUILD_ID]
    text.build_id = recorded
    assert_plain(binary, data, tmp_path)

    text.path, text.build_id = str(binary), recorded[:-1] + b"\xff"
    assert "different build" in refusal(binary, data.write(tmp_path / "other.data"), tmp_path)


# The kernel puts no id of over 20 bytes into a mapping record.
@pytest.mark.parametrize(
    "size, flag", [(size, "--data") for size in ID_SIZES] + [(8, "--buildid-mmap")]
)
def test_build_id_as_perf_records_it(size, flag, tmp_path):
    binary, _ = copy_with_build_id(size, tmp_path)
    recording = tmp_path / "perf.data"
    loop = ["sh", "-c", 'for i in $(seq 30); do "$0"; done', binary]
    options = ["-e", "cpu-clock:u", "-c", 20000, "--no-buildid-cache", "--no-bpf-event", flag]
    run("perf", "record", *options, "-o", recording, *loop)
    samples = sum(f"({binary})" in line for line in perf_script(recording, "-F", "ip,dso"))
    renamed = binary.rename(tmp_path / "renamed")
    summary = hwpgo("convert", "--binary", renamed, "-o", tmp_path / "prof", recording).stderr
    assert f" {samples} kept" in summary and "do not fit" not in summary
