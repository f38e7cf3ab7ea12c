"""Threads, floods of generated code, and the feedback that long work gives."""

import os
import pty
import random
import re
import struct
import subprocess
from dataclasses import replace

import pytest

from support.history import History, write_records
from support.inspection import inspect, samples_by
from support.perf_data import PerfData
from support.perf_event import USUAL_FIELDS, Event, Field
from support.perf_kinds import zstd
from support.perf_records import FINISHED_ROUND, Branch, Other, Sample
from support.profgen import profile_of_one_process
from support.tools import HWPGO, convert_to_text, hwpgo, refusal

pytestmark = pytest.mark.parity

HERE, THERE, HEAP = 0x555500000000, 0x566600000000, 0x200000000000
# Enough for several slices, and past the size below which no threads start.
COPIES = 700


def long_history(binary, recording, folder):
    history = History(binary, recording)
    history.launch(1, HERE)
    history.fork(1, 2)
    history.run_binary(1, HERE)
    history.run_binary(2, HERE)
    history.launch_other(2, HERE)
    history.run_other(2, HERE)
    history.launch(3, THERE)
    history.run_binary(3, THERE)
    history.run_other(4, HERE)

    data = PerfData()
    samples = data.encode(each for each in history.records if isinstance(each, Sample))
    changes = data.encode(each for each in history.records if not isinstance(each, Sample))
    data.write_encoded(folder / "long.data", [samples] * COPIES + [changes])
    return folder / "long.data", history.expected_stacks * COPIES


def test_any_number_of_threads_gives_one_result(binary, recording, tmp_path):
    long_recording, stacks = long_history(binary, recording, tmp_path)
    assert long_recording.stat().st_size > 12 << 20
    expected = profile_of_one_process(binary, stacks, tmp_path)
    convert = ("convert", "--binary", binary, "--format=text", "-o", "-", long_recording)
    for flags in ([], ["--pid=1"], ["--sample-period=1000"]):
        alone = hwpgo(*convert, "-j1", *flags)
        assert flags or alone.stdout == expected
        for jobs in (2, 5):
            shared = hwpgo(*convert, "-j", jobs, *flags)
            assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)


def test_threads_do_not_change_a_counts_file(binary, recording, tmp_path):
    long_recording, _ = long_history(binary, recording, tmp_path)
    for jobs in ("1", "4"):
        hwpgo("count", "-j", jobs, "-o", tmp_path / jobs, long_recording)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()


@pytest.fixture
def long_script(binary, recording, tmp_path):
    long_recording, stacks = long_history(binary, recording, tmp_path)
    script = tmp_path / "long.script"
    hwpgo("script", "-o", script, long_recording)
    assert script.stat().st_size > 12 << 20
    return script, stacks


def outcome_at_any_number_of_threads(*words, status=0):
    alone, *shared = (hwpgo(*words, "-j", jobs, status=status) for jobs in (1, 2, 5))
    for each in shared:
        assert (each.stdout, each.stderr) == (alone.stdout, alone.stderr)
    return alone


def changing_history(binary, recording):
    """A process that runs one file and then another in the same place, with no times."""
    history = History(binary, recording)
    history.launch(1, HERE)
    history.run_binary(1, HERE)
    history.launch_other(1, HERE)
    history.run_other(1, HERE)
    data = PerfData([Event(sample_type=USUAL_FIELDS & ~Field.TIME)])
    chunks = [
        data.encode([record]) * (40 if isinstance(record, Sample) else 1)
        for record in (*history.records, FINISHED_ROUND)
    ]
    repeats = (30 << 20) // sum(map(len, chunks))
    return data, chunks * repeats, history.expected_stacks * 40 * repeats


