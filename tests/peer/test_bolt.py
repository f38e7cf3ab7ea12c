"""BOLT makes the same of our text as of the recording itself."""

import os
import random
import re
import shutil

import pytest

from support.aarch64 import ArmBuild, Emulation, samples_of
from support.counts_file import count, merge
from support.layout import bolt_text, bolt_tool, fdata
from support.perf_data import PerfData
from support.programs import EVERY_BRANCH, Build, build, build_and_record, record, trace
from support.tools import convert, hwpgo, refusal, run
from support.windows import Headers, WindowsBuild, run_at, sep_script

RELOCATIONS = "-O2 -g0 -Wl,--emit-relocs"
FIXED = Build("calls", flags=f"{RELOCATIONS} -fno-pie -no-pie")
BUILDS = {
    "fixed": FIXED,
    "pie-lld": Build("calls", flags=f"{RELOCATIONS} -fuse-ld=lld"),
    "shared": Build("calls", flags=RELOCATIONS, shared=True),
    "gcc-c++": Build("shapes", "g++", RELOCATIONS),
}
MISPREDICTED = 1


def ours(release, binary, samples, folder, *flags):
    text = bolt_text(release, binary, samples, folder, *flags)
    return fdata(release, binary, text, folder, "--pa")


def kinds(text):
    return {line[0] for line in text.read_text().splitlines()}


def with_mispredictions(recording, folder):
    data, chance = PerfData.read(recording), random.Random(0)
    for sample in data.samples:
        sample.branches = tuple(
            each._replace(flags=MISPREDICTED) if chance.random() < 0.2 else each
            for each in sample.branches
        )
    return data.write(folder / "marked.data")


@pytest.mark.parametrize("name", BUILDS)
def test_both_forms_give_the_edges_of_perf2bolt(name, tmp_path):
    binary, recording = build_and_record(BUILDS[name])
    recording = with_mispredictions(recording, tmp_path)
    expected = fdata(22, binary, recording, tmp_path)
    assert len(expected) > 40 and any(line.split()[-2] != "0" for line in expected)
    assert ours(22, binary, recording, tmp_path) == expected
    assert kinds(tmp_path / "out.preagg") == set("TRB")
    for_both = convert(binary, recording, tmp_path / "for_both", "--format=bolt")
    assert fdata(22, binary, for_both, tmp_path, "--pa") == expected
    assert kinds(for_both) == set("BFf")


def test_bolt_19(tmp_path):
    binary, recording = build_and_record(FIXED)
    recording = with_mispredictions(recording, tmp_path)
    expected = fdata(19, binary, recording, tmp_path)
    assert len(expected) > 40
    assert ours(19, binary, recording, tmp_path) == expected
    for_both = convert(binary, recording, tmp_path / "for_both", "--format=bolt")
    assert fdata(19, binary, for_both, tmp_path, "--pa") == expected


def test_children_are_kept(tmp_path):
    program = build(Build("family", flags=f"{RELOCATIONS} -pthread"))
    recording = record(program, "fork")
    assert len({sample.pid for sample in PerfData.read(recording).samples}) > 2
    expected = fdata(22, program.binary, recording, tmp_path)
    assert ours(22, program.binary, recording, tmp_path) == expected


def test_aarch64(tmp_path):
    binary = ArmBuild("-fno-pie", link_flags="-no-pie -Wl,--emit-relocs").build()
    emulation = Emulation(binary)
    recording = emulation.write_recording(samples_of(emulation.stacks()), tmp_path)
    expected = fdata(22, binary, recording, tmp_path, "--ignore-build-id")
    assert len(expected) > 20
    assert ours(22, binary, recording, tmp_path) == expected


def test_recordings_and_their_merged_counts(tmp_path):
    program = build(FIXED)
    recordings = [record(program), record(program, flags=EVERY_BRANCH)]
    flags = ("--binary", program.binary, "--format=bolt", "-o", "-")
    direct = hwpgo("convert", *flags, *recordings).stdout
    files = [count(tmp_path / f"{i}.counts", each) for i, each in enumerate(recordings)]
    assert hwpgo("emit", *flags, merge(tmp_path / "all.counts", *files)).stdout == direct
    assert hwpgo("convert", *flags, recordings[0]).stdout != direct


def inside_functions(lines):
    rows = [line.split() for line in lines]
    return {tuple(row[1:6]): int(row[7]) for row in rows if row[1] == row[4] and row[5] != "0"}


def test_counts_without_triples(tmp_path):
    """Text holds pairs, as old counts files do, but none of the PLT."""
    program = build(FIXED)
    binary, recording = program.binary, record(program)
    expected = inside_functions(fdata(22, binary, recording, tmp_path))
    pairs = convert(binary, recording, tmp_path / "pairs.txt", "--skip-symbolization")
    assert inside_functions(ours(22, binary, pairs, tmp_path)) == expected
    assert kinds(tmp_path / "out.preagg") == set("BFf")
    both = inside_functions(ours(22, binary, pairs, tmp_path, recording))
    assert both == {edge: 2 * counted for edge, counted in expected.items()}


