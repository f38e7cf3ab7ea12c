"""Names, headers and build ids in script text must not cost a sample."""

import re
import shutil

import pytest

from support.history import History
from support.inspection import inspect, samples_by
from support.perf_data import FEATURE_EVENT_DESC, PerfData
from support.perf_event import USUAL_FIELDS, BranchType, Event, Field
from support.perf_records import Comm, Sample
from support.profgen import (
    ELSEWHERE,
    SCRIPT_BASE,
    profgen_text,
    profile_of_one_process,
    stacks_rebased_by_perf,
)
from support.programs import Build, build, record
from support.tools import convert_to_text, hwpgo, run

RECORDS = ["--show-mmap-events", "--show-task-events"]
NAMES = [
    "#", "#1", "#worker", "# worker 2", ";", ";x", "//", "//a b", "# ========", "# event : name",
    "PERF_RECORD_", "PERF_RECORD_MMA", "a PERF_RECORD_X", "0x1/0x2", "0xa/0xb/P/-/-/0", "a 0x1(",
    "a/0x1", "a/-/-/b", "fourteen.cc:12", "dd", "12345", "7/8", "a: b", "[001]", "K",
]
# Only the ids after them show that these are names.
NAMES_LIKE_COLUMNS = ["pool:", "1.000000:", "a 12345", "2000-01-01 x", ""]


def script_of(recording, folder, *flags):
    path = folder / "saved.script"
    path.write_text(run("perf", "script", "-i", recording, *RECORDS, *flags).stdout)
    return path


@pytest.mark.parametrize("chains", [False, True], ids=["padded", "before chains"])
@pytest.mark.parametrize(
    "columns",
    [
        "+brstack",
        "+brstack --Latency",
        "comm,pid,tid,time,event,ip,dso,brstack",
        "comm,tid,ip,dso,brstack",
        "comm,pid,tid,brstack",
        "comm,ip,brstack",
        "comm,period,event,ip,brstack",
    ],
)
def test_a_process_may_have_any_name(columns, chains, binary, recording, tmp_path):
    has_ids = "tid" in columns or "+" in columns
    names = NAMES + NAMES_LIKE_COLUMNS if has_ids else NAMES
    if chains and not has_ids:
        # Such a line before a record is also how a comment or an address is written.
        names = [name for name in names if not re.match(r"([#;/]+\d*|\d+|7/8)( |$)", name)]
    history = History(binary, recording)
    for pid, name in enumerate(names, 100):
        history.add(Comm(pid=pid, tid=pid, name=name))
        history.map_binary(pid, pid << 32)
        history.run_binary(pid, pid << 32)
    for each in history.records:
        if chains and isinstance(each, Sample):
            each.call_chain = (2**64 - 512, each.ip)
    event = Event(sample_type=USUAL_FIELDS | (Field.CALLCHAIN if chains else 0))
    data = PerfData([event], history.records).write(tmp_path / "perf.data")
    script = script_of(data, tmp_path, "--header", "-F", *columns.split())

    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    assert convert_to_text(binary, script, tmp_path, "--ignore-stack-samples") == expected
    report, _ = inspect(script)
    assert report["samples"] == len(history.expected_stacks)
    (name,) = samples_by(report, "events", "name")
    if "event" in columns or "+" in columns:
        assert name == run("perf", "evlist", "-i", data).stdout.strip()
    if has_ids:
        assert samples_by(report, "processes", "name") == dict.fromkeys(names, 5)


def test_a_thread_may_be_announced_after_its_samples(binary, recording, tmp_path):
    """As after perf record --tail-synthesize. By default, perf script prints no pid."""
    history = History(binary, recording)
    history.launch(10, SCRIPT_BASE)
    history.start_thread(10, 11)
    history.run_binary(10, SCRIPT_BASE, tid=11)
    data = PerfData(records=history.records).write(tmp_path / "perf.data")
    script = script_of(data, tmp_path, "-F", "+brstack")
    lines = script.read_text().splitlines(keepends=True)
    script.write_text("".join(sorted(lines, key=lambda line: "PERF_RECORD" in line)))
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    assert convert_to_text(binary, script, tmp_path) == expected


