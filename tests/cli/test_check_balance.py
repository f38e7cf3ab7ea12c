"""hwpgo check fails counts whose flow does not balance, and passes those of true branches."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from support.perf_data import PerfData
from support.perf_records import Sample
from support.programs import TESTDATA, Build, build, record, trace
from support.tools import convert, hwpgo, run

# Other checks would fail such short runs.
LENIENT = ("--min-samples=0", "--min-counts=0", "--min-depth=0", "--min-agreement=0")
EVERY_BRANCH = ("--period", "1")


def verdict(*arguments, status=0):
    report = json.loads(hwpgo("check", "--json", *LENIENT, *arguments, status=status).stdout)
    return next((row for row in report["checks"] if row["name"] == "unbalanced"), None)


def compiled(folder: Path, source: str, *flags: str) -> Path:
    compiler = "g++" if source.endswith(".cpp") else "clang-22"
    binary = folder / "app"
    run(compiler, "-g", "-Wl,--build-id", *flags, TESTDATA / "balance" / source, "-o", binary)
    return binary


def rewritten(recording: Path, output: Path, choose) -> Path:
    data = PerfData.read(recording)
    others = [item for item in data.records if not isinstance(item, Sample)]
    data.records = others + choose(data.samples)
    return data.write(output)


def cut(samples, depth):
    """Keeps the oldest branches, so that each stack starts where it did."""
    stacks = [sample.branches[-depth:] for sample in samples]
    return [replace(s, branches=b, ip=b[0].target) for s, b in zip(samples, stacks)]


def mostly_after_the_library(samples):
    """As if most samples were taken in the system call. The library lies far above the program."""

    def is_favoured(sample):
        return sample.branches[-1].source - sample.branches[-1].target > 1 << 30

    chance = random.Random(1)
    return cut([s for s in samples if is_favoured(s) or chance.random() < 0.02], 6)


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    folder = tmp_path_factory.mktemp("requests")
    binary = compiled(folder, "requests.c", "-O2")
    true = trace(folder / "true.data", binary, flags=EVERY_BRANCH)
    return binary, true, rewritten(true, folder / "skewed.data", mostly_after_the_library)


def test_stacks_that_start_at_one_place_fail(requests, tmp_path):
    binary, true, skewed = requests
    assert verdict(binary, true)["value"] == 0
    row = verdict(binary, skewed, status=1)
    assert not row["passed"] and row["value"] > 30 and "record again" in row["remedy"]
    assert "FAIL  unbalanced" in hwpgo("check", binary, skewed, status=1).stdout
    assert verdict(binary, skewed, "--max-unbalanced=100")["passed"]

    hwpgo("count", "-o", tmp_path / "counts", skewed)
    assert verdict(binary, tmp_path / "counts", status=1) == row
    assert verdict(binary, convert(binary, skewed, tmp_path / "profile")) is None


@pytest.mark.parametrize("flags", ["-fno-plt", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld"])
def test_returns_from_a_library_are_seen_through_any_stub(flags, tmp_path):
    binary = compiled(tmp_path, "requests.c", "-O2", *flags.split())
    true = trace(tmp_path / "true.data", binary, flags=EVERY_BRANCH)
    # These stacks are too short to hold a return of the program's own.
    skewed = rewritten(true, tmp_path / "skewed", lambda s: cut(mostly_after_the_library(s), 2))
    assert verdict(binary, skewed, status=1)["value"] > 30


@pytest.mark.parametrize("depth", [2, 4, 16])
@pytest.mark.parametrize("number", [40, 600])
def test_chance_and_the_ends_of_stacks_are_allowed_for(requests, depth, number, tmp_path):
    binary, true, _ = requests
    chance = random.Random(2)
    thin = rewritten(true, tmp_path / "thin", lambda s: cut(chance.sample(s, number), depth))
    hwpgo("count", "--sample-period=100003", "-o", tmp_path / "scaled", thin)
    assert verdict(binary, thin)["value"] == verdict(binary, tmp_path / "scaled")["value"] == 0


def test_a_scale_does_not_hide_skew(requests, tmp_path):
    binary, _, skewed = requests
    hwpgo("count", "--sample-period=100003", "-o", tmp_path / "scaled", skewed)
    assert verdict(binary, tmp_path / "scaled", status=1)["value"] > 30


@pytest.mark.parametrize("way", range(4), ids=["longjmp", "context", "signal", "exception"])
def test_calls_that_are_left_in_other_ways_pass(way, tmp_path):
    binary = compiled(tmp_path, "detours.cpp", "-O0")
    recording = trace(tmp_path / "perf.data", binary, str(way), flags=("--period", "7"))
    assert verdict(binary, recording)["value"] == 0


@pytest.mark.parametrize("flags", ["-O2 -mretpoline", "-O2 -static", "-O0"])
def test_other_builds_pass(flags):
    program = build(Build("calls", flags=flags))
    recording = record(program, flags=("--period", "3"))
    assert verdict(program.binary, recording, "--max-without-lines=100")["value"] == 0


def test_it_is_said_why_balance_is_not_judged(requests, tmp_path):
    binary, true, _ = requests
    assert "unchecked" not in hwpgo("check", *LENIENT, binary, true).stdout
    text = hwpgo("check", *LENIENT, "--addresses-only", binary, true).stdout
    assert "unchecked: unbalanced, as the samples show no branches" in text

    (tmp_path / "loop.c").write_text("volatile int n; int main(void) { while (++n < 9999); }")
    run("clang-22", "-O2", "-g", "loop.c", "-o", "loop", cwd=tmp_path)
    whole = trace(tmp_path / "whole.data", tmp_path / "loop", flags=("--period", "31"))
    middle = rewritten(whole, tmp_path / "middle.data", lambda samples: samples[-200:-100])
    text = hwpgo("check", *LENIENT, tmp_path / "loop", middle).stdout
    assert "unchecked: unbalanced, as the samples show no calls" in text