def test_bolt_19_is_not_given_the_plt_ranges_of_old_counts(tmp_path):
    binary = build(FIXED).binary
    listing = run("objdump", "-d", binary).stdout
    stub, main = (re.search(rf"(\w+) <{name}>:", listing)[1] for name in (r"\w+@plt", "main"))
    counts = tmp_path / "counts.txt"
    counts.write_text(f"2\n{stub}-{stub}:9\n{main}-{main}:9\n1\n{main}->{stub}:9\n")
    text = bolt_text(19, binary, counts, tmp_path, "--use-offset=0", "--ignore-build-id")
    result = run(bolt_tool("perf2bolt", 19), binary, "--pa", "-p", text, "-o", tmp_path / "fdata")
    assert "mismatching disassembled function contents: 0 " in result.stdout


def test_plain_addresses(tmp_path):
    binary, recording = build_and_record(BUILDS["pie-lld"])
    expected = fdata(22, binary, recording, tmp_path, "--ba")
    assert expected[-1].startswith("no_lbr br_inst_retired") and len(expected) > 10
    text = bolt_text(22, binary, recording, tmp_path, "--addresses-only")
    expected[-1] = expected[-1].removesuffix(":")
    assert fdata(22, binary, text, tmp_path, "--pa", "--ba") == expected


def test_bolt_19_gets_edges_that_are_estimated_from_addresses(tmp_path):
    program = build(FIXED)
    binary, recording = program.binary, record(program, flags=EVERY_BRANCH)
    exact = inside_functions(fdata(19, binary, recording, tmp_path))
    text = bolt_text(19, binary, recording, tmp_path, "--addresses-only")
    estimated = inside_functions(fdata(19, binary, text, tmp_path, "--pa"))
    assert sum(exact[edge] for edge in exact if edge in estimated) > 0.7 * sum(exact.values())
    assert "valid" not in rewrite(19, binary, text, tmp_path / "new").stderr
    run(tmp_path / "new")


def rewrite(release, binary, text, output, *flags):
    layout = ("--reorder-blocks=ext-tsp", "--reorder-functions=cdsort", "--split-functions")
    tool = bolt_tool("llvm-bolt", release)
    return run(tool, binary, "--pa", "-p", text, *layout, *flags, "-o", output)


def test_a_binary_that_bolt_has_rewritten(tmp_path):
    binary, recording = build_and_record(FIXED)
    text = bolt_text(22, binary, recording, tmp_path)
    for name, flags in (("plain", ()), ("again", ("--enable-bat",))):
        rewrite(22, binary, text, tmp_path / name, *flags)
        # perf2bolt drops two branches of a rewritten binary's stacks if they hold 32.
        trace(tmp_path / f"{name}.data", tmp_path / name, flags=("--depth", "16"))
    message = refusal(tmp_path / "plain", tmp_path / "plain.data", tmp_path, "--format=bolt")
    assert "--enable-bat" in message

    binary, recording = tmp_path / "again", tmp_path / "again.data"
    expected = fdata(22, binary, recording, tmp_path)
    assert expected[-1] == "boltedcollection" and len(expected) > 40
    text = convert(binary, recording, tmp_path / "again.preagg", "--format=bolt")
    assert fdata(22, binary, text, tmp_path, "--pa") == expected
    assert "T" in kinds(text)


def test_the_form_suits_the_bolt_that_rewrote_the_binary(tmp_path):
    binary, recording = build_and_record(FIXED)
    text, new = bolt_text(19, binary, recording, tmp_path), tmp_path / "llvm-bolt-22.out"
    run("llvm-bolt-19", binary, "--pa", "-p", text, "--enable-bat", "-o", new)
    recording = tmp_path / "new.data"
    trace(recording, new)
    expected = bolt_text(19, new, recording, tmp_path).read_text()
    assert convert(new, recording, tmp_path / "unasked", "--format=bolt").read_text() == expected


@pytest.mark.parametrize(
    "installed, expected",
    [
        ({}, "BFf"),
        ({"llvm-bolt-22": 22}, "TRB"),
        ({"llvm-bolt": 22}, "TRB"),
        ({"llvm-bolt": 19, "llvm-bolt-22": 22}, "BFf"),
        ({"llvm-bolt-19": 19, "llvm-bolt-22": 22}, "BFf"),
    ],
)
def test_the_form_is_one_that_every_installed_bolt_reads(installed, expected, tmp_path):
    binary, recording = build_and_record(FIXED)
    for name, release in installed.items():
        (tmp_path / name).symlink_to(bolt_tool("llvm-bolt", release))
    flags = ("--binary", binary, "--format=bolt", "-o", tmp_path / "text", recording)
    hwpgo("convert", *flags, env=dict(os.environ, PATH=str(tmp_path)))
    assert kinds(tmp_path / "text") == set(expected)


def test_a_binary_without_relocations_is_told_the_flag(binary, recording, tmp_path):
    flags = ("--format=bolt", "-o", tmp_path / "text")
    assert "-Wl,--emit-relocs" in hwpgo("convert", "--binary", binary, *flags, recording).stderr
    binary, recording = build_and_record(FIXED)
    assert "warning" not in hwpgo("convert", "--binary", binary, *flags, recording).stderr


def test_another_build_and_a_windows_binary_are_refused(recording, tmp_path):
    other = shutil.copy(build(FIXED).binary, tmp_path / "calls")
    assert "build" in refusal(other, recording, tmp_path, "--format=bolt")
    headers = Headers(WindowsBuild().build())
    script = tmp_path / "sep.txt"
    samples = run_at(headers, headers.base)
    script.write_text(sep_script(headers, headers.base, samples, r"c:\app.exe"))
    assert "Windows" in refusal(headers.binary, script, tmp_path, "--format=bolt")
