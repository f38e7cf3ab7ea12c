"""hwpgo under the names of other converters."""

import re
import shutil

import pytest

from support.history import History, write_records
from support.profgen import PROFGEN, profdata_text, profgen_text, profile_of_one_process
from support.programs import Build, build_and_record
from support.tools import HWPGO, convert, convert_to_text, hwpgo, read_exactly, run


@pytest.fixture
def link(tmp_path):
    def make(name):
        (tmp_path / name).symlink_to(HWPGO)
        return tmp_path / name

    return make


def density_report(result):
    factor = re.search(r"([\d.]+)x more samples", result.stderr)
    return result.stdout, factor and factor[1]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--trim-cold-profile --profile-summary-cold-count=400 --show-density",
        "-trim-cold-profile -profile-summary-cutoff-cold 500000 -update-total-samples",
        "--trim-cold-profile --show-density --profile-density-threshold=100000",
        "--show-density --profile-density-cutoff-hot=600000 --profile-density-threshold=9999.5",
    ],
)
def test_one_command_line_gives_one_result(flags, link, tmp_path):
    binary, recording = build_and_record(Build("shapes", "clang++-22"))
    results = []
    for number, tool in enumerate((PROFGEN, link("llvm-profgen"))):
        output = tmp_path / f"{number}.txt"
        command = (tool, f"--binary={binary}", "--pd", recording, "-o", output, "--format=text")
        result = run(*command, *flags.split(), cwd=tmp_path)
        results.append((read_exactly(output), density_report(result)))
    assert results[0] == results[1]
    if "cold-count" in flags or "cutoff-cold" in flags:
        whole = convert_to_text(binary, recording, tmp_path)
        assert 0 < results[1][0].count("\n") < whole.count("\n")


def test_the_default_format_is_extbinary(binary, recording, link, tmp_path):
    run(link("llvm-profgen-22"), "-binary", binary, "-perfdata", recording, "-o", tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == convert(binary, recording, tmp_path / "b").read_bytes()


def test_pid_means_that_process_alone(binary, recording, link, tmp_path):
    history = History(binary, recording)
    history.launch(1, 0x555500000000)
    history.run_binary(1, 0x555500000000)
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    history.fork(1, 2)
    history.run_binary(2, 0x555500000000)
    family = write_records(history.records, tmp_path / "family.data")
    flags = (f"--binary={binary}", f"--perfdata={family}", "--format=text", "--output=-")
    assert run(link("llvm-profgen"), *flags, "--pid=1").stdout == expected


def test_trimming_everything_fails(binary, recording, tmp_path):
    flags = ("--trim-cold-profile", f"--profile-summary-cold-count={10**18}")
    result = hwpgo("convert", "--binary", binary, "-o", tmp_path / "a", *flags, recording, status=1)
    assert "--profile-summary-cold-count" in result.stderr
    assert not (tmp_path / "a").exists()


def test_create_llvm_prof_defaults(binary, recording, link, tmp_path):
    shutil.copy(binary, tmp_path / "a.out")
    shutil.copy(recording, tmp_path / "perf.data")
    run(link("create_llvm_prof"), "--out=app.prof", cwd=tmp_path)
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert read_exactly(tmp_path / "app.prof") == expected


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("--format=extbinary --prof_sym_list", "--populate-profile-symbol-list"),
        ("--format=binary --profiler=perf --ignore_build_id=true", "--format=binary"),
        ("--use_lbr=false", "--addresses-only --format=text"),
        ("--nouse_lbr --use_discriminator_encoding", "--addresses-only --format=text"),
    ],
)
def test_create_llvm_prof_flags(theirs, ours, binary, recording, link, tmp_path):
    output = tmp_path / "theirs"
    files = ("--binary", binary, "--profile", recording, "--out", output)
    run(link("create_llvm_prof"), *files, *theirs.split())
    expected = convert(binary, recording, tmp_path / "ours", *ours.split())
    assert output.read_bytes() == expected.read_bytes()
    assert "main:" in profdata_text(output)


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("llvm-profgen", "--show-disassembly-only"),
        ("llvm-profgen", "--data-access-perftrace=trace"),
        ("create_llvm_prof", "--focus_binary_re=app"),
        ("create_llvm_prof", "--profiler=perf_spe"),
        ("create_llvm_prof", "--use_discriminator_encoding=false"),
    ],
)
def test_a_flag_that_we_lack_is_refused_by_name(name, flag, link, tmp_path):
    output = "--out=a" if name == "create_llvm_prof" else "--output=a"
    result = run(link(name), output, flag, status=2, cwd=tmp_path)
    assert flag in result.stderr and f"`{name} --help`" in result.stderr
