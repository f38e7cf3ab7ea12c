"""hwpgo under the names of other converters."""

import re
import shutil

import pytest

from support.call_stacks import EVERY_CONTEXT, FLAT, WITH_PROBES, record_call_stacks
from support.history import History, write_records
from support.packaging import build_id
from support.profgen import (
    PROFGEN,
    SCRIPT_BASE,
    profdata_text,
    profgen_text,
    profile_of_one_process,
    script_with_call_stacks,
    stacks_rebased_by_perf,
)
from support.programs import Build, build_and_record
from support.tools import HWPGO, convert, convert_to_text, hwpgo, read_exactly, run

pytestmark = pytest.mark.parity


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
        ("llvm-profgen", "--show-pseudo-probe"),
        ("llvm-profgen", "--llvm-sample-profile=old.prof"),
        ("llvm-profgen", "--load-function-from-symbol=false"),
        ("create_llvm_prof", "--focus_binary_re=app"),
        ("create_llvm_prof", "--profiler=perf_spe"),
        ("create_llvm_prof", "--use_discriminator_encoding=false"),
    ],
)
def test_a_flag_that_we_lack_is_refused_by_name(name, flag, link, tmp_path):
    output = "--out=a" if name == "create_llvm_prof" else "--output=a"
    result = run(link(name), output, flag, status=2, cwd=tmp_path)
    assert flag in result.stderr and f"`{name} --help`" in result.stderr


def both_write(link, folder, *arguments):
    """What llvm-profgen and the drop-in write to `out`, given the same arguments."""
    texts = []
    for tool in (PROFGEN, link):
        run(tool, *arguments, cwd=folder)
        texts.append(read_exactly(folder / "out"))
        (folder / "out").unlink()
    assert texts[0] == texts[1] != ""
    return texts[0]


def test_every_flag_of_llvm_profgen_is_known(link):
    def flags(tool):
        return set(re.findall(r"(?m)^  (?:-\w, )?--([\w-]+)", run(tool, "--help-hidden").stdout))

    of_every_llvm_tool = re.compile(r"help.*|version|print-(all-)?options")
    theirs = {flag for flag in flags(PROFGEN) if not of_every_llvm_tool.fullmatch(flag)}
    assert len(theirs) > 30 and theirs - flags(link("llvm-profgen")) == set()


def test_flags_that_change_nothing(binary, recording, link, tmp_path):
    flags = "--show-detailed-warning --load-function-from-symbol --color=0 --show-mmap-events"
    flags += " --show-canonical-fname --disassemble-functions=main"
    files = (f"--binary={binary}", f"--perfdata={recording}", "--output=out", "--format=text")
    both_write(link("llvm-profgen"), tmp_path, *files, *flags.split())


def test_contexts_are_nested_and_tail_calls_can_be_limited(link, tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    script = script_with_call_stacks(binary, recording, tmp_path)
    command = (link("llvm-profgen"), tmp_path, f"--binary={binary}", f"--perfscript={script}")
    command += ("--output=out", "--format=text")
    assert "[" not in both_write(*command) and "[" in both_write(*command, FLAT)
    none, every = (both_write(*command, *EVERY_CONTEXT, f"--max-search-depth={n}") for n in (0, 9))
    # In between, llvm-profgen exceeds the limit wherever it remembers a way from another search.
    one = convert_to_text(binary, recording, tmp_path, *EVERY_CONTEXT, "--max-search-depth=1")
    two_jumps = re.compile(r"@ dispatch:\d+ @ relay:\d+ @")
    assert len({none, one, every}) == 3 and two_jumps.search(every) and not two_jumps.search(one)


def test_create_llvm_prof_makes_no_contexts(link, tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    result = run(link("create_llvm_prof"), "--binary", binary, "--profile", recording, "--out=-")
    stacks = stacks_rebased_by_perf(binary, recording)
    assert result.stdout == profile_of_one_process(binary, stacks, tmp_path)


@pytest.mark.parametrize("flags", ["", "-no-pie", "-no-pie -fuse-ld=lld", "-fuse-ld=lld"])
def test_offsets_from_the_first_segment(flags, link, tmp_path):
    binary, recording = build_and_record(Build("calls", flags=f"-O2 {flags}"))
    command = (link("llvm-profgen"), tmp_path, f"--binary={binary}", "--output=out")
    command += ("--use-first-loadable-segment-as-base", "--format=text")
    raw = both_write(*command, f"--perfdata={recording}", "--skip-symbolization")
    (tmp_path / "raw").write_text(raw)
    profile = both_write(*command, "--unsymbolized-profile=raw")
    assert profile == profgen_text(binary, tmp_path, "--perfdata", recording)


def test_files_of_arguments(binary, recording, link, tmp_path):
    (tmp_path / "it's an app").mkdir()
    shutil.copy(binary, tmp_path / "it's an app")
    shutil.copy(recording, tmp_path / 'a "b')
    (tmp_path / "inner").write_text("--perfdata='a \"b'\r\n\t--output o\\ut")
    (tmp_path / "outer").write_text('\ufeff--binary "it\'s an"\\ app/calls\n\n@inner\n')
    tool = link("llvm-profgen")
    both_write(tool, tmp_path, "--format=text", "@outer")

    (tmp_path / "inner").write_text("@outer")
    assert "names itself" in run(tool, "@outer", cwd=tmp_path, status=1).stderr
    (tmp_path / "inner").write_text("--output 'out")
    assert "inner: ends within quotes" in run(tool, "@outer", cwd=tmp_path, status=1).stderr


def test_the_version_is_given_wherever_it_is_asked_for(link):
    version = hwpgo("--version").stdout.strip()
    assert version in run(link("llvm-profgen"), "--binary=absent", "-version").stdout


def test_the_plural_of_perf_event(binary, recording, link, tmp_path):
    script = tmp_path / "script"
    script.write_text(hwpgo("script", recording).stdout)
    command = (link("llvm-profgen"), f"--binary={binary}", f"--ps={script}", "--format=text")
    text = run(*command, "--perf-events=br_inst_retired.near_taken", "-o", "-").stdout
    assert text == profgen_text(binary, tmp_path, "--perfdata", recording)
    assert "event cycles" in run(*command, "--perf-events=cycles", "-o", "-", status=1).stderr


def test_a_build_id_for_the_binary(link, tmp_path):
    """llvm-profgen 22 knows no build ids, and so gets the same addresses without them."""
    binary, recording = build_and_record(Build("calls", shared=True))
    stacks = stacks_rebased_by_perf(binary, recording)
    expected = profile_of_one_process(binary, stacks, tmp_path)

    def text(name, stacks):
        def address(rebased):
            offset = rebased - SCRIPT_BASE
            return f"{name}:{offset:#x}" if 0 <= offset < 1 << 32 else "ffeeddcc:0x1000"

        entries = ([f"{address(a)}/{address(b)}/P/-/-/0" for a, b, _ in each] for each in stacks)
        return "".join(f" 0 {' '.join(each)}\n" for each in entries)

    (tmp_path / "script").write_text(text("aabb1122", stacks) + text(build_id(binary), stacks[:9]))
    command = (link("llvm-profgen"), f"--binary={binary}", "--ps=script", "--format=text", "-o=-")
    assert run(*command, "--filter-build-id=aabb1122", cwd=tmp_path).stdout == expected
    assert run(*command, cwd=tmp_path).stdout != expected
    assert "hex digits" in run(*command, "--filter-build-id=xyz", status=2).stderr
