"""Call stacks on their way through count, merge and emit, and in the account of samples."""

import json
import re
import shutil

import pytest

from support.call_stacks import (
    EVERY_CONTEXT,
    FLAT,
    WITH_LINES,
    WITH_PROBES,
    record_call_stacks,
    with_samples,
)
from support.counts_file import count, dump, merge
from support.perf_data import PerfData
from support.profgen import profgen_text, script_with_call_stacks
from support.programs import build, build_and_record
from support.tools import convert_to_text, hwpgo, perf_script, read_exactly, refusal, run


def emit(binary, counts, folder, *flags):
    output = folder / "emitted.txt"
    hwpgo("emit", "--binary", binary, "--format=text", "-o", output, *flags, counts)
    return read_exactly(output)


def moved(recording, binary, path, folder, keeps_ids=True):
    """The recording, as if the binary had run from `path`."""
    source = PerfData.read(recording)
    source.mapping_of(binary).path = str(path)
    source.features = {}
    if keeps_ids:
        found = re.search(r"Build ID: (\w+)", run("llvm-readelf-22", "-n", binary).stdout)
        source.mapping_of(path).build_id = bytes.fromhex(found[1])
    return source.write(folder / "moved.data")


@pytest.mark.parametrize("recipe", [WITH_PROBES, WITH_LINES], ids=["probes", "lines"])
@pytest.mark.parametrize("binary_is", ["present", "stripped", "absent"])
def test_count_then_emit(recipe, binary_is, tmp_path):
    binary, recording = record_call_stacks(recipe)
    installed = tmp_path / "installed"
    if binary_is != "absent":
        shutil.copy(binary, installed)
    if binary_is == "stripped":
        run("llvm-strip-22", installed)
    counts = count(tmp_path / "a.counts", moved(recording, binary, installed, tmp_path))

    assert ("\n  stack " in dump(counts)) == (binary_is == "absent")
    for flags in ([], EVERY_CONTEXT, ["--compress-recursion=0"], ["--ignore-stack-samples"]):
        expected = convert_to_text(binary, recording, tmp_path, *flags)
        assert emit(binary, counts, tmp_path, *flags) == expected


