"""Every kind of perf.data gives all its samples: recorded by perf where it can, else written."""

import itertools
import shutil
import struct
import subprocess
import sys

import pytest

from support.perf_codec import frame, split
from support.inspection import inspect, samples_by
from support.perf_counts import counts_by_perf, counts_in
from support.perf_data import FEATURE_BUILD_ID, FEATURE_EVENT_DESC, FILE_HEADER, PLACE, PerfData
from support.perf_event import USUAL_FIELDS, BranchType, Event, Field, ReadFormat
from support.perf_kinds import (
    AUXTRACE,
    COMPRESSED,
    COMPRESSED2,
    EVENT_IDS,
    FEATURE_META_INFO,
    KERNEL_SYMBOLS,
    LOST,
    LOST_SAMPLES,
    THROTTLE,
    compressed,
    split_up,
    zstd,
)
from support.perf_records import Branch, Mmap, Other, Sample
from support.perf_samples import words
from support.tools import ROOT, TIMEOUT_SECONDS, convert_to_text, hwpgo, run

GUEST_KERNEL, GUEST_USER, MAPS_TIMED_OUT, FILTERED_BY_BPF = 4, 5, 1 << 12, 1 << 15
CALLCHAIN_DEFERRED, USER_DEFERRED = 22, 2**64 - 640

PIPELINE = ("sh", "-c", "seq 300000 | sort -r | md5sum >/dev/null")
CLOCK = ("-e", "cpu-clock:u")


def record(path, *flags):
    run("perf", "record", "--no-buildid-cache", "-c", 100_000, *flags, "-o", path, "--", *PIPELINE)
    return path


def output_of(*command, **options):
    options |= dict(capture_output=True, check=True, timeout=TIMEOUT_SECONDS)
    return subprocess.run(command, **options).stdout


def as_input(contents):
    return contents.decode(errors="surrogateescape")


def agrees_with_perf(path):
    report, _ = inspect(path, "--strict")
    assert counts_in(report) == counts_by_perf(path)
    assert counts_in(report).pids >= 3
    return report


@pytest.mark.parametrize(
    "flags",
    [
        CLOCK,
        (*CLOCK, "-z"),
        (*CLOCK, "-z", "--call-graph", "dwarf,1024"),
        (*CLOCK, "--threads"),
        (*CLOCK, "--threads", "-z"),
        ("-e", "{cpu-clock,task-clock}:u"),
        ("-e", "cpu-clock/call-graph=fp/u", "-e", "page-faults/period=20/u", "--sample-cpu", "-d"),
    ],
    ids=" ".join,
)
def test_recorded_by_perf(flags, tmp_path):
    report = agrees_with_perf(record(tmp_path / "perf.data", *flags))
    assert "[unknown]" not in samples_by(report, "events", "name")
    assert any(path.endswith("/sort") for path in samples_by(report, "modules", "path"))


def test_a_group_read_by_its_leader(tmp_path):
    # The kernel does not follow children with such a group.
    path = tmp_path / "perf.data"
    run("perf", "record", "-e", "{cpu-clock,task-clock}:uS", "-o", path, "--", "seq", 3_000_000)
    counts = counts_in(inspect(path, "--strict")[0])
    assert counts == counts_by_perf(path) and counts.samples > 0


@pytest.mark.parametrize("flags", [(), ("-z",)], ids=["plain", "compressed"])
def test_pipe_mode(flags, tmp_path):
    contents = output_of("perf", "record", *CLOCK, *flags, "-o", "-", "--", *PIPELINE)
    (tmp_path / "piped.data").write_bytes(contents)
    report = agrees_with_perf(tmp_path / "piped.data")
    piped, _ = inspect("-", input=as_input(contents))
    assert samples_by(piped, "modules", "path") == samples_by(report, "modules", "path")


def test_the_parts_of_a_threaded_recording(tmp_path):
    folder = record(tmp_path / "perf.data", *CLOCK, "--threads")
    whole = inspect(folder)[0]
    assert inspect("data", cwd=folder)[0]["samples"] == whole["samples"]
    alone = shutil.copy(folder / "data", tmp_path)
    assert "--threads" in hwpgo("inspect", alone, status=1).stderr

    parts = sorted(folder.glob("data.*"), key=lambda part: int(part.suffix[1:]))
    for part in parts[0], parts[-1]:
        aside = part.rename(tmp_path / "aside")
        message = hwpgo("inspect", "--strict", folder, status=1).stderr
        assert (f"{part.name} is missing" if len(parts) > 1 else "--threads") in message
        aside.rename(part)


