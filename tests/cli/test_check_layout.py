"""hwpgo check says whether a recording is dense enough for layout."""

import json
import random
from dataclasses import replace

import pytest

from support.counts_file import count
from support.perf_data import PerfData
from support.perf_records import Branch, Sample
from support.programs import Build, build, record
from support.recorder import OFTEN
from support.recorder import record as record_in_software
from support.tools import hwpgo, run

BLOCKS, BLOCK_SIZE, RANGES = 4096, 32, 31
# Each block ends in a jump that may go to any other.
SOURCE = f"""
volatile int n;
void wide(void) {{
    __asm__(".rept {BLOCKS}\\n.fill {BLOCK_SIZE - 2}, 1, 0x90\\njmp *%rax\\n.endr");
}}
int main(void) {{ while (++n < 100000000); }}
"""
FOR_PGO = ("--min-counts=0", "--min-depth=0", "--min-agreement=0")


def check(*arguments, status=0):
    return json.loads(hwpgo("check", "--json", *arguments, status=status).stdout)


class Program:
    """Makes up recordings in which blocks of known size are seen a known number of times."""

    def __init__(self, folder):
        self.binary = folder / "wide"
        (folder / "wide.c").write_text(SOURCE)
        run("clang-22", "-O2", "-g", "-no-pie", folder / "wide.c", "-o", self.binary)
        self.real = folder / "real.data"
        record_in_software(self.real, *OFTEN, "--", self.binary)
        samples = PerfData.read(self.real).samples
        self.model = next(each for each in reversed(samples) if len(each.branches) == RANGES + 1)
        symbols = [line.split() for line in run("nm", self.binary).stdout.splitlines()]
        self.start = next(int(row[0], 16) for row in symbols if row[-1] == "wide")

    def sample(self, blocks, period=None):
        starts = [self.start + BLOCK_SIZE * block for block in (0, *blocks, 0)]
        jumps = [Branch(old + BLOCK_SIZE - 2, new) for old, new in zip(starts, starts[1:])]
        period = period or self.model.period
        return replace(self.model, ip=self.start, branches=tuple(jumps[::-1]), period=period)

    def hot_loop(self, samples):
        return [self.sample([0] * RANGES)] * samples

    def walk(self, samples):
        chance = random.Random(1)
        return [self.sample(chance.choices(range(1, BLOCKS), k=RANGES)) for _ in range(samples)]

    def sightings(self):
        return [self.sample([block], self.model.period // RANGES) for block in range(1, BLOCKS)]

    def write(self, path, samples):
        data = PerfData.read(self.real)
        data.records = [item for item in data.records if not isinstance(item, Sample)] + samples
        return data.write(path)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("wide"))


def test_a_small_program_passes_without_debug_info(tmp_path):
    built = build(Build("calls"))
    recording = record(built, flags=("--period", "3"))
    verdict = check(built.binary, recording)["layout"]
    assert verdict["dense"] and verdict["length_needed"] == 1
    assert "\nlayout:    dense enough" in hwpgo("check", built.binary, recording).stdout

    bare = tmp_path / built.binary.name
    run("objcopy", "--strip-debug", built.binary, bare)
    for samples in (recording, count(tmp_path / "counts", recording)):
        report = check("--layout", "--binary", bare, samples)
        assert report["layout"] == verdict and report["profile"] is None
        assert [row["name"] for row in report["checks"]][-1] == "layout"


def test_a_binary_without_debug_info_is_told_of_the_option(tmp_path):
    (tmp_path / "loop.c").write_text(SOURCE)
    run("clang-22", "-O2", tmp_path / "loop.c", "-o", tmp_path / "loop")
    record_in_software(tmp_path / "perf.data", *OFTEN, "--", tmp_path / "loop")
    assert "--layout" in hwpgo("check", tmp_path / "loop", tmp_path / "perf.data", status=1).stderr
    assert "PASS  layout" in hwpgo("check", "--layout", tmp_path / "perf.data").stdout


def test_the_share_is_of_the_code_seen_at_most_three_times(program, tmp_path):
    """A hundred stacks' blocks are seen 3 times each, and those of 30 stacks 4 times."""
    stacks = [program.sample(range(first, first + RANGES)) for first in range(0, 4030, RANGES)]
    recording = program.write(tmp_path / "perf.data", stacks[:100] * 3 + stacks[100:] * 4)
    verdict = check("--layout", program.binary, recording, status=1)["layout"]
    assert verdict["value"] == round(100 * 300 / 420, 1)
    assert check("--layout", "--max-thin=72", program.binary, recording)["layout"]["dense"]


def test_a_hot_loop_hides_nothing_and_only_the_option_makes_it_fail(program, tmp_path):
    thin = program.write(tmp_path / "thin.data", program.hot_loop(20000) + program.walk(100))
    report = check(*FOR_PGO, program.binary, thin)
    length = report["layout"]["length_needed"]
    assert not report["layout"]["dense"] and report["length_needed"] == 1
    text = hwpgo("check", *FOR_PGO, program.binary, thin).stdout
    assert f"too thin, so record about {length} times as long" in text

    profile = tmp_path / "wide.prof"
    hwpgo("convert", "--binary", program.binary, "-o", profile, thin)
    report = check("--layout", *FOR_PGO, program.binary, profile, thin, status=1)
    passed = {row["name"]: row["passed"] for row in report["checks"]}
    assert [name for name in passed if not passed[name]] == ["layout"] and "stale" in passed
    assert report["length_needed"] == length

    assert 2 <= length <= 30
    longer = program.hot_loop(20000) + program.walk(100 * length)
    check("--layout", program.binary, program.write(tmp_path / "longer.data", longer))


@pytest.mark.parametrize("walks, status", [(100, 1), (2000, 0)])
def test_a_scale_changes_no_verdict(program, walks, status, tmp_path):
    samples = program.hot_loop(1000) + program.walk(walks)
    fixed = program.write(tmp_path / "fixed.data", samples)
    expected = check("--layout", program.binary, fixed, status=status)["layout"]
    for period in (7, 1000003, "auto"):
        counts = count(tmp_path / "counts", f"--sample-period={period}", fixed)
        assert check("--layout", program.binary, counts, status=status)["layout"] == expected

    # As with `perf record -F`, which starts from a period of 1.
    chance = random.Random(2)
    samples = [replace(each, period=each.period * chance.randint(8, 12)) for each in samples]
    samples[-1] = replace(samples[-1], period=1)
    varying = program.write(tmp_path / "varying.data", samples)
    counts = count(tmp_path / "counts", "--sample-period=auto", varying)
    check("--layout", program.binary, counts, status=status)


@pytest.mark.parametrize("walks, status", [(0, 0), (300, 1)])
def test_scouting_changes_no_verdict(program, walks, status, tmp_path):
    samples = program.hot_loop(1000) + program.walk(walks)
    plain = program.write(tmp_path / "plain.data", samples)
    expected = check("--layout", program.binary, plain, status=status)["layout"]
    scouted = program.write(tmp_path / "scouted.data", samples + program.sightings())
    for source in (scouted, count(tmp_path / "counts", "--sample-period=1000003", scouted)):
        assert check("--layout", program.binary, source, status=status)["layout"] == expected


def test_a_few_samples_in_one_loop_prove_nothing(program, tmp_path):
    recording = program.write(tmp_path / "perf.data", program.hot_loop(20))
    verdict = check("--layout", program.binary, recording, status=1)["layout"]
    assert not verdict["dense"] and verdict["length_needed"] == 10


def test_a_profile_alone_does_not_tell(program, tmp_path):
    profile = tmp_path / "wide.prof"
    hwpgo("convert", "--binary", program.binary, "-o", profile, program.real)
    assert check(*FOR_PGO, profile)["layout"] is None
    assert "needs a recording" in hwpgo("check", "--layout", profile, status=2).stderr
