"""A damaged recording gives a result or a clear error: no signal, hang or huge allocation."""

import functools
import gzip
import os
import random
import subprocess

import pytest

from support import perf_kinds, specimens
from support.damage import (
    CAPPED,
    ROUNDS,
    flip_bits,
    misplace_a_block,
    pick_offset,
    truncate,
    write_extreme_number,
)
from support.perf_records import FINISHED_ROUND
from support.tools import HWPGO, TIMEOUT_SECONDS


@functools.cache
def all_specimens():
    perf = specimens.perf_files()
    sep = specimens.sep_traces()
    wrapped = {
        "perf.data.zst": perf_kinds.zstd(perf["all fields"], "--no-check"),
        "tb7.gz": gzip.compress(sep["tb7"], mtime=0),
    }
    return perf | specimens.scripts() | sep | wrapped


def insert_digits(contents, chance):
    offset = pick_offset(contents, chance)
    contents[offset:offset] = chance.choice([b"9" * 19, b"f" * 12, b"\n" + b"9" * 30 + b"\n"])


HARMS = [flip_bits, write_extreme_number, insert_digits, misplace_a_block, truncate]


def verbs(binary):
    return [
        ("convert", "--binary", binary, "-o", "-"),
        ("count", "-o", "-"),
        ("inspect",),
        ("script",),
        ("report", "--binary", binary),
        ("check", "--binary", binary),
    ]


def assert_result_or_error(verb, path, through_pipe, case):
    command = [*CAPPED, HWPGO, *verb, "-" if through_pipe else path]
    contents = path.read_bytes() if through_pipe else b""
    result = subprocess.run(command, input=contents, capture_output=True, timeout=TIMEOUT_SECONDS)
    messages = result.stderr.decode()
    case = f"{case}, {verb[0]}: {messages}"
    assert result.returncode in (0, 1) and "out of memory" not in messages, case
    if "hwpgo: error: " in messages:
        assert result.returncode == 1, case
        files = ("standard input" if through_pipe else path, *verb[2:3])
        assert any(f"{file}: " in messages for file in files) or "several events" in messages, case
        # Only text is written as it is read.
        assert verb[0] == "script" or not result.stdout, case
    else:
        # check also fails to say that the samples are too few.
        assert result.returncode == 0 or verb[0] == "check", case
        assert result.stdout or "no sample" in messages, case
    return result.returncode


@pytest.mark.unsanitized
def test_every_kind_under_every_harm(binary, tmp_path):
    path = tmp_path / "damaged"
    statuses = set()
    for kind, whole in all_specimens().items():
        for number in range(ROUNDS):
            case = f"{kind} {number}"
            chance = random.Random(case)
            contents = bytearray(whole)
            HARMS[number % len(HARMS)](contents, chance)
            path.write_bytes(contents)
            verb = verbs(binary)[number % len(verbs(binary))]
            statuses.add(assert_result_or_error(verb, path, chance.random() < 0.3, case))
    assert statuses == {0, 1}


def long_recording(kind):
    """Far more than is read before the first text is written."""
    if kind == "script":
        text = specimens.printed_by_perf("--show-mmap-events -G -F pid,ip,brstack")
        return (text + b"PERF_RECORD_FINISHED_ROUND\n") * 1000
    data = specimens.plain_perf_data()
    header = specimens.encoded(data, pipe=True)
    contents = header + data.encode([*data.samples, FINISHED_ROUND]) * 1000
    return gzip.compress(contents, compresslevel=0) if kind == "gzip" else contents


@pytest.mark.parametrize("kind", ["perf.data", "gzip", "script"])
def test_a_file_that_shrinks_while_it_is_read(kind, tmp_path):
    path = tmp_path / "shrinking"
    path.write_bytes(long_recording(kind))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([HWPGO, "script", path], text=True, **pipes) as process:
        # It cannot get far while nobody takes its output.
        assert process.stdout.readline()
        os.truncate(path, 100)
        messages = process.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert process.returncode == 1 and f"{path}: the file shrank" in messages
