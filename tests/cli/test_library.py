"""The public library, through its example program, against `hwpgo convert`."""

import os
import re

import pytest
from support.programs import Build, build
from support.tools import HWPGO, convert, hwpgo, run

EXAMPLE = HWPGO.parent / "convert-example"


def test_gives_the_bytes_and_the_account_of_convert(binary, recording, tmp_path):
    script = tmp_path / "script"
    hwpgo("script", "-o", script, recording)
    expected = tmp_path / "expected"
    summary = hwpgo("convert", "--binary", binary, "-o", expected, recording, script).stderr

    account = run(EXAMPLE, binary, tmp_path / "actual", recording, script).stdout

    assert (tmp_path / "actual").read_bytes() == expected.read_bytes()
    read, kept, *dropped = (int(line.split()[0]) for line in account.splitlines())
    assert f"{read} read, {kept} kept" in summary
    assert dropped and kept + sum(dropped) == read
    assert re.search(r"(?m)^\d+ other_module$", account)


def test_passes_on_warnings(binary, recording, tmp_path):
    cut = tmp_path / "cut.data"
    cut.write_bytes(recording.read_bytes()[: recording.stat().st_size * 3 // 4])
    result = run(EXAMPLE, binary, tmp_path / "actual", cut)
    assert re.search(r"warning \[truncated\]: .*cut.data", result.stderr)
    expected = convert(binary, cut, tmp_path / "expected")
    assert (tmp_path / "actual").read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("fault", ["binary-absent", "wrong-kind"])
def test_a_failure_leaves_the_earlier_file(fault, binary, recording, tmp_path):
    output = tmp_path / "app.prof"
    output.write_text("earlier")
    if fault == "binary-absent":
        binary = build(Build("shapes", "clang++-22")).binary
    recordings = [recording, binary] if fault == "wrong-kind" else [recording]

    result = run(EXAMPLE, binary, output, *recordings, status=1)

    assert f"error [{fault}]" in result.stderr
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "earlier"


def test_never_overwrites_an_input(binary, recording, tmp_path):
    copy = tmp_path / "perf.data"
    copy.write_bytes(recording.read_bytes())
    assert "is an input" in run(EXAMPLE, binary, copy, copy, status=1).stderr
    assert copy.read_bytes() == recording.read_bytes()


def test_writes_through_a_link_and_keeps_the_mode(binary, recording, tmp_path):
    target = tmp_path / "target"
    target.touch(0o600)
    (tmp_path / "link").symlink_to("target")
    run(EXAMPLE, binary, tmp_path / "link", recording)
    assert target.read_bytes() == convert(binary, recording, tmp_path / "expected").read_bytes()
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_pipe_without_a_reader_does_not_end_the_host(binary, recording):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(EXAMPLE, binary, f"/dev/fd/{writer}", recording, status=1, pass_fds=[writer])
    os.close(writer)
    assert "error [io]" in result.stderr and "Broken pipe" in result.stderr
