"""Bad input gets an error that names the file and the remedy, and nothing is written."""

import random
import subprocess

import pytest

from support.perf_data import FILE_HEADER, PLACE, PerfData
from support.perf_records import Sample
from support.programs import Build, build_and_record
from support.tools import HWPGO, TIMEOUT_SECONDS, refusal

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "contents, complaint",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a recording"),
        (b"\x7fELF\2\1\1" + bytes(99), "--binary"),
        (b"PERFILE2\x68", "truncated"),
        (b"PERFILE2" + bytes(200), "damaged header"),
        (b"2ELIFREP" + bytes(200), "big-endian"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_not_a_usable_recording(contents, complaint, binary, tmp_path):
    path = tmp_path / "input.data"
    if contents is not None:
        path.write_bytes(contents)
    message = refusal(binary, path, tmp_path)
    assert f"{path}: " in message and complaint in message


def test_a_folder_is_no_recording(binary, tmp_path):
    assert "folder" in refusal(binary, tmp_path, tmp_path)


def test_swapped_arguments(binary, recording, tmp_path):
    assert f"{recording}: " in refusal(recording, binary, tmp_path)


def test_a_binary_without_debug_info_gets_the_flags(tmp_path):
    message = refusal(*build_and_record(Build("calls", flags="-O2 -g0")), tmp_path)
    assert "-fdebug-info-for-profiling" in message


def test_a_recording_without_samples(binary, recording, tmp_path):
    data = PerfData.read(recording)
    data.records = [record for record in data.records if not isinstance(record, Sample)]
    assert "no samples" in refusal(binary, data.write(tmp_path / "idle.data"), tmp_path)


def test_samples_without_mappings(binary, recording, tmp_path):
    data = PerfData.read(recording)
    data.records = data.samples
    assert "no mapping" in refusal(binary, data.write(tmp_path / "bare.data"), tmp_path)


def test_a_damaged_record_is_named_by_its_offset(binary, recording, tmp_path):
    contents = bytearray(recording.read_bytes())
    offset, _ = PLACE.unpack(FILE_HEADER.unpack_from(contents)[4])
    contents[offset + 6:offset + 8] = bytes(2)
    damaged = tmp_path / "damaged.data"
    damaged.write_bytes(contents)
    assert f"offset {offset:#x}" in refusal(binary, damaged, tmp_path)


def test_random_damage_gives_a_result_or_an_error(binary, recording, tmp_path):
    data = PerfData.read(recording)
    data.records = data.records[:12]
    original = data.write(tmp_path / "small.data").read_bytes()
    chance = random.Random(1)
    statuses = set()
    for _ in range(100):
        contents = bytearray(original)
        for _ in range(8):
            reach = chance.choice([300, 1000, len(contents)])
            contents[chance.randrange(reach)] = chance.choice([0, 1, 0x7F, 0xFF])
        command = [HWPGO, "convert", "--binary", binary, "-o", "-", "-"]
        result = subprocess.run(
            command, input=contents, capture_output=True, timeout=TIMEOUT_SECONDS
        )
        assert bool(result.stdout) == (result.returncode == 0)
        statuses.add(result.returncode)
    assert statuses == {0, 1}
