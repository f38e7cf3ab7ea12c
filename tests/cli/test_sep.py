"""SEP and VTune traces. Real ones name their owners, so these are written here."""

import gzip
import random
import subprocess

import pytest

from support.inspection import inspect, samples_by
from support.perf_data import PerfData
from support.sep_trace import (
    COMMON_FIELDS,
    FIRST_OF_PROCESS,
    GLOBAL_ON_LINUX,
    GLOBAL_ON_WINDOWS,
    MHZ,
    NEVER,
    PROGRAM,
    SYSTEM_PID,
    SepEvent,
    SepField,
    SepModule,
    SepSample,
    SepTrace,
)
from support.tools import HWPGO, TIMEOUT_SECONDS, convert_to_text, hwpgo

pytestmark = pytest.mark.quick

BASE = 0x400000
KERNEL = 0xFFFFF80000000000
BEGINS = PROGRAM | FIRST_OF_PROCESS


def windows_trace(kind=7):
    """app.exe starts tool.exe, and so has a record of it too."""
    modules = [
        SepModule(0, r"C:\ntoskrnl.exe", KERNEL, flags=PROGRAM | GLOBAL_ON_WINDOWS),
        SepModule(40, r"C:\tool.exe", 2 * BASE, flags=PROGRAM, loaded=2000),
        SepModule(40, r"C:\app.exe", BASE, flags=PROGRAM, loaded=1000),
        SepModule(8, r"C:\tool.exe", BASE, flags=BEGINS, parent=40, loaded=3000),
    ]
    places = [(8, BASE, 5000)] * 3 + [(40, BASE, 4000)] * 2 + [(8, KERNEL, 2500), (40, 1, 4000)]
    return SepTrace(modules, [SepSample(*place) for place in places], kind=kind)


def report_on(trace, folder, *flags):
    report, warnings = inspect(trace.write(folder / "trace.tb"), *flags)
    assert not warnings
    return report


def family(report):
    return {(row["pid"], row["ppid"], row["name"], row["samples"]) for row in report["processes"]}


def complaint(path, *flags, **options):
    return hwpgo("inspect", *flags, path, status=1, **options).stderr


@pytest.mark.parametrize("kind", [6, 7])
def test_a_child_keeps_its_samples(kind, tmp_path):
    report = report_on(windows_trace(kind), tmp_path, "--pid", 40)
    assert family(report) == {(40, -1, "app.exe", 3), (8, 40, "tool.exe", 4)}
    expected = {r"C:\tool.exe": 3, r"C:\app.exe": 2, r"C:\ntoskrnl.exe": 1, "[unknown]": 1}
    assert samples_by(report, "modules", "path") == expected
    assert report["last_time_ns"] == 5000 * 1000 // MHZ


def test_a_reused_pid_on_windows_is_a_new_process(tmp_path):
    trace = windows_trace()
    trace.modules.append(SepModule(8, r"C:\late.exe", 3 * BASE, flags=BEGINS, loaded=9000))
    trace.samples += [SepSample(8, 3 * BASE, 9500)]
    assert {(8, 40, "tool.exe", 4), (8, -1, "late.exe", 1)} < family(report_on(trace, tmp_path))


def test_the_tree_on_linux_has_no_threads(tmp_path):
    def program(pid, parent, path):
        return SepModule(pid, path, BASE, flags=PROGRAM, parent=parent, unloaded=9000)

    modules = [
        SepModule(0, "vmlinux", 0, flags=BEGINS | GLOBAL_ON_LINUX),
        program(30, 1, "/bin/make"),
        program(20, 30, "/bin/sh"),
        program(10, 20, "/bin/cc"),
        program(11, 20, "/bin/cc"),
    ]
    samples = [SepSample(10, BASE), SepSample(10, BASE, tid=11), SepSample(10, 16)]
    report = report_on(SepTrace(modules, samples, kind=6), tmp_path, "--pid", 30)
    assert family(report) == {(30, 1, "make", 0), (20, 30, "sh", 0), (10, 20, "cc", 3)}
    assert samples_by(report, "modules", "path") == {"/bin/cc": 2, "[unknown]": 1}


def module_by_the_rule(modules, sample):
    candidates = [
        module
        for module in modules
        if module.start <= sample.ip < module.start + module.length
        and module.loaded <= sample.time <= module.unloaded
    ]
    best = min(candidates, key=lambda module: (module.unloaded, -module.loaded), default=None)
    return best.path if best else "[unknown]"


@pytest.mark.parametrize("has_loads, has_unloads", [(False, True), (True, False), (True, True)])
def test_overlapping_modules(has_loads, has_unloads, tmp_path):
    chance = random.Random(1)
    times = chance.sample(range(10, 10000, 10), 80)
    modules = []
    for number in range(40):
        loaded, unloaded = sorted(times[2 * number:2 * number + 2])
        place = (BASE + chance.randrange(200), chance.randrange(1, 60))
        life = dict(loaded=loaded * has_loads, unloaded=unloaded if has_unloads else NEVER)
        modules.append(SepModule(1, f"/lib{number}", *place, **life))
    samples = [
        SepSample(1, BASE + chance.randrange(260), chance.choice(times) + chance.choice([-2, 0, 2]))
        for _ in range(5000)
    ]
    paths = [module_by_the_rule(modules, sample) for sample in samples]
    report = report_on(SepTrace(modules, samples), tmp_path)
    assert samples_by(report, "modules", "path") == {path: paths.count(path) for path in set(paths)}


