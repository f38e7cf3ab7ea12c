"""Pseudo-probe and context-sensitive profiles are llvm-profgen's, byte for byte."""

import itertools
import re
from dataclasses import replace

import pytest

from support.builds import DROP_UNUSED, FLOW_SENSITIVE, LLD
from support.call_stacks import (
    EVERY_CONTEXT,
    FLAT,
    FRAME_POINTERS,
    LINES,
    NESTED,
    NO_PREINLINER,
    PROBES,
    WITH_LINES,
    WITH_PROBES,
    ever_new_recursion,
    record_call_stacks,
)
from support.perf_data import PerfData
from support.perf_records import Sample
from support.profgen import (
    profdata_text,
    profgen,
    profgen_text,
    profile_of_one_process,
    script_with_call_stacks,
    stacks_rebased_by_perf,
)
from support.programs import Build, build, build_and_record
from support.tools import convert, convert_to_text, hwpgo, run

pytestmark = pytest.mark.parity

THIN = f"-flto=thin {LLD}"
PROBE_BUILDS = {
    "c": WITH_PROBES,
    "c-O0": Build("contexts", flags=f"-O0 {PROBES}"),
    "c-thinlto": Build("contexts", flags=f"-O2 {PROBES} {THIN}"),
    "c-clang19-shared": Build("contexts", "clang-19", f"-O3 {PROBES}", shared=True),
    "c-flow-sensitive": Build("calls", flags=f"-O2 {PROBES} {FLOW_SENSITIVE}"),
    "c-no-debug-info": Build("contexts", flags=f"-O2 {PROBES} -g0"),
    "c-gc-sections": Build("calls", flags=f"-Os {PROBES} {DROP_UNUSED}"),
    "cxx-thinlto": Build("shapes", "clang++-22", f"-O2 {PROBES} {THIN}"),
    "cxx-coroutine": Build("coroutine", "clang++-22", f"-std=c++20 -O2 {PROBES}"),
}
BUILDS = {
    **{f"probes-{name}": recipe for name, recipe in PROBE_BUILDS.items()},
    "lines-c": WITH_LINES,
    "lines-c-thinlto": Build("calls", flags=f"-O3 {LINES} {THIN}"),
    "lines-c-flow-sensitive": Build("contexts", flags=f"-O2 {FRAME_POINTERS} {FLOW_SENSITIVE}"),
    "lines-cxx": Build("shapes", "clang++-22", f"-O2 {LINES}"),
}
OPTIONS = [
    [FLAT],
    [FLAT, NO_PREINLINER],
    ["--trim-cold-profile", "--profile-summary-hot-count=200"],
    [NO_PREINLINER, "--trim-cold-profile", "--csprof-max-cold-context-depth=2"],
    [NO_PREINLINER, "--profile-summary-cutoff-hot=700000"],
    ["--csprof-merge-cold-context"],
    ["--csprof-max-context-depth=2"],
    [*EVERY_CONTEXT, "--csprof-max-unsymbolized-context-depth=1"],
    [*EVERY_CONTEXT, "--compress-recursion=0"],
    [*EVERY_CONTEXT, "--compress-recursion=1"],
    ["--infer-missing-frames=0"],
    ["--update-total-samples"],
    ["--use-context-cost-for-preinliner=0"],
    ["--sample-profile-inline-growth-limit=2", "--sample-profile-inline-limit-min=200"],
    ["--sample-profile-inline-limit-max=150"],
    ["--sample-profile-hot-inline-threshold=1", "--sample-profile-cold-inline-threshold=20"],
]


def compare(binary, recording, folder, *flag_lists):
    script = script_with_call_stacks(binary, recording, folder)
    for flags in flag_lists:
        expected = profgen_text(binary, folder, "--perfscript", script, *flags)
        assert convert_to_text(binary, recording, folder, NESTED, *flags) == expected, flags


def profile_without_contexts(binary, recording, folder):
    return profile_of_one_process(binary, stacks_rebased_by_perf(binary, recording), folder)


@pytest.mark.parametrize("name", PROBE_BUILDS)
def test_probes_without_call_stacks(name, tmp_path):
    binary, recording = build_and_record(PROBE_BUILDS[name])
    expected = profile_without_contexts(binary, recording, tmp_path)
    assert "!CFGChecksum" in expected
    assert convert_to_text(binary, recording, tmp_path) == expected


def test_probes_can_be_declined(tmp_path):
    binary, recording = build_and_record(WITH_PROBES)
    flag = "--use-dwarf-correlation"
    expected = profgen_text(binary, tmp_path, "--perfdata", recording, flag)
    assert "!CFGChecksum" not in expected
    assert convert_to_text(binary, recording, tmp_path, flag) == expected


@pytest.mark.parametrize("name", BUILDS)
def test_contexts(name, tmp_path):
    flag_lists = ([], [FLAT], [NO_PREINLINER], EVERY_CONTEXT)
    compare(*record_call_stacks(BUILDS[name]), tmp_path, *flag_lists)


@pytest.mark.parametrize("recipe", [WITH_PROBES, WITH_LINES], ids=["probes", "lines"])
def test_options(recipe, tmp_path):
    compare(*record_call_stacks(recipe), tmp_path, *OPTIONS)


def test_the_program_has_what_the_comparisons_are_about(tmp_path):
    profile = convert_to_text(*record_call_stacks(WITH_PROBES), tmp_path, *EVERY_CONTEXT)
    plain = re.sub(r"\.__uniq\.\d+|:\d+(?= @)", "", profile)
    assert "relay @ _ZL8scramblej @ _ZL10count_bitsj]" in plain, "tail calls are put back"
    assert "[_ZL15compare_by_bitsPKvS0_ @ _ZL10count_bitsj]" in plain, "a callback starts anew"
    assert "fibonacci @ fibonacci]" in plain


