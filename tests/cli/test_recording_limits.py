"""Recordings at and past the limits, and those whose paths name something other than a file."""

import gzip
import os

import pytest

from support.history import write_records
from support.inspection import inspect, samples_by
from support.perf_codec import frame, padded
from support.perf_data import FILE_HEADER, PLACE, PerfData
from support.perf_event import USUAL_FIELDS, Event, Field
from support.perf_kinds import COMPRESSED, EVENT_UPDATE, zstd
from support.perf_records import Comm, Fork, Mmap, Other, Sample
from support.perf_samples import words
from support.specimens import encoded, plain_perf_data
from support.tools import hwpgo, refusal

NAME_MAX = 4096
CODE = 0x400000
SAMPLE = Sample(pid=7, tid=7, time=2, ip=CODE)


def mapping(path, pid=7, start=CODE):
    return Mmap(pid=pid, tid=pid, time=1, start=start, length=4096, file_offset=0, path=path)


def complaint_about(path):
    messages = hwpgo("inspect", path, status=1).stderr
    assert f"{path}: " in messages
    return messages


NAMED = {
    "path": mapping,
    "process name": lambda name: Comm(pid=7, tid=7, name=name),
    "event name": lambda name: Other(EVENT_UPDATE, words(2, 1) + padded(name)),
}


@pytest.mark.parametrize("what", NAMED)
def test_the_length_of_names(what, tmp_path):
    longest = "n" * NAME_MAX
    path = write_records([NAMED[what](longest), SAMPLE], tmp_path / "perf.data")
    assert longest in hwpgo("inspect", "--json", path).stdout
    write_records([NAMED[what](longest + "n"), SAMPLE], path)
    assert f'the {what} that begins "nnn' in complaint_about(path)


def test_the_length_of_a_path_in_text(tmp_path):
    path = tmp_path / "script"
    path.write_text(f"PERF_RECORD_MMAP 7/7: [0x1000(0x1000) @ 0]: x /{'n' * NAME_MAX}\n")
    assert f"longer than {NAME_MAX} bytes" in complaint_about(path)


def zstd_run(byte, blocks):
    """A frame of that many blocks, each of which is 128 KiB of one byte."""
    header = b"\x28\xb5\x2f\xfd\x00\x38"
    block = (128 << 13 | 2).to_bytes(3, "little") + byte
    return header + block * blocks + b"\1\0\0"


def test_compression_bombs(tmp_path):
    # Each 2,056 bytes are a record of an unknown type.
    gibibyte = zstd_run(b"\x08", 8192)
    start = zstd(encoded(PerfData(), pipe=True))
    bombs = [
        start + gibibyte,
        gzip.compress(start + gibibyte * 1000),
        encoded(PerfData(records=[Other(COMPRESSED, gibibyte)])),
    ]
    for bomb in bombs:
        (tmp_path / "bomb").write_bytes(bomb)
        assert "more than 4096 times its size" in complaint_about(tmp_path / "bomb")


def test_a_small_recording_may_be_packed_as_tightly_as_it_likes(tmp_path):
    records = frame(Other(63, bytes(65000))) * 100
    (tmp_path / "tight").write_bytes(zstd(encoded(PerfData(records=[SAMPLE]), pipe=True) + records))
    assert inspect(tmp_path / "tight")[0]["samples"] == 1


def test_a_zstd_window_that_would_take_too_much_memory(tmp_path):
    (tmp_path / "long.zst").write_bytes(zstd(encoded(PerfData()), "--long=28"))
    assert "window is over 128 MiB" in complaint_about(tmp_path / "long.zst")


def test_cut_zstd_gives_every_whole_record(tmp_path):
    data = PerfData(records=[SAMPLE] * 100)
    cut = zstd(encoded(data, pipe=True)) + zstd(data.encode(data.records))[:-9]
    (tmp_path / "cut.zst").write_bytes(cut)
    report, (warning,) = inspect(tmp_path / "cut.zst")
    assert report["samples"] == 100 and "truncated" in warning


def test_events_cannot_share_a_list_of_ids(tmp_path):
    events = [Event(sample_type=USUAL_FIELDS | Field.IDENTIFIER, ids=(each,)) for each in (1, 2)]
    first, second = (PLACE.pack(FILE_HEADER.size + offset, 8) for offset in (0, 8))
    (tmp_path / "perf.data").write_bytes(encoded(PerfData(events)).replace(second, first))
    assert "two events have their ids at" in complaint_about(tmp_path / "perf.data")


def test_a_long_chain_of_forks(tmp_path):
    last = 10_000
    forks = [Fork(pid=n + 1, tid=n + 1, parent_pid=n, parent_tid=n, time=n) for n in range(7, last)]
    records = [mapping("//anon"), *forks, Sample(pid=last, tid=last, time=last, ip=CODE)]
    path = write_records(records, tmp_path / "perf.data")
    assert samples_by(inspect(path, "--pid", 7)[0], "modules", "path") == {"//anon": 1}
    assert max(map(len, hwpgo("inspect", path).stdout.splitlines())) < 400


@pytest.mark.parametrize("special", ["fifo", "/dev/zero"])
def test_recorded_paths_that_are_no_files(special, binary, tmp_path):
    folder = tmp_path / "special"
    folder.mkdir()
    program, dump = folder / binary.name, folder / "jit-7.dump"
    for path in program, dump, folder / "perf-7.map", folder / "run.tb7":
        os.mkfifo(path) if special == "fifo" else path.symlink_to(special)
    data = plain_perf_data()
    data.features = {}
    for each in data.mappings:
        each.path = {str(binary): str(program), "/gone/jit-7.dump": str(dump)}.get(each.path, "")
    recording = data.write(tmp_path / "perf.data")

    assert f"{dump}: not a regular file" in hwpgo("inspect", recording).stderr
    assert hwpgo("inspect", "--jit-dir", folder, recording).stderr.count("not a regular file") == 2
    assert str(program) in hwpgo("count", "--format=text", "-o", "-", recording).stdout
    assert hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", recording).stdout
    assert "not a regular file" in refusal(binary, folder, tmp_path)