def test_comments_stay_comments(binary, recording, tmp_path):
    for columns in ("comm,pid,tid,time,ip,brstack", "pid,tid,ip,brstack", "ip,brstack"):
        script = script_of(recording, tmp_path, "-F", columns)
        expected = convert_to_text(binary, script, tmp_path)
        lines = script.read_text().splitlines(keepends=True)
        marks = ["#", "# ", "  # ", ";", "// "]
        elsewhere = [re.sub(r"@ 0x\w+", "@ 0x77000", line) for line in lines[:100]]
        script.write_text(
            "".join(
                line + "".join(mark + other for mark in marks for other in elsewhere[index:][:1])
                for index, line in enumerate(lines)
            )
        )
        assert convert_to_text(binary, script, tmp_path) == expected, columns


def test_a_function_may_be_called_like_a_record(recording, tmp_path):
    script = script_of(recording, tmp_path, "-F", "pid,tid,ip,sym")
    assert " main\n" in script.read_text()
    script.write_text(script.read_text().replace(" main\n", " PERF_RECORD_main\n"))
    assert inspect(script)[0]["samples"] == len(PerfData.read(recording).samples)


@pytest.mark.parametrize("columns", ["pid,tid,ip,brstack", "pid,tid,event,ip,brstack"])
@pytest.mark.parametrize("order", [1, -1])
def test_each_header_of_joined_scripts_holds_for_its_samples(
    columns, order, binary, recording, tmp_path
):
    def printed(**changes):
        data = PerfData.read(recording)
        (event,), description = data.events, data.features[FEATURE_EVENT_DESC]
        vars(event).update(changes)
        data.features[FEATURE_EVENT_DESC] = (
            description[:8] + event.encode() + description[8:][event.size:]
        )
        path = data.write(tmp_path / "perf.data")
        return script_of(path, tmp_path, "--header", "-F", columns).read_text()

    only_calls = BranchType.USER | BranchType.ANY_CALL
    texts = [printed(period=3), printed(branch_sample_type=only_calls), printed(period=5)]
    (tmp_path / "joined").write_text("".join(texts[::order]))
    parts = [tmp_path / "first", tmp_path / "last"]
    for part, text in zip(parts, texts[::2]):
        part.write_text(text)
    flags = ["convert", "--binary", binary, "--format=text", "-o", "-", "--sample-period=auto"]
    joined = hwpgo(*flags, tmp_path / "joined")
    assert joined.stdout == hwpgo(*flags, *parts).stdout and "warning" not in joined.stderr
    assert len(samples_by(inspect(tmp_path / "joined")[0], "events", "name")) == 1


@pytest.mark.parametrize("has_chains", [False, True])
def test_addresses_with_build_ids(has_chains, tmp_path):
    """The library's addresses have its build id, and the program's have none."""
    program = build(Build("calls", flags="-O2 -fuse-ld=lld -Wl,--build-id", shared=True))
    recording = record(program)
    files = [program.executable, program.binary]

    def words_of(binary):
        headers = run("llvm-readelf-22", "--program-headers", "--notes", binary).stdout
        offset, link_addr = re.search(r"LOAD +(\w+) (\w+) .* R E", headers).groups()
        shift = int(link_addr, 16) - int(offset, 16) - SCRIPT_BASE
        prefix = re.search(r"Build ID: (\w+)", headers)[1] + ":" if binary == files[1] else ""
        return [
            [
                None if end == ELSEWHERE else f"{prefix}{end + shift:#x}"
                for branch in stack
                for end in branch[:2]
            ]
            for stack in stacks_rebased_by_perf(binary, recording)
        ]

    lines = []
    for own, library in zip(*map(words_of, files)):
        ends = [a or b or "c0ffee00:0x1800" for a, b in zip(own, library)]
        entries = " ".join(f"{a}/{b}/P/-/-/0" for a, b in zip(ends[::2], ends[1::2]))
        if entries:
            lines += ["1", f"\t{ends[1]}", f" {entries}"] if has_chains else [f" {entries}"]
    script = tmp_path / "qualified.script"
    script.write_text("\n".join(lines) + "\n")
    hwpgo("count", "-o", tmp_path / "counts", script)
    for binary in files:
        expected = profgen_text(binary, tmp_path, "--perfdata", recording)
        for source in (script, tmp_path / "counts"):
            assert convert_to_text(binary, source, tmp_path, "--ignore-stack-samples") == expected

    # The build id proves the library, and gives its samples to one copy alone.
    library = shutil.copy(program.binary, tmp_path / "copy.so")
    command = ("convert", "--ignore-stack-samples", "--format=text", "-o", "-", script)
    alone = hwpgo(*command, "--binary", library)
    assert "no mappings" not in alone.stderr
    assert hwpgo(*command, "--binary", library, "--binary", program.binary).stdout == alone.stdout