def test_32_bit_code_and_unknown_pids(tmp_path):
    trace = windows_trace()
    trace.samples = [
        SepSample(40, 0x246 << 32 | BASE, flags=SYSTEM_PID),
        SepSample(2**32 - 1, KERNEL),
    ]
    modules = samples_by(report_on(trace, tmp_path), "modules", "path")
    assert modules == {r"C:\app.exe": 1, r"C:\ntoskrnl.exe": 1}


@pytest.mark.parametrize(
    "kind, events",
    [
        (6, [SepEvent("A", 100, 2), SepEvent("B", 200, 0), SepEvent("C", 300, 1)]),
        (7, [SepEvent("A", 100, 0), SepEvent("B", 200, 1), SepEvent("A", 300, 0)]),
    ],
    ids=["ids out of order", "hybrid"],
)
def test_samples_find_their_events(kind, events, tmp_path):
    trace = windows_trace(kind)
    trace.events = events
    trace.samples = [SepSample(40, BASE, event=event) for event in (0, 1, 1, 2, 2, 2)]
    rows = report_on(trace, tmp_path)["events"]
    expected = [(event.name, event.period, index + 1) for index, event in enumerate(events)]
    assert [(row["name"], row["period"], row["samples"]) for row in rows] == expected


def test_the_profile_is_that_of_the_same_samples_in_perf_data(binary, recording, tmp_path):
    data = PerfData.read(recording)
    for sample in data.samples:
        sample.branches = ()
    text = data.mapping_of(binary)
    module = SepModule(5, text.path, text.start, text.length, PROGRAM, file_offset=text.file_offset)
    # Half of the samples come from each kind of core.
    samples = [SepSample(5, each.ip, event=index % 2) for index, each in enumerate(data.samples)]
    trace = SepTrace([module], samples, [SepEvent("INST_RETIRED.ANY", 1, 0)] * 2)
    expected = convert_to_text(binary, data.write(tmp_path / "perf.data"), tmp_path)
    assert convert_to_text(binary, trace.write(tmp_path / "app.tb7"), tmp_path) == expected


def test_unknown_fields_are_named_in_one_warning(tmp_path):
    trace = windows_trace()
    trace.events *= 2
    extras = SepField(0x30, 36, 8, "APERF"), SepField(0x38, 36, 8, "TOS"), SepField(0x40, 9, 64)
    trace.fields = COMMON_FIELDS + extras
    report, (warning,) = inspect(trace.write(tmp_path / "app.tb7"))
    assert (report["samples"], report["branch_entries"]) == (len(trace.samples), 0)
    assert warning.count("TOS") == 1 and "kind 9, 64 bytes at 0x40" in warning
    assert "APERF" not in warning


@pytest.mark.parametrize("kind, version", [(5, 20), (6, 28), (7, 31), (8, 30)])
def test_other_versions_are_refused_by_name(kind, version, tmp_path):
    trace = SepTrace([], [], kind=kind, version=version)
    assert f".tb{kind} trace of version {version}" in complaint(trace.write(tmp_path / "trace"))


def test_result_folders(tmp_path):
    first = windows_trace().write(tmp_path / "r000/data.0/sep1.tb7")
    assert inspect(tmp_path / "r000") == inspect(first.parent) == inspect(first)
    second = windows_trace(6).write(tmp_path / "r000/data.1/sep2.TB6")
    assert f"{first}, {second}" in complaint(tmp_path / "r000")
    (tmp_path / "old.tb5").write_bytes(b"old")
    assert "is a .tb5 trace" in complaint(tmp_path)
    assert "is a .tb5 trace" in complaint(tmp_path / "old.tb5")


def test_a_pipe_and_a_compressed_file_are_read(tmp_path):
    contents = windows_trace().encode()
    piped = contents.decode(errors="surrogateescape")
    expected = family(report_on(windows_trace(), tmp_path))
    assert family(inspect("-", input=piped)[0]) == expected
    (tmp_path / "app.tb7.gz").write_bytes(gzip.compress(contents))
    assert family(inspect(tmp_path / "app.tb7.gz")[0]) == expected


@pytest.mark.parametrize("kind", [6, 7])
def test_truncation(kind, tmp_path):
    trace = windows_trace(kind)
    contents = trace.encode()
    start = contents.index(trace.encode_sample(trace.samples[0]))
    path = tmp_path / "cut"
    for size in range(8, len(contents), 7):
        path.write_bytes(contents[:size])
        assert "truncated" in complaint(path, "--strict")
        if size >= start:
            report, (warning,) = inspect(path)
            assert report["samples"] == (size - start) // trace.sample_size
            assert "truncated" in warning


def test_events_without_names_stay_apart(tmp_path):
    trace = windows_trace()
    trace.events = [SepEvent("", 1, 0), SepEvent("", 1, 1)]
    trace.samples[0].event = 1
    report, (warning,) = inspect(trace.write(tmp_path / "app.tb7"))
    assert samples_by(report, "events", "name") == {"[event-0]": 6, "[event-1]": 1}
    assert "list of events" in warning


@pytest.mark.parametrize("kind", [6, 7])
def test_random_damage_gives_a_report_or_an_error(kind, tmp_path):
    chance = random.Random(1)
    statuses = set()
    for _ in range(150):
        contents = bytearray(windows_trace(kind).encode())
        for _ in range(20):
            contents[chance.randrange(len(contents))] = chance.choice([0, 1, 0x7F, 0xFF])
        (tmp_path / "damaged").write_bytes(contents)
        command = [HWPGO, "inspect", tmp_path / "damaged"]
        result = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
        assert bool(result.stdout) == (result.returncode == 0)
        statuses.add(result.returncode)
    assert statuses == {0, 1}
