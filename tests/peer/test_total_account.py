"""A conversion of several binaries counts each sample once in its total, as perf would."""

import re

import pytest

from support.builds import BUILDS
from support.programs import build, record
from support.tools import hwpgo, perf_script


def total(*arguments):
    messages = hwpgo("convert", *arguments).stderr
    ((kept, read, dropped, rest),) = re.findall(
        r"total: +2 binaries kept (\d+) of (\d+) .* dropped (\d+)\n((?: .*\n)*)", messages
    )
    reasons = [int(line.split()[0]) for line in rest.splitlines()]
    assert int(read) - int(kept) == int(dropped) == sum(reasons)
    return int(kept), int(read)


@pytest.mark.parametrize("field, flags", [("brstack", []), ("ip", ["--addresses-only"])])
@pytest.mark.parametrize("output", ["-o", "--output-dir"])
def test_the_total_is_that_of_perf(field, flags, output, tmp_path):
    program = build(BUILDS["c-shared"])
    recording = record(program)
    paths = [program.executable, program.binary]
    lines = perf_script(recording, "-F", f"{field},dso")
    touching = [line for line in lines if any(f"({path})" in line for path in paths)]
    both = [word for path in paths for word in ("--binary", path)]
    assert total(*both, *flags, output, tmp_path / "out", recording) == (len(touching), len(lines))


def test_one_binary_has_no_total(binary, recording, tmp_path):
    messages = hwpgo("convert", "--binary", binary, "-o", tmp_path / "out", recording).stderr
    assert "samples:" in messages and "total:" not in messages