@pytest.mark.parametrize("intruder", ["none", "many changes", "perf's own"])
def test_threads_keep_the_changes_between_samples(intruder, binary, recording, tmp_path):
    data, chunks, stacks = changing_history(binary, recording)
    records = {
        "none": [],
        "many changes": [FINISHED_ROUND] * 5000,
        "perf's own": [Other(70, bytes(8))],
    }[intruder]
    chunks.insert(len(chunks) // 2, data.encode(records))
    data.write_encoded(tmp_path / "changing.data", chunks)
    convert = ("convert", "--binary", binary, "--format=text", "-o", "-")
    profile = outcome_at_any_number_of_threads(*convert, tmp_path / "changing.data").stdout
    assert profile == profile_of_one_process(binary, stacks, tmp_path)


def test_threads_are_not_misled_by_samples_that_look_like_records(tmp_path):
    """Each address is a whole record, so every thread guesses a wrong start."""
    lookalike = int.from_bytes(struct.pack("<IHH", FINISHED_ROUND.type, 0, 8), "little")
    branches = (Branch(lookalike, lookalike, lookalike),) * 100
    data = PerfData()
    sample = data.encode([Sample(pid=1, tid=1, ip=HERE, branches=branches)])
    path = tmp_path / "odd.data"
    data.write_encoded(path, [sample] * 10000)
    result = outcome_at_any_number_of_threads("count", "-o", tmp_path / "out", path)
    assert " 10000 samples" in result.stderr


@pytest.mark.parametrize("damage", [bytes(8), struct.pack("<IHH", 1, 0, 8)])
def test_threads_report_the_place_of_a_damaged_record(damage, binary, recording, tmp_path):
    data, chunks, _ = changing_history(binary, recording)
    middle = len(chunks) // 2
    chunks.insert(middle, damage)
    path = tmp_path / "damaged.data"
    data.write_encoded(path, chunks)
    offset = path.read_bytes().index(chunks[0]) + sum(map(len, chunks[:middle]))
    result = outcome_at_any_number_of_threads("count", "-o", tmp_path / "out", path, status=1)
    assert f"damaged record at offset {offset:#x}" in result.stderr


def test_threads_share_text(binary, long_script, tmp_path):
    script, stacks = long_script
    convert = ("convert", "--binary", binary, "--format=text", "-o", "-", script)
    expected = profile_of_one_process(binary, stacks, tmp_path)
    assert outcome_at_any_number_of_threads(*convert).stdout == expected


@pytest.mark.parametrize("share", [0.3, 0.55, 0.8, 0.999])
def test_threads_find_a_lone_record_in_text(share, binary, long_script, tmp_path):
    """Without times, the line of a record decides which samples it applies to."""
    lines = long_script[0].read_text().splitlines(keepends=True)
    mapping = next(line for line in lines if "MMAP" in line and str(binary) in line)
    mapping = mapping[mapping.index("PERF_RECORD"):]
    stack = next(line[line.index(" 5555"):] for line in lines if " 5555" in line)
    copies = (20 << 20) // len(stack)
    before = int(copies * share)
    remapped = mapping.replace(str(binary), "/another")
    (tmp_path / "script").write_text(
        mapping + stack * before + remapped + stack * (copies - before)
    )
    outcome_at_any_number_of_threads("count", "--format=text", "-o", "-", tmp_path / "script")
    assert samples_by(inspect(tmp_path / "script")[0], "modules", "path") == {
        str(binary): before,
        "/another": copies - before,
    }


def test_threads_meet_new_processes_in_text(long_script, tmp_path):
    lines = long_script[0].read_text().splitlines(keepends=True)
    for number in range(100, len(lines) - 100, 50):
        lines[number] = re.sub(r"\d+/\d+", f"{number}/{number}", lines[number], count=1)
    (tmp_path / "script").write_text("".join(lines))
    count = ("count", "--format=text", "-o", "-", tmp_path / "script")
    everything = outcome_at_any_number_of_threads(*count).stdout
    assert outcome_at_any_number_of_threads(*count, "--pid=1,150").stdout != everything


@pytest.mark.parametrize("pack", [bytes, zstd])
def test_threads_report_the_first_fault_in_text(pack, long_script, tmp_path):
    lines = long_script[0].read_text().splitlines(keepends=True)
    first = len(lines) // 2
    lines[first] = lines[first].rstrip() + " 0x12/damaged\n"
    for later in (first + 1, first + 300, first + 900):
        lines[later] = "0x12/0x34 is no sample\n"
    (tmp_path / "script").write_bytes(pack("".join(lines).encode()))
    result = outcome_at_any_number_of_threads("count", "-o", "-", tmp_path / "script", status=1)
    assert f"line {first + 1}: expected a branch" in result.stderr


@pytest.mark.parametrize("gap", [0, 2 << 20])
def test_threads_notice_a_cut_in_the_last_stack(gap, long_script, tmp_path):
    text = long_script[0].read_text()
    earlier, _, last = text[:text.rindex(" 0x", 0, text.rindex("/P/"))].rpartition("\n")
    (tmp_path / "script").write_text(earlier + "\n" + "#\n" * (gap // 2) + last)
    count = ("count", "--format=text", "-o", "-", tmp_path / "script")
    assert "is cut short" in outcome_at_any_number_of_threads(*count).stderr


def test_threads_ask_every_sample_for_a_time(long_script, tmp_path):
    timed = long_script[0].read_text()
    untimed = re.sub(r" \d+\.\d+:", "", timed)
    count = ("count", "--time=0,1000", "--format=text", "-o", "-")
    outcome_at_any_number_of_threads(*count, long_script[0])
    for text in (timed[:timed.index("\n", 10_000) + 1] + untimed, untimed):
        (tmp_path / "script").write_text(text)
        refused = outcome_at_any_number_of_threads(*count, tmp_path / "script", status=1)
        assert "no time to filter by" in refused.stderr


@pytest.mark.parametrize("path", ["//anon", "/tmp/jitted-1-{}.so"])
def test_a_flood_of_generated_code(path, binary, recording, tmp_path):
    history = History(binary, recording)
    history.launch(1, HERE)
    chance = random.Random(0)
    for number in range(3000):
        # On both sides of the binary, which must not be bridged over.
        start = chance.choice([HEAP, THERE]) + chance.randrange(1 << 24)
        history.map_range(1, start, chance.randrange(1, 4096), path.format(number))
        history.add(Sample(pid=1, tid=1, ip=start))
        if number % 500 == 499:
            history.fork(1, number)
            history.run_binary(number, HERE)
    flooded = write_records(history.records, tmp_path / "jit.data")
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    assert convert_to_text(binary, flooded, tmp_path) == expected
    assert samples_by(inspect(flooded)[0], "modules", "path")["//anon"] == 3000


@pytest.mark.parametrize("path", ["/cache/method-{}.so", "/dev/shm/code-cache"])
def test_a_flood_of_files_that_we_do_not_know(path, binary, recording, tmp_path):
    history = History(binary, recording)
    history.launch(1, HERE)
    for number in range(25_000):
        history.map_range(1, HEAP + number * 100, 4096, path.format(number))
    history.add(Sample(pid=1, tid=1, ip=HEAP + 25_000 * 100))
    history.run_binary(1, HERE)
    flooded = write_records(history.records, tmp_path / "jit.data")
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    assert convert_to_text(binary, flooded, tmp_path) == expected
    assert samples_by(inspect(flooded)[0], "modules", "path")["//anon"] == 1


def test_costly_input_is_named(binary, recording, tmp_path):
    data = PerfData.read(recording)
    region = replace(data.mapping_of(binary), start=HEAP, path="//anon")
    flooded = tmp_path / "jit.data"
    data.write_encoded(flooded, [data.encode(data.records), data.encode([region]) * 200_000])
    result = hwpgo("convert", "--binary", binary, "-o", tmp_path / "out", flooded)
    assert f"0.2 million code regions in pid {region.pid}" in result.stderr


def test_verbose_logs_each_phase(binary, recording, tmp_path):
    log = hwpgo("convert", "-v", "--binary", binary, "-o", tmp_path / "out", recording).stderr
    phases = re.findall(r"(?m)^hwpgo: (\w+ \w+).*: [\d.]+ s, peak memory [\d.]+ MiB", log)
    assert {"following processes", "reading samples", "writing the"} <= set(phases)
    assert f"{len(PerfData.read(recording).samples)} samples" in log


def test_max_memory(binary, recording, tmp_path):
    message = refusal(binary, recording, tmp_path, "--max-memory", "100K")
    assert "--max-memory (0.1 MiB) while" in message and "raise the limit" in message
    assert convert_to_text(binary, recording, tmp_path, "--max-memory=4GiB")
    assert "512M" in hwpgo("inspect", "--max-memory=lots", recording, status=2).stderr


def test_slow_work_shows_its_progress_on_a_terminal(binary, recording, tmp_path):
    screen, terminal = pty.openpty()
    command = [HWPGO, "convert", "--binary", binary, "-o", tmp_path / "out", "-"]
    environment = dict(os.environ, TERM="xterm")
    contents = recording.read_bytes()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        run.stdin.write(contents[:-1000])
        run.stdin.flush()
        shown = b""
        while b"\rreading samples" not in shown:
            shown += os.read(screen, 4096)
        run.stdin.write(contents[-1000:])
        run.stdin.close()
        while b"functions:" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert run.returncode == 0
    assert re.search(rb"\r\x1b\[Kevent:", shown), "the status is wiped before the summary"