def test_split_functions(tmp_path):
    """Only a profile makes clang split functions. clang 22 fails to, if there are probes."""
    first = Build("calls", "clang-19", f"-O2 {PROBES} {FLOW_SENSITIVE}")
    profile = convert(*build_and_record(first), tmp_path / "first.prof")
    splitting = "-fsplit-machine-functions -mllvm -mfs-psi-cutoff=0 -mllvm -mfs-count-threshold=60"
    second = replace(first, flags=f"{first.flags} -fprofile-sample-use={profile} {splitting}")
    binary, recording = record_call_stacks(second)
    assert ".cold" in run("llvm-nm-22", binary).stdout
    compare(binary, recording, tmp_path, [], EVERY_CONTEXT)


def test_children_are_kept(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES, "3", "fork")
    assert len({sample.pid for sample in PerfData.read(recording).samples}) == 2
    compare(binary, recording, tmp_path, [], EVERY_CONTEXT)


def test_hwpgo_record(tmp_path):
    binary = build(WITH_PROBES).binary
    recording = tmp_path / "perf.data"
    hwpgo("record", "--method=software", "-g", "-o", recording, "--", binary, "100000")
    compare(binary, recording, tmp_path, [], EVERY_CONTEXT)


def test_script_text_gives_llvm_profgen_the_call_stacks(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES, "3", "fork")
    script = tmp_path / "rebased.script"
    script.write_text(hwpgo("script", "--binary", binary, recording).stdout)
    expected = profgen_text(binary, tmp_path, "--perfscript", script, FLAT)
    assert convert_to_text(binary, recording, tmp_path) == expected
    assert convert_to_text(binary, script, tmp_path) == expected


def test_ignoring_call_stacks_drops_no_sample(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    expected = profile_without_contexts(binary, recording, tmp_path)
    assert convert_to_text(binary, recording, tmp_path, "--ignore-stack-samples") == expected


def test_a_history_with_gaps(tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    for number, sample in enumerate(source.samples):
        gap = number % 16
        sample.branches = sample.branches[:gap] + sample.branches[gap + 2:]
        if number % 5 == 0:
            sample.call_chain = sample.call_chain[:2] + sample.call_chain[3:]
        if number % 7 == 0:
            sample.call_chain = (*sample.call_chain[:3], sample.ip, *sample.call_chain[3:])
    compare(binary, source.write(tmp_path / "gaps.data"), tmp_path, [], EVERY_CONTEXT)


def test_recursion_that_is_folded_while_counting(tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    start = [record for record in source.records if not isinstance(record, Sample)]
    samples = itertools.islice(ever_new_recursion(source, call_sites=3, depth=24), 3000)
    recording = replace(source, records=[*start, *samples]).write(tmp_path / "deep.data")
    assert "recursion folded: yes" in hwpgo("count", "--format=text", "-o", "-", recording).stdout
    compare(binary, recording, tmp_path, EVERY_CONTEXT)


def test_head_counts_stay_with_their_context(tmp_path):
    """llvm-profgen puts them in an empty twin if the call has a discriminator."""
    binary, recording = record_call_stacks(Build("contexts", flags=f"-O2 {FRAME_POINTERS}"))
    script = script_with_call_stacks(binary, recording, tmp_path)
    header = r"(?m)^\[.*count_bits\]:\d+:(\d+)$"
    leaf_header = r"(?m)^(\[.*count_bits\]):([1-9]\d*):"
    theirs = profgen_text(binary, tmp_path, "--perfscript", script, *EVERY_CONTEXT)
    ours = convert_to_text(binary, recording, tmp_path, *EVERY_CONTEXT)

    assert sorted(re.findall(leaf_header, ours)) == sorted(re.findall(leaf_header, theirs))
    our_contexts, their_contexts = (re.findall(header, text) for text in (ours, theirs))
    assert len(our_contexts) < len(their_contexts)
    assert sum(map(int, our_contexts)) == sum(map(int, their_contexts))


def test_callers_without_debug_info_only_end_the_context(tmp_path):
    """llvm-profgen loses all that such a function calls, as everything in a static program."""
    binary, recording = record_call_stacks(Build("contexts", flags=f"-O2 {LINES} -static"))
    profile = convert_to_text(binary, recording, tmp_path, *EVERY_CONTEXT)
    assert re.search(r"(?m)^\[main:\d+ @ work:\d+ @ fibonacci\]:[1-9]", profile)


@pytest.mark.parametrize("flags", [[], [NO_PREINLINER], [FLAT], ["--use-md5"]], ids=str)
@pytest.mark.parametrize("recipe", [WITH_PROBES, WITH_LINES], ids=["probes", "lines"])
def test_extbinary_is_read_and_applied(recipe, flags, tmp_path):
    binary, recording = record_call_stacks(recipe)
    script = script_with_call_stacks(binary, recording, tmp_path)
    ours = convert(binary, recording, tmp_path / "ours.prof", NESTED, *flags)
    theirs = profgen(binary, tmp_path / "theirs.prof", "--perfscript", script, *flags)
    assert profdata_text(ours) == profdata_text(theirs)
    if "--use-md5" in flags:
        return

    def compile_to_ir(*more):
        return run(*recipe.command, *more, "-S", "-emit-llvm", recipe.sources[2], "-o", "-").stdout

    ir = compile_to_ir(f"-fprofile-sample-use={ours}")
    assert "branch_weights" in ir and "branch_weights" not in compile_to_ir()
    assert ir == compile_to_ir(f"-fprofile-sample-use={theirs}")
