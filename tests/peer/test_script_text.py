"""However perf prints a recording and however that is saved, the profile is the same."""

import bz2
import gzip
import lzma
import subprocess

import pytest

from support.inspection import inspect, samples_by
from support.perf_kinds import zstd
from support.profgen import profgen_text, profile_of_one_process, stacks_rebased_by_perf
from support.programs import Build, build, record
from support.tools import HWPGO, TIMEOUT_SECONDS, convert_to_text, hwpgo, refusal, run

RECORDS = "--show-mmap-events --show-task-events"
USUAL = f"{RECORDS} -F comm,pid,tid,time,event,ip,brstack"

COLUMNS_WITH_IDS = [
    USUAL,
    f"{RECORDS} -F +brstack",
    f"{RECORDS} -F +pid,+misc,+brstack --ns --header --show-round-events --show-lost-events",
    f"{RECORDS} -F pid,brstack",
    f"{RECORDS} -F tid,period,ip,brstack",
    f"{RECORDS} -F comm,tid,ip,sym,symoff,dso,brstack",
    f"{RECORDS} -F pid,tid,misc,event,ip,dso,brstack",
]
COLUMNS_WITHOUT_IDS = [
    "--show-mmap-events -F ip,brstack",
    "--show-mmap-events -F brstack",
    "--show-mmap-events -F event,ip,brstack",
    "--show-mmap-events -F comm,period,ip,brstack",
    "--show-mmap-events -F time,ip,sym,srcline,brstack",
]


def script_of(recording, flags):
    return run("perf", "script", "-i", recording, *flags.split()).stdout.encode()


def saved(contents, folder):
    path = folder / "saved.script"
    path.write_bytes(contents)
    return path


def in_two_parts(compress, contents):
    middle = len(contents) // 2
    return compress(contents[:middle]) + compress(contents[middle:])


@pytest.mark.parametrize("flags", COLUMNS_WITH_IDS + COLUMNS_WITHOUT_IDS)
@pytest.mark.parametrize("tracer_flags", [[], ["--call-chains"]], ids=["plain", "chains"])
def test_columns(flags, tracer_flags, binary, recording, tmp_path):
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    printed = record(build(Build("calls")), flags=tracer_flags)
    script = saved(script_of(printed, flags), tmp_path)
    assert convert_to_text(binary, script, tmp_path, "--ignore-stack-samples") == expected
    if "dso" in flags or "+brstack" in flags:
        with_contexts = convert_to_text(binary, printed, tmp_path)
        assert convert_to_text(binary, script, tmp_path) == with_contexts


@pytest.mark.parametrize("arrangement", ["fork", "spawn", "threads"])
def test_process_tree(arrangement, tmp_path):
    program = build(Build("family"))
    recording = record(program, arrangement)
    stacks = stacks_rebased_by_perf(program.binary, recording)
    expected = profile_of_one_process(program.binary, stacks, tmp_path)
    without_tasks = [f"--show-mmap-events -F {ids},ip,brstack" for ids in ("tid", "pid,tid")]
    for flags in COLUMNS_WITH_IDS + (without_tasks if arrangement != "spawn" else []):
        script = saved(script_of(recording, flags), tmp_path)
        assert convert_to_text(program.binary, script, tmp_path) == expected, flags


@pytest.mark.parametrize("flags", ["", "-G", "-F tid,ip,dso"])
def test_call_chains_give_the_sampled_addresses(flags, tmp_path):
    """perf prints the entries of a chain, the sampled one too, as offsets into their files."""
    program = build(Build("calls"))
    recording = record(program, flags=["--call-chains"])
    plain = saved(script_of(recording, f"{RECORDS} -G -F pid,tid,ip"), tmp_path)
    expected = convert_to_text(program.binary, plain, tmp_path)
    script = saved(script_of(recording, f"{RECORDS} {flags}"), tmp_path)
    assert convert_to_text(program.binary, script, tmp_path) == expected


@pytest.fixture(name="two_clocks")
def record_two_clocks(tmp_path):
    path = tmp_path / "clocks.data"
    events = "cpu-clock:u,task-clock:u"
    run("perf", "record", "-e", events, "-F", 5000, "-o", path, "--", "seq", 3_000_000)
    return path


def test_gaps_are_not_taken_for_times(two_clocks, tmp_path):
    flags = f"{RECORDS} -F pid,tid,time,event,ip"
    hwpgo("inspect", saved(script_of(two_clocks, f"{flags} --reltime"), tmp_path))
    script = saved(script_of(two_clocks, f"{flags} --deltatime"), tmp_path)
    assert "without --deltatime" in hwpgo("inspect", script, status=1).stderr


