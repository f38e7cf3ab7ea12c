"""Each verb against a value that hwpgo did not make, with no tool but clang-22 and LLVM's."""

import json
import re
from collections import Counter

import pytest

from support.call_stacks import PROBES
from support.counts_file import count, merge
from support.inspection import inspect, samples_by
from support.perf_data import PerfData
from support.perf_records import Branch
from support.profgen import (
    ELSEWHERE,
    PROFDATA,
    SCRIPT_BASE,
    profdata_text,
    profgen_text,
    profile_of_one_process,
)
from support.programs import TESTDATA, Build, build, build_and_record, record
from support.recorder import program
from support.recorder import record as record_in_software
from support.reports import report
from support.tools import HWPGO, convert, convert_to_text, hwpgo, run

pytestmark = [pytest.mark.quick, pytest.mark.parity]


def profgens_profile(binary, recording, folder, copies=1):
    """llvm-profgen would need perf to read the recording, so the tests' own reader does that."""
    data = PerfData.read(recording)
    text = data.mapping_of(binary)

    def rebase(address):
        offset = address - text.start
        return SCRIPT_BASE + text.file_offset + offset if 0 <= offset < text.length else ELSEWHERE

    stacks = [
        [Branch(rebase(branch.source), rebase(branch.target)) for branch in sample.branches]
        for sample in data.samples
    ]
    return profile_of_one_process(binary, [stack for stack in stacks if stack] * copies, folder)


def totals_and_entries(profile):
    rows = re.findall(r"(?m)^(\w+):(\d+):(\d+)$", profile)
    return {name: (int(total), int(entries)) for name, total, entries in rows}


def test_record_finds_the_programs_own_ratio(tmp_path):
    binary, recording = program("ratios"), tmp_path / "perf.data"
    record_in_software(recording, "-F", 2000, "--", binary)
    found = totals_and_entries(profgens_profile(binary, recording, tmp_path))
    assert found["three_quarters"][1] / found["quarter"][1] == pytest.approx(3, rel=0.2)
    assert "never" not in found


@pytest.mark.parametrize(
    "recipe",
    [
        Build("calls"),
        Build("calls", flags="-O0 -gdwarf-4"),
        Build("calls", flags="-O3 -gline-tables-only -funique-internal-linkage-names"),
        Build("calls", flags="-O2 -mllvm -enable-fs-discriminator"),
        Build("calls", shared=True),
        Build("contexts", flags=f"-O2 {PROBES}"),
    ],
    ids=["plain", "dwarf4", "line-tables", "flow-sensitive", "shared", "probes"],
)
def test_convert_writes_llvm_profgens_profile(recipe, tmp_path):
    binary, recording = build_and_record(recipe)
    expected = profgens_profile(binary, recording, tmp_path)
    assert convert_to_text(binary, recording, tmp_path) == expected
    extbinary = convert(binary, recording, tmp_path / "app.prof")
    assert profdata_text(extbinary) == profdata_text(tmp_path / "profgen.txt")


def test_convert_follows_children(tmp_path):
    family = build(Build("family"))
    recording = record(family, "fork")
    assert len({sample.pid for sample in PerfData.read(recording).samples}) > 1
    expected = profgens_profile(family.binary, recording, tmp_path)
    assert convert_to_text(family.binary, recording, tmp_path) == expected


def test_clang_applies_the_profile(binary, recording, tmp_path):
    def compiled(*flags):
        source = TESTDATA / "calls/numbers.c"
        return run(*Build("calls").command, *flags, "-S", "-emit-llvm", source, "-o", "-").stdout

    profile = convert(binary, recording, tmp_path / "app.prof")
    assert "branch_weights" not in compiled()
    assert "branch_weights" in compiled(f"-fprofile-sample-use={profile}")


def test_rebase_gives_static_functions_their_unique_names(binary, recording, tmp_path):
    new = build(Build("calls", flags="-O2 -funique-internal-linkage-names")).binary
    profile = convert(binary, recording, tmp_path / "old.prof", "--format=text")
    rebased = hwpgo("rebase", "--from", binary, "--binary", new, "-o", "-", profile).stdout
    (name,) = re.findall(r"\S+fibonacci\S+", run("llvm-readelf-22", "--symbols", new).stdout)
    assert re.findall(r"(?m)^\S*fibonacci[^:]*", rebased) == [name]


def test_count_merge_and_emit_add_up(binary, recording, tmp_path):
    counts = count(tmp_path / "one.counts", recording)
    merged = merge(tmp_path / "all.counts", counts, f"--weighted-input=2,{counts}")
    profile = hwpgo("emit", "--binary", binary, "--format=text", "-o", "-", merged).stdout
    assert profile == profgens_profile(binary, recording, tmp_path, copies=3)


def test_script_is_read_by_llvm_profgen_and_by_the_drop_in(binary, recording, tmp_path):
    expected = profgens_profile(binary, recording, tmp_path)
    script, link = tmp_path / "app.script", tmp_path / "llvm-profgen"
    hwpgo("script", "--binary", binary, "-o", script, recording)
    assert profgen_text(binary, tmp_path, "--perfscript", script) == expected
    link.symlink_to(HWPGO)
    flags = (f"--binary={binary}", f"--perfscript={script}", "--format=text", "--output=-")
    assert run(link, *flags).stdout == expected


def test_inspect_counts_what_the_tracer_wrote():
    recording = record(build(Build("family")), "fork")
    samples = PerfData.read(recording).samples
    found, _ = inspect(recording)
    assert samples_by(found, "processes", "pid") == Counter(sample.pid for sample in samples)
    assert found["branch_entries"] == sum(len(sample.branches) for sample in samples)


def test_report_shows_llvm_profgens_totals(binary, recording, tmp_path):
    expected = totals_and_entries(profgens_profile(binary, recording, tmp_path))
    rows = report("--binary", binary, "--top=0", recording)["functions"]
    shown = {row["name"]: (row["total"], row["entries"]) for row in rows if row["total"]}
    assert shown == {name: pair for name, pair in expected.items() if pair[0]}


def test_check_adds_up_as_llvm_profdata_and_knows_a_foreign_profile(tmp_path):
    calls = build(Build("calls"))
    profgens_profile(calls.binary, record(calls, flags=("--period", "3")), tmp_path)
    profile = tmp_path / "profgen.txt"
    verdict = json.loads(hwpgo("check", "--json", "--binary", calls.binary, profile).stdout)
    (total,) = [row["value"] for row in verdict["checks"] if row["name"] == "counts"]
    summary = run(PROFDATA, "show", "--sample", "--detailed-summary", profile).stdout
    assert f"Total count: {total:.0f}\n" in summary
    other = build(Build("family")).binary
    assert "FAIL" in hwpgo("check", "--binary", other, profile, status=1).stdout