def test_count_finds_a_copy_in_the_folder_beside_the_input(tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    recording = moved(traced, binary, tmp_path / "absent" / binary.name, tmp_path)
    unwound = count(tmp_path / "named", "--binary", binary, recording).read_bytes()
    assert count(tmp_path / "whole", recording).read_bytes() != unwound
    shutil.copytree(binary.parent, f"{recording}.binaries")
    assert count(tmp_path / "found", recording).read_bytes() == unwound


def test_merging_in_any_order_and_either_form(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    source = PerfData.read(moved(recording, binary, tmp_path / "absent", tmp_path))
    parts = []
    for number, flags in enumerate([[], ["--binary", binary], [], ["--binary", binary]]):
        part = with_samples(source, source.samples[number::4], tmp_path / "part.data")
        parts.append(count(tmp_path / f"{number}.counts", *flags, part))

    forwards = merge(tmp_path / "forwards.counts", *parts)
    halves = [merge(tmp_path / f"half{n}.counts", *parts[n:n + 2][::-1]) for n in (2, 0)]
    assert merge(tmp_path / "backwards.counts", *halves).read_bytes() == forwards.read_bytes()
    assert emit(binary, forwards, tmp_path) == convert_to_text(binary, recording, tmp_path)

    doubled = merge(tmp_path / "doubled.counts", f"--weighted-input=2,{forwards}")
    assert merge(tmp_path / "twice.counts", forwards, forwards).read_bytes() == doubled.read_bytes()


def test_threads_and_pipes_change_nothing(tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    long = with_samples(source, source.samples * 20, tmp_path / "long.data")
    assert long.stat().st_size > 10 << 20, "or no threads are started"
    alone = count(tmp_path / "alone", "-j1", long).read_bytes()
    assert count(tmp_path / "several", "-j4", long).read_bytes() == alone

    renamed = shutil.copy(binary, tmp_path / "renamed")
    command = 'cat "$1" | "$HWPGO" convert --binary "$2" --format=text -o - -'
    piped = run("sh", "-c", command, "sh", traced, renamed).stdout
    assert piped == convert_to_text(binary, traced, tmp_path)


def test_text_from_perf_script(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)

    def script_of(columns):
        lines = perf_script(recording, "--show-mmap-events", "-F", columns)
        (tmp_path / "perf.script").write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / "perf.script"

    script = script_of("ip,dso,brstack")
    assert convert_to_text(binary, script, tmp_path) == convert_to_text(binary, recording, tmp_path)

    script = script_of("ip,brstack")
    messages = hwpgo("convert", "--binary", binary, "-o", tmp_path / "out", script).stderr
    assert "calling contexts are cut short; run `perf script` with `dso`" in messages


@pytest.mark.parametrize("repeat", ["", "12\n"], ids=["plain", "repeated"])
def test_unindented_frames_are_no_repeat_counts(repeat, tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    script = script_with_call_stacks(binary, recording, tmp_path)
    text = re.sub(r"(?m)^(?:\t.*\n)+", lambda chain: repeat + chain[0], script.read_text())
    script.write_text(text)
    expected = profgen_text(binary, tmp_path, "--perfscript", script, FLAT)
    assert re.search(r"(?m)^[^\t].*\n\t\d+$", text), "some leaf looks like a decimal number"
    script.write_text(text.replace("\t", ""))
    assert convert_to_text(binary, script, tmp_path) == expected


@pytest.mark.parametrize("flags", [[], ["--ignore-stack-samples"]], ids=str)
@pytest.mark.parametrize("recipe", [WITH_PROBES, WITH_LINES], ids=["probes", "lines"])
def test_check_and_report_see_the_profile_that_convert_writes(recipe, flags, tmp_path):
    binary, recording = record_call_stacks(recipe)
    profile = tmp_path / "app.prof"
    hwpgo("convert", "--binary", binary, "-o", profile, *flags, recording)

    def check(*inputs):
        report = json.loads(hwpgo("check", "--json", "--min-counts=1", *inputs).stdout)
        return report["profile"]["traits"], {row["name"]: row["value"] for row in report["checks"]}

    traits, of_profile = check(profile)
    _, of_samples = check("--binary", binary, profile, recording)
    assert ("contexts" in traits) == (flags == [])
    for naming in ([], ["--binary", binary]):
        found_traits, values = check(*naming, *flags, recording)
        assert (found_traits, values["counts"]) == (traits, of_profile["counts"])
        assert all(values[name] == of_samples[name] for name in ("samples", "agreement"))

    changes = hwpgo("report", "--binary", binary, *flags, "--diff", profile, recording).stdout
    assert set(re.findall(r"([\d.]+)% overlap", changes)) == {"100.0"}


def test_unwinding_with_another_build_is_refused(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    installed = tmp_path / binary.name
    shutil.copy(build(WITH_LINES).binary, installed)
    unnamed = moved(recording, binary, installed, tmp_path, keeps_ids=False)
    counts = count(tmp_path / "wrong.counts", unnamed)
    assert "unwound with a different build" in refusal(binary, counts, tmp_path)

    counts = count(tmp_path / "right.counts", "--binary", binary, unnamed)
    assert emit(binary, counts, tmp_path) == convert_to_text(binary, recording, tmp_path)


def dropped(messages, reason):
    return int(re.search(rf"(\d+) +[\d.]+%  {reason}", messages)[1])


def test_every_sample_is_accounted_for(tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    code = source.mapping_of(binary)
    inside = [each for each in source.samples if 0 <= each.ip - code.start < code.length]
    for sample in inside[:10]:
        sample.call_chain = ()
    recording = with_samples(source, inside, tmp_path / "some.data")
    messages = hwpgo("convert", "--binary", binary, "-o", tmp_path / "p", recording).stderr

    read, kept = map(int, re.search(r"(\d+) read, (\d+) kept", messages).groups())
    assert dropped(messages, "without a call stack") == 10
    assert read == len(inside) == kept + 10 + dropped(messages, "in a prologue")


@pytest.mark.parametrize("share", [0.1, 0.6, 0.95])
def test_some_call_stacks_do_not_cost_the_other_samples(share, tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    for sample in source.samples[int(share * len(source.samples)):]:
        sample.call_chain = ()
    recording = source.write(tmp_path / "few.data")
    result = hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", recording)
    assert "of its samples have a call stack" in result.stderr
    assert result.stdout == convert_to_text(binary, traced, tmp_path, "--ignore-stack-samples")


def test_only_unreliable_call_stacks_give_no_profile(tmp_path):
    binary, traced = record_call_stacks(WITH_PROBES)
    source = PerfData.read(traced)
    start = re.search(r"(\w+) T fibonacci", run("llvm-nm-22", binary).stdout)[1]
    code = source.mapping_of(binary)
    entries = [each for each in source.samples if (each.ip - int(start, 16)) % 4096 == 0]
    assert entries and all(0 <= each.ip - code.start < code.length for each in entries)
    recording = with_samples(source, entries, tmp_path / "entries.data")
    assert "no sample has a reliable call stack" in refusal(binary, recording, tmp_path)


@pytest.mark.parametrize("section", [".pseudo_probe", ".pseudo_probe_desc"])
def test_damaged_probes(section, tmp_path):
    binary, recording = build_and_record(WITH_PROBES)
    contents, damaged = tmp_path / "contents", tmp_path / "damaged"
    run("llvm-objcopy-22", f"--dump-section={section}={contents}", binary, damaged)
    contents.write_bytes(contents.read_bytes()[:-2])
    run("llvm-objcopy-22", f"--update-section={section}={contents}", damaged)

    message = refusal(damaged, recording, tmp_path)
    assert re.search(rf"damaged: {section}, at offset 0x\w+: .*--use-dwarf-correlation", message)
    assert convert_to_text(damaged, recording, tmp_path, "--use-dwarf-correlation")


def test_probes_in_the_debug_file(tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    stripped = tmp_path / "stripped"
    run("llvm-strip-22", binary, "-o", stripped)
    assert ".pseudo_probe" not in run("llvm-readelf-22", "-S", stripped).stdout
    ours = convert_to_text(stripped, recording, tmp_path, "--debug-binary", binary)
    assert ours == convert_to_text(binary, recording, tmp_path)


def test_one_file_cannot_mix_probes_and_lines(tmp_path):
    first, first_recording = build_and_record(WITH_PROBES)
    second, second_recording = build_and_record(WITH_LINES)
    message = refusal(first, first_recording, tmp_path, "--binary", second, second_recording)
    assert "with and without pseudo probes; use --output-dir" in message

    arguments = ("--binary", first, "--binary", second, first_recording, second_recording)
    message = hwpgo("check", *arguments, status=1).stderr
    assert "pseudo probes need a profile each; check them one at a time" in message


@pytest.mark.parametrize("is_nested", [True, False])
def test_the_summary_says_that_nested_contexts_need_lto(is_nested, tmp_path):
    binary, recording = record_call_stacks(WITH_PROBES)
    flags = [f"--gen-cs-nested-profile={is_nested:d}", "-o", tmp_path / "profile"]
    summary = hwpgo("convert", "--binary", binary, *flags, recording).stderr
    assert ("-flto=thin" in summary) == is_nested
