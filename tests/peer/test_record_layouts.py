"""One recording gives one profile in every layout. perf confirms that each file is well made."""

from dataclasses import replace

import pytest

from support.perf_data import FEATURE_EVENT_DESC, PerfData
from support.perf_event import USUAL_FIELDS, BranchType, Field, ReadFormat
from support.perf_records import Other
from support.profgen import profgen_text
from support.programs import Build, build_and_record
from support.tools import convert_to_text, perf_script

ALL_FIELDS = ~Field.WEIGHT_STRUCT
REGISTERS = {"user_registers": 0b10110, "interrupt_registers": 0b1001}

LAYOUTS = {
    "few-fields": {"sample_type": USUAL_FIELDS & ~Field.PERIOD},
    "cpu-and-identifier": {"sample_type": USUAL_FIELDS | Field.CPU | Field.IDENTIFIER},
    "all-fields": {"sample_type": ALL_FIELDS, "read_format": ~ReadFormat.GROUP, **REGISTERS},
    "group": {"sample_type": USUAL_FIELDS | Field.ID | Field.READ, "read_format": ~ReadFormat(0)},
    "hardware-index": {"branch_sample_type": BranchType.ANY | BranchType.HW_INDEX},
    "attribute-of-80-bytes": {"size": 80},
    "attribute-of-112-bytes": {"size": 112},
}


@pytest.fixture
def original():
    return build_and_record(Build("calls"))


def read_in_layout(path, **changes):
    recording = PerfData.read(path)
    recording.events = [replace(recording.events[0], **changes)]
    # It holds a copy of the old attribute.
    del recording.features[FEATURE_EVENT_DESC]
    return recording


def assert_same_profile(original, changed, folder):
    binary, path = original
    expected = profgen_text(binary, folder, "--perfdata", path)
    assert convert_to_text(binary, changed, folder) == expected


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(original, name, tmp_path):
    _, path = original
    changed = read_in_layout(path, **LAYOUTS[name]).write(tmp_path / "perf.data")
    columns = ["-F", "pid,time,ip,brstack"]
    assert perf_script(changed, *columns) == perf_script(path, *columns)
    assert_same_profile(original, changed, tmp_path)


def test_file_from_a_future_perf(original, tmp_path):
    _, path = original
    recording = read_in_layout(path, size=256)
    recording.records[8:8] = [Other(60, bytes(range(40))), Other(200, bytes(range(16)))]
    recording.features[200] = b"unknown contents"
    assert_same_profile(original, recording.write(tmp_path / "perf.data"), tmp_path)