@pytest.mark.parametrize("kind", [COMPRESSED, COMPRESSED2])
@pytest.mark.parametrize("piece_size", [13, 60_000])
def test_records_straddle_compressed_ones(kind, piece_size, binary, recording, tmp_path):
    path = compressed(PerfData.read(recording), kind, piece_size).write(tmp_path / "z.data")
    assert convert_to_text(binary, path, tmp_path) == convert_to_text(binary, recording, tmp_path)


def few_samples():
    return PerfData(records=[Sample(pid=7, tid=7, ip=1, time=1 + index) for index in range(4)])


def test_damaged_and_unfinished_compressed_data(tmp_path):
    data = few_samples()
    whole = data.encode(data.records)
    data.records = [Other(COMPRESSED, zstd(whole[:-5]))]
    report, (warning,) = inspect(data.write(tmp_path / "z.data"))
    assert report["samples"] == 3 and "inside a record" in warning
    data.records = [Other(COMPRESSED, whole)]
    assert "decompressed" in hwpgo("inspect", data.write(tmp_path / "z.data"), status=1).stderr


def records_offset(contents):
    return PLACE.unpack(FILE_HEADER.unpack_from(contents)[4])[0]


@pytest.mark.parametrize("through_pipe", [False, True])
def test_truncation_at_every_byte(through_pipe, tmp_path):
    data = few_samples()
    data.features = {FEATURE_BUILD_ID: frame(Other(0, bytes(28) + b"/bin/sh\0"))}
    data.features[FEATURE_META_INFO] = b"key\0value\0"
    path = data.write(tmp_path / "cut.data")
    contents = path.read_bytes()
    start = records_offset(contents)
    sample_size = len(data.encode(data.records[:1]))
    for size in range(start, len(contents)):
        path.write_bytes(contents[:size])
        source = "-" if through_pipe else path
        report, (warning,) = inspect(source, input=as_input(contents[:size]))
        assert report["samples"] == min((size - start) // sample_size, len(data.records))
        assert "truncated" in warning
        hwpgo("inspect", "--strict", source, input=as_input(contents[:size]), status=1)


@pytest.mark.parametrize("flags", [(), ("-z",), ("--threads",)], ids=str)
def test_a_killed_recorder(flags, tmp_path):
    path = tmp_path / "perf.data"
    # The workload's parent is this perf. A small buffer makes it write early.
    workload = ("sh", "-c", f"{PIPELINE[2]}; kill -KILL $PPID")
    options = (*CLOCK, *flags, "-c", 100_000, "-m", 4, "-o", path)
    run("perf", "record", *options, "--", *workload, status=-9)
    report, (warning,) = inspect(path)
    assert report["samples"] > 0 and "did not finish" in warning
    hwpgo("inspect", "--strict", path, status=1)


@pytest.mark.parametrize("feature", [FEATURE_BUILD_ID, FEATURE_EVENT_DESC, FEATURE_META_INFO])
def test_damaged_metadata_only_warns(feature, tmp_path):
    data = few_samples()
    data.features = {feature: b"\xff" * 40}
    report, (warning,) = inspect(data.write(tmp_path / "perf.data"), "--strict")
    assert report["samples"] == len(data.records) and "damaged" in warning


def test_losses_count_once(tmp_path):
    def trailer(time):
        return words(0, time)

    data = few_samples()
    data.events[0].read_format = ReadFormat.ID | ReadFormat.LOST
    data.records += [
        Other(LOST, words(1, 100) + trailer(5)),
        Other(LOST, words(1, 20) + trailer(6)),
        Other(LOST_SAMPLES, words(3) + trailer(7)),
        Other(THROTTLE, words(8, 1, 1) + trailer(8)),
        # What perf adds at the end. Five more were lost after the kernel's last report.
        Other(LOST_SAMPLES, words(125) + trailer(0)),
        Other(LOST_SAMPLES, words(9000) + trailer(0), FILTERED_BY_BPF),
    ]
    losses = inspect(data.write(tmp_path / "perf.data"))[0]["losses"]
    assert (losses["lost_records"], losses["lost_samples"], losses["throttles"]) == (125, 3, 1)


def with_misc(data, record, misc):
    (encoded,) = split(data.encode([record]))
    return Other(encoded.type, encoded.body, misc)


CODE = Mmap(pid=7, tid=7, start=0x1000, length=0x1000, file_offset=0, path="/bin/monitor")
IN_CODE = Sample(pid=7, tid=7, time=1, ip=0x1010, branches=(Branch(0x1020, 0x1010),))


@pytest.mark.parametrize("mode", [GUEST_KERNEL, GUEST_USER])
def test_samples_of_a_virtual_machine_are_not_the_hosts(mode, tmp_path):
    data = PerfData()
    data.records = [CODE, IN_CODE, with_misc(data, IN_CODE, mode)]
    path = data.write(tmp_path / "perf.data")
    assert samples_by(inspect(path)[0], "modules", "path") == {CODE.path: 1, "[unknown]": 1}
    assert "branch 20->10: 1\n" in hwpgo("count", "--format=text", "-o", "-", path).stdout


@pytest.mark.parametrize(
    "kinds, is_history",
    [
        (BranchType.ABORT_TX, False),
        (BranchType.ANY | BranchType.IN_TX, False),
        (BranchType.ANY | BranchType.NO_TX, True),
    ],
)
def test_branches_filtered_by_transaction(kinds, is_history, tmp_path):
    data = PerfData([Event(branch_sample_type=BranchType.USER | kinds)], [CODE, IN_CODE])
    # perf takes the events of its header from this feature.
    name = struct.pack("<II", 1, 8) + b"taken\0\0\0" + words(1)
    data.features[FEATURE_EVENT_DESC] = struct.pack("<II", 1, 128) + data.events[0].encode() + name
    path = data.write(tmp_path / "perf.data")
    flags = ("--header", "--show-mmap-events", "-F", "pid,event,ip,brstack")
    (tmp_path / "script").write_bytes(output_of("perf", "script", "-i", path, *flags))
    for each in path, tmp_path / "script":
        counts = hwpgo("count", "--format=text", "-o", "-", each).stdout
        assert ("branch 20->10" in counts) == is_history


def test_mappings_that_perf_gave_up_listing(tmp_path):
    data = PerfData()
    data.records = [with_misc(data, CODE, MAPS_TIMED_OUT)] * 2 + [IN_CODE]
    report, (warning,) = inspect(data.write(tmp_path / "perf.data"))
    assert samples_by(report, "modules", "path") == {CODE.path: 1}
    assert "--proc-map-timeout" in warning


def test_the_cookie_of_a_deferred_call_chain_is_no_frame(tmp_path):
    cookie = 0xB00000006
    sample = Sample(pid=7, tid=7, ip=0x1010, call_chain=(0x1010, 0x1234, USER_DEFERRED, cookie))
    frames = Other(CALLCHAIN_DEFERRED, words(cookie, 1, 0x1010, 0, 0))
    data = PerfData([Event(sample_type=USUAL_FIELDS | Field.CALLCHAIN)], [sample, frames, frames])
    result = hwpgo("script", data.write(tmp_path / "perf.data"))
    assert "1234\n" in result.stdout and f"{cookie:x}" not in result.stdout
    assert result.stderr.count("call chains are deferred") == 1


def test_hardware_trace_is_skipped(tmp_path):
    data = few_samples()
    samples = data.encode(data.records)
    trace = frame(Other(AUXTRACE, words(len(samples), 0, 0, 0, 0))) + samples
    data.write_encoded(tmp_path / "perf.data", [trace, samples])
    report, _ = inspect(tmp_path / "perf.data")
    assert (report["samples"], report["aux_bytes"]) == (len(data.records), len(samples))


def test_simpleperf(tmp_path):
    def events(*ids):
        kinds = zip((0x11, 0x21), ids)
        layout = USUAL_FIELDS | Field.ID
        return [Event(config=config, sample_type=layout, ids=(each,)) for config, each in kinds]

    many_ids = itertools.chain.from_iterable((1, number) for number in range(1000, 6000))
    late_ids = [
        *split_up(KERNEL_SYMBOLS, bytes(100_000)),
        Other(EVENT_IDS, words(1, 0, 500)),
        *split_up(EVENT_IDS, words(5000, *many_ids)),
    ]
    samples = [Sample(pid=7, tid=7, event=event) for event in (0, 1, 1)]
    names = b"raw-cpu-cycles,4,17\nraw-br-retired,4,33"
    data = PerfData(events(1, 2), features={FEATURE_META_INFO: b"event_type_info\0%s\0" % names})
    long_record = struct.pack("<IHH", KERNEL_SYMBOLS, 1, 8) + b"\xff" * (1 << 16)
    chunks = [long_record, PerfData(events(500, 5999)).encode(late_ids + samples)]
    data.write_encoded(tmp_path / "perf.data", chunks)
    report, warnings = inspect(tmp_path / "perf.data")
    assert samples_by(report, "events", "name") == {"raw-cpu-cycles": 1, "raw-br-retired": 2}
    assert not warnings


def test_the_folder_checker(recording, tmp_path):
    folder = tmp_path / "recordings"
    folder.mkdir()
    shutil.copy(recording, folder / "unlisted")
    few_samples().write(folder / "listed")
    checker = (sys.executable, ROOT / "tests/check_recordings.py", folder)
    for samples, status, verdict in (4, 0, "2 of 2"), (5, 1, "1 of 2"):
        table = f"file\tsamples\tpids\tbranch_entries\nlisted\t{samples}\t1\t0\n"
        (folder / "expected.tsv").write_text(table)
        assert verdict in run(*checker, status=status).stdout
