"""Options, the summary, and how the output is written."""

import json
import os
import re
import shutil

import pytest

from support.perf_data import PerfData
from support.profgen import profgen_text
from support.programs import Build, build, record
from support.tools import HWPGO, convert, convert_to_text, hwpgo, perf_script, read_exactly, run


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
        ("convert --binary b in -o", "--output needs a value"),
        ("convert -o x in --binary", "--binary needs a value"),
        ("convert -o x in --binary=", "--binary needs a value"),
        ("convert --binary b -o x in -j0", "--jobs takes a number"),
        ("convert --binary b -o x in --max-search-depth -2", '"-2"'),
        ("convert --help-as=pdf", "pdf"),
    ],
)
@pytest.mark.quick
def test_misuse(arguments, complaint):
    assert complaint in hwpgo(*arguments.split(), status=2).stderr


@pytest.mark.quick
@pytest.mark.parametrize(
    "word",
    "--binar -binar --binar=b --compres --verb --hel -b --b -outptu -ofile -output-file=x -jobz "
    "-vj4 -vv --j4 --nocompress ---all --=x -: -:o -é".split(),
)
def test_no_abbreviation_or_mistake_passes_for_an_option(word):
    for words in ([word, "in"], ["in", word]):
        messages = hwpgo("convert", "--binary=b", *words, status=2).stderr
        assert f"unknown option {word}\n" in messages


@pytest.mark.quick
@pytest.mark.parametrize(
    "spelling",
    [
        "-o out -j4 -- -in",
        "./-in -o=out -j 4",
        "--o out ./-in --j=4",
        "-output out -jobs=4 -i -in",
        "--output=out --compress --compress=0 -v=false --input=-in",
        "--output out -o out -use-md5=FALSE --max-search-depth -1 ./-in",
    ],
)
def test_every_spelling_means_the_same(spelling, binary, recording, tmp_path):
    (tmp_path / "-in").symlink_to(recording)
    # This would end the options at the first operand, if getopt were left to itself.
    environment = dict(os.environ, POSIXLY_CORRECT="1")
    hwpgo("convert", "--binary", binary, *spelling.split(), cwd=tmp_path, env=environment)
    expected = convert(binary, recording, tmp_path / "expected")
    assert (tmp_path / "out").read_bytes() == expected.read_bytes()


@pytest.mark.quick
@pytest.mark.parametrize("mistake", ["-o", "--bin", "--binary", "-outptu", "--compress=maybe"])
def test_a_mistake_does_not_swallow_the_request_for_json(mistake):
    lines = hwpgo("convert", mistake, "--progress=json", status=2).stderr.splitlines()
    assert [event["code"] for event in map(json.loads, lines) if "code" in event] == ["usage"]


@pytest.mark.quick
def test_the_options_of_a_recorded_command_are_its_own(tmp_path):
    words = ["--help", "-o", "--", "--progress=json"]
    command = ("sh", "-c", 'echo "$*"', "sh", *words)
    assert hwpgo("record", "--method=software", *command, cwd=tmp_path).stdout.split() == words


@pytest.mark.quick
@pytest.mark.parametrize("word", ["--nouse_lbr=1", "--nouse", "--noout", "--no"])
def test_only_a_whole_flag_can_be_negated(word, tmp_path):
    link = tmp_path / "create_llvm_prof"
    link.symlink_to(HWPGO)
    assert f"unknown option {word}\n" in run(link, word, status=2).stderr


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
