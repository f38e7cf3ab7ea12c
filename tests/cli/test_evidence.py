"""Branch stacks that are too few or too short give way to addresses, and estimates stay known."""

import itertools
import json
import random
import re
from dataclasses import replace

import pytest

from support.call_stacks import with_samples
from support.counts_file import count, merge
from support.made_up import recording_of_addresses, runtime_addresses, write_samples
from support.perf_data import PerfData
from support.perf_records import Sample
from support.profgen import PROFDATA, profgen_text
from support.programs import Build, build_and_record
from support.tools import convert, convert_to_text, hwpgo, perf_script, refusal, run

TAKEN = "br_inst_retired.near_taken:u"


def drawn(binary, recording, number, depth, path):
    """So many of the binary's samples, with their stacks cut to a depth."""
    data = PerfData.read(recording)
    code = data.mapping_of(binary)
    own = [each for each in data.samples if 0 <= each.ip - code.start < code.length]
    chosen = random.Random(number).choices(own, k=number)
    cut = [replace(each, branches=each.branches[:depth]) for each in chosen]
    return with_samples(data, cut, path)


def as_text(recording, event=TAKEN, fields="pid,tid,event,ip,brstack"):
    text = "\n".join(perf_script(recording, "--show-mmap-events", "-F", fields)) + "\n"
    path = recording.with_suffix(".script")
    path.write_text(text.replace(TAKEN, event))
    return path


def converted(binary, *words):
    return hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", *words)


FORMS = {
    "perf.data": lambda path: path,
    "script": as_text,
    "counts": lambda path: count(path.with_suffix(".counts"), path),
}


@pytest.mark.parametrize("form", FORMS)
def test_stacks_of_one_branch_give_the_estimate(form, binary, recording, tmp_path):
    short = FORMS[form](drawn(binary, recording, 600, 1, tmp_path / "short.data"))
    bare = drawn(binary, recording, 600, 0, tmp_path / "bare.data")
    result = converted(binary, short)
    assert result.stdout == convert_to_text(binary, bare, tmp_path)
    assert "stacks are too short" in result.stderr


def test_stacks_of_one_branch_without_addresses_are_refused(binary, recording, tmp_path):
    short = drawn(binary, recording, 600, 1, tmp_path / "short.data")
    script = as_text(short, fields="pid,tid,event,brstack")
    assert "too short to count lines" in refusal(binary, script, tmp_path)


def test_stacks_of_two_branches_are_counted(binary, recording, tmp_path):
    short = drawn(binary, recording, 600, 2, tmp_path / "short.data")
    assert converted(binary, short).stdout == profgen_text(binary, tmp_path, "--perfdata", short)


@pytest.mark.parametrize("depth", [0, 1])
def test_a_few_stacks_displace_no_addresses(depth, binary, recording, tmp_path):
    few = drawn(binary, recording, 5, 32, tmp_path / "few.data")
    many = drawn(binary, recording, 3000, depth, tmp_path / "many.data")
    for inputs in itertools.permutations([few, many]):
        result = converted(binary, *inputs)
        assert result.stdout == converted(binary, "--addresses-only", *inputs).stdout
        assert "3005 read, 3005 kept" in result.stderr


@pytest.mark.parametrize("depth", [0, 32])
def test_a_few_stacks_displace_no_other_event(depth, binary, recording, tmp_path):
    few = as_text(drawn(binary, recording, 5, 32, tmp_path / "few.data"))
    many = as_text(drawn(binary, recording, 3000, depth, tmp_path / "many.data"), "cycles:u")
    for inputs in itertools.permutations([few, many]):
        result = converted(binary, *inputs)
        assert result.stdout == converted(binary, many).stdout
        assert re.search(r"\b5 .*of other events", result.stderr)
    assert " 5 kept" in converted(binary, "--perf-event", TAKEN, few, many).stderr


def test_page_faults_displace_no_stacks(binary, recording, tmp_path):
    few = drawn(binary, recording, 50, 32, tmp_path / "few.data")
    many = as_text(drawn(binary, recording, 3000, 0, tmp_path / "many.data"), "page-faults:u")
    expected = profgen_text(binary, tmp_path, "--perfdata", few)
    assert converted(binary, as_text(few), many).stdout == expected


def test_enough_stacks_are_used_and_the_rest_is_named(binary, recording, tmp_path):
    stacks = drawn(binary, recording, 600, 32, tmp_path / "stacks.data")
    result = converted(binary, drawn(binary, recording, 9000, 0, tmp_path / "many.data"), stacks)
    assert result.stdout == profgen_text(binary, tmp_path, "--perfdata", stacks)
    assert "only 600 of its 9600 samples" in result.stderr


@pytest.mark.parametrize("stacks", [100, 2000])
@pytest.mark.parametrize("event", [TAKEN, "cycles:u"])
def test_each_of_two_binaries_gets_its_best(event, stacks, binary, recording, tmp_path):
    other, traced = build_and_record(Build("steps"))
    full = drawn(other, traced, stacks, 32, tmp_path / "full.data")
    own = [
        as_text(drawn(binary, recording, 5, 32, tmp_path / "few.data")),
        as_text(drawn(binary, recording, 3000, 0, tmp_path / "many.data"), event),
    ]
    binaries = ["--binary", binary, "--binary", other]
    hwpgo("convert", *binaries, "--format=text", "--output-dir", tmp_path, as_text(full), *own)
    assert (tmp_path / "calls.prof").read_text() == converted(binary, *own).stdout
    expected = profgen_text(other, tmp_path, "--perfdata", full)
    assert (tmp_path / "steps.prof").read_text() == expected


def samples_seen_by_check(profile, status):
    report = json.loads(hwpgo("check", "--json", profile, status=status).stdout)
    (samples,) = [row["value"] for row in report["checks"] if row["name"] == "samples"]
    return samples


@pytest.mark.parametrize(
    "flags",
    [
        "--update-total-samples",
        "--update-total-samples --trim-cold-profile --format=text",
        "--update-total-samples --sample-period=1000003",
        "--trim-cold-profile --use-md5",
        "--sample-period=auto",
        "--sample-period=auto --update-total-samples",
    ],
)
def test_no_option_hides_how_thin_an_estimate_is(flags, binary, tmp_path):
    chance = random.Random(0)
    instructions = runtime_addresses(binary)[0]
    for number, status in [(1, 1), (3, 1), (10, 1), (80, 1), (3000, 0)]:
        samples = [
            Sample(pid=1, tid=1, time=1, ip=ip, period=chance.randrange(200000, 300000))
            for ip in chance.choices(instructions[-200:], k=number)
        ]
        data = write_samples(binary, samples, tmp_path)
        profile = convert(binary, data, tmp_path / "app.prof", *flags.split())
        seen = samples_seen_by_check(profile, status)
        assert number < 80 or seen == pytest.approx(number, rel=0.5)


@pytest.mark.parametrize("flags", [[], ["--update-total-samples"]], ids=str)
def test_merging_hides_no_thin_estimate(flags, binary, tmp_path):
    addresses = random.Random(0).choices(runtime_addresses(binary)[0], k=40)
    counts = count(tmp_path / "one.counts", recording_of_addresses(binary, addresses, tmp_path))
    profile = convert(binary, counts, tmp_path / "one.prof", *flags)
    run(PROFDATA, "merge", "--sample", profile, profile, "-o", tmp_path / "sum.prof")
    convert(binary, merge(tmp_path / "two.counts", counts, counts), tmp_path / "two.prof", *flags)
    for name in ("sum.prof", "two.prof"):
        assert samples_seen_by_check(tmp_path / name, 1) < 160