def test_events_that_cannot_be_told_apart_are_not_counted(two_clocks, tmp_path):
    script = saved(script_of(two_clocks, f"{RECORDS} --header -F pid,tid,ip"), tmp_path)
    assert hwpgo("inspect", script).stderr.count("lists 2 events") == 1
    assert "add `event`" in hwpgo("count", "-o", tmp_path / "counts", script, status=1).stderr
    halves = script.read_text().replace("cpu-clock:u", "cpu_core/cycles/u")
    script.write_text(halves.replace("task-clock:u", "cpu_atom/cycles/u"))
    assert "warning" not in hwpgo("count", "-o", tmp_path / "counts", script).stderr


@pytest.mark.parametrize("copies", [1, 2])
def test_samples_without_a_name_take_the_only_event_of_the_header(copies, recording, tmp_path):
    text = script_of(recording, f"{RECORDS} --header -F pid,tid,ip,brstack")
    script = saved(text * copies, tmp_path)
    (name,) = run("perf", "evlist", "-i", recording).stdout.split()
    assert list(samples_by(inspect(script)[0], "events", "name")) == [name]


FORMS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "blank-lines": lambda text: text.replace(b"\n", b"\n\n"),
    "no-last-newline": lambda text: text.rstrip(),
    "bom": lambda text: text.decode().encode("utf-8-sig"),
    "powershell": lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-bom": lambda text: ("\ufeff" + text.decode()).encode("utf-16-be"),
    "gzip": lambda text: in_two_parts(gzip.compress, text),
    "zstd": lambda text: in_two_parts(zstd, text),
    "nested": lambda text: zstd(gzip.compress(text.decode().encode("utf-16"))),
}


def assert_file_and_pipe_give(expected, contents, binary, folder):
    command = [HWPGO, "convert", "--binary", binary, "--format=text", "--strict", "-o", "-"]
    assert run(*command, saved(contents, folder)).stdout == expected
    piped = subprocess.run(
        [*command, "-"], input=contents, capture_output=True, timeout=TIMEOUT_SECONDS, check=True
    )
    assert piped.stdout.decode() == expected


@pytest.mark.parametrize("form", FORMS)
def test_saved_form(form, binary, recording, tmp_path):
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    contents = FORMS[form](script_of(recording, USUAL))
    assert_file_and_pipe_give(expected, contents, binary, tmp_path)


@pytest.mark.parametrize("form", ["gzip", "zstd"])
def test_compressed_perf_data(form, binary, recording, tmp_path):
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert_file_and_pipe_give(expected, FORMS[form](recording.read_bytes()), binary, tmp_path)


def test_repeat_counts(binary, recording, tmp_path):
    lines = script_of(recording, "--show-mmap-events -F ip,brstack").splitlines(keepends=True)
    counted = [
        line if b"PERF_RECORD" in line else b"%d\n%s" % (number, line)
        for number, line in enumerate(lines, 1)
    ]
    script = saved(b"".join(counted), tmp_path)
    expected = profgen_text(binary, tmp_path, "--perfscript", script)
    assert convert_to_text(binary, script, tmp_path) == expected


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zstd], ids=["plain", "gzip", "zstd"])
def test_cut_short(wrap, binary, recording, tmp_path):
    lines = script_of(recording, "--show-mmap-events -F ip,brstack").splitlines(keepends=True)
    whole = b"".join(lines[:-1])
    expected = profgen_text(binary, tmp_path, "--perfscript", saved(whole, tmp_path))
    script = saved(wrap(whole) + wrap(lines[-1])[:30], tmp_path)
    result = hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", script)
    assert result.stdout == expected
    assert result.stderr.count("truncated") == 1
    assert "truncated" in refusal(binary, script, tmp_path, "--strict")


@pytest.mark.parametrize(
    "spoil, complaint",
    [
        (lzma.compress, "xz -d"),
        (bz2.compress, "bzip2 -d"),
        (lambda text: b"PK\3\4" + text, "unzip"),
        (lambda text: gzip.compress(text)[:-8] + bytes(8), "gzip data cannot be decoded"),
        (lambda text: zstd(text)[:-4] + bytes(4), "zstd data cannot be decoded"),
        (lambda text: zstd(zstd(zstd(zstd(zstd(text))))), "more than 4 layers"),
        (lambda text: text + b" " * (5 << 20), "longer than 4 MiB"),
        (lambda text: text.replace(b"\n", b"\r"), "end in CR alone"),
        (lambda text: b"Warning:\n" + text, "line 1: expected a sample"),
        (lambda text: b"Dear reader,\nthis is a letter: 12 lines.\n", "is not a recording"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_file(spoil, complaint, binary, recording, tmp_path):
    script = saved(spoil(script_of(recording, USUAL)), tmp_path)
    message = refusal(binary, script, tmp_path)
    assert f"{script}: " in message and complaint in message


@pytest.mark.parametrize("column", ["brstacksym", "brstackoff --symfs /dev/null"])
def test_branches_that_are_not_addresses(column, binary, recording, tmp_path):
    script = saved(script_of(recording, f"{RECORDS} -F pid,ip,{column}"), tmp_path)
    assert f"`-F brstack` in place of `{column.split()[0]}`" in refusal(binary, script, tmp_path)
