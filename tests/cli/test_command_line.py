"""Options, the summary, and how the output is written."""

import re
import shutil

import pytest

from support.perf_data import PerfData
from support.profgen import profgen_text
from support.programs import Build, build, record
from support.tools import convert, convert_to_text, hwpgo, perf_script, read_exactly


def test_llvm_profgens_spellings(binary, recording, tmp_path):
    result = hwpgo(
        "convert", f"-binary={binary}", "-perfdata", recording, "--format=text", "--output=-"
    )
    assert result.stdout == profgen_text(binary, tmp_path, "--perfdata", recording)


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("", "Usage"),
        ("frobnicate", "unknown verb"),
        ("convert -o x in", "--binary"),
        ("convert --binary b in", "-o"),
        ("convert --binary b -o x", "recording"),
        ("convert --binary b -o x in --bin", "unknown option --bin"),
        ("convert --binary b -o x in --format yaml", "yaml"),
        ("convert --binary b -o x -o y in", "twice"),
        ("convert in -o --binary b", "needs a value"),
        ("convert --binary b -o x in --compress=maybe", "maybe"),
    ],
)
def test_misuse(arguments, complaint):
    assert complaint in hwpgo(*arguments.split(), status=2).stderr


def test_help_opens_with_examples():
    assert hwpgo("--help").stdout.startswith("Example")
    assert hwpgo("convert", "--help").stdout.startswith("Example")


def test_the_summary_accounts_for_every_sample(tmp_path):
    program = build(Build("family"))
    recording = record(program, "fork")
    result = hwpgo("convert", "--binary", program.binary, "--format=text", "-o", "-", recording)

    lines = perf_script(recording, "-F", "pid,ip,dso,brstack")
    in_binary = [line for line in lines if f"({program.binary})/" in line]
    dropped = len(lines) - len(in_binary)
    assert f"{len(lines)} read, {len(in_binary)} kept" in result.stderr
    assert f"{dropped} dropped" in result.stderr
    reasons = re.findall(r"^ +(\d+) +\S+%  (?!ranges| )", result.stderr, re.MULTILINE)
    assert sum(map(int, reasons)) == dropped
    assert f"processes: {len({line.split()[0] for line in in_binary})} " in result.stderr
    functions = re.findall(r"^\S", result.stdout, re.MULTILINE)
    assert f"functions: {len(functions)}," in result.stderr


def test_several_recordings_add_up(binary, recording, tmp_path):
    data = PerfData.read(recording)
    data.records += data.samples
    expected = profgen_text(binary, tmp_path, "--perfdata", data.write(tmp_path / "twice.data"))
    assert convert_to_text(binary, recording, tmp_path, recording) == expected


@pytest.mark.parametrize("output", ["/dev/full", "missing/app.prof", "."])
def test_an_unwritable_output(output, binary, recording, tmp_path):
    result = hwpgo("convert", "--binary", binary, "-o", output, recording, status=1, cwd=tmp_path)
    assert f"{output}: cannot write" in result.stderr


def test_an_input_is_never_overwritten(binary, recording, tmp_path):
    copy = shutil.copy(recording, tmp_path / "perf.data")
    assert "overwritten" in hwpgo("convert", "--binary", binary, "-o", copy, copy, status=1).stderr
    assert copy.read_bytes() == recording.read_bytes()


def test_a_linked_output_stays_a_link(binary, recording, tmp_path):
    link = tmp_path / "latest.prof"
    link.symlink_to("first.prof")
    convert(binary, recording, link, "--format=text")
    assert link.is_symlink()
    assert read_exactly(tmp_path / "first.prof") == convert_to_text(binary, recording, tmp_path)
