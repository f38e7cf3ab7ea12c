"""clang applies the counts of the functions that it makes itself, or else `check` fails."""

import json
import re
from pathlib import Path

import pytest

from support.profgen import profgen
from support.programs import EVERY_BRANCH, TESTDATA, trace
from support.tools import convert, hwpgo, run

ROUNDS = 4000
EVERY = {"fourth": 4, "fifth": 5, "eighth": 8, "tenth": 10}
COMPILERS = ["clang-19", "clang-22"]
SPLITTING = "-mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=0"


class Example:
    """A program of testdata/derived, with a recording of its every branch."""

    def __init__(self, folder: Path, compiler: str, name: str, flags: str, *arguments: int):
        self.folder = folder
        self.source = TESTDATA / "derived" / name
        debug = ["-gline-tables-only", "-fdebug-info-for-profiling"]
        self.command = [compiler, "-O2", "-fno-unroll-loops", *debug, *flags.split()]
        self.binary = folder / "app"
        run(*self.command, "-c", self.source, "-o", "app.o", cwd=folder)
        runtime = TESTDATA / "derived/one_thread.c"
        run(compiler, "-O2", "-Wl,--build-id", "app.o", runtime, "-o", "app", cwd=folder)
        self.recording = trace(folder / "perf.data", self.binary, *arguments, flags=EVERY_BRANCH)
        self.profile = convert(self.binary, self.recording, folder / "app.prof")

    def line_of(self, nth: str) -> int:
        lines = self.source.read_text().splitlines()
        return next(i for i, line in enumerate(lines, 1) if f"/* every {nth} */" in line)

    def is_applied(self, nth: str, profile: Path | None = None) -> bool:
        """Whether clang gives the line the count that the loop makes it have."""
        flags = [f"-fprofile-sample-use={profile or self.profile}", "-Rpass-analysis=sample"]
        remarks = run(*self.command, *flags, "-c", self.source, cwd=self.folder).stderr
        counts = re.findall(rf"{self.source.name}:{self.line_of(nth)}:.*Applied (\d+)", remarks)
        return str(ROUNDS // EVERY[nth]) in counts

    def theirs(self) -> Path:
        return profgen(self.binary, self.folder / "theirs", "--perfdata", self.recording)

    def check(self, *inputs: Path, status: int) -> dict:
        arguments = ["--json", "--min-counts=0", *inputs]
        return json.loads(hwpgo("check", *arguments, status=status).stdout)

    def assert_only_ours_works(self, *nths: str) -> None:
        theirs = self.theirs()
        for nth in nths:
            assert self.is_applied(nth) and not self.is_applied(nth, theirs)
        self.check(self.binary, self.profile, status=0)
        misfits = self.check(self.binary, theirs, status=1)["misfits"]
        assert misfits[0]["fault"] == "unreachable"

    def assert_reported_in_place(self, *nths: str) -> None:
        report = hwpgo("report", "--json", "--binary", self.binary, self.profile).stdout
        counts = {row["line"]: row["count"] for row in json.loads(report)["lines"]}
        for nth in nths:
            assert counts[self.line_of(nth)] == ROUNDS // EVERY[nth]


@pytest.mark.parametrize("flags", ["", "-g", "-funique-internal-linkage-names"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_openmp_region(compiler, flags, tmp_path):
    example = Example(tmp_path, compiler, "regions.c", f"-fopenmp {flags}", 0)
    example.assert_only_ours_works("fourth")
    example.assert_reported_in_place("fourth")


@pytest.mark.parametrize("flags", ["", "-g"])
def test_a_region_that_was_recorded_with_call_stacks(flags, tmp_path):
    frames = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
    example = Example(tmp_path, "clang-22", "regions.c", f"-fopenmp {frames} {flags}", 0)
    trace(example.recording, example.binary, 0, flags=[*EVERY_BRANCH, "--call-chains"])
    convert(example.binary, example.recording, example.profile)
    assert example.is_applied("fourth")
    example.check(example.binary, example.profile, status=0)


def test_two_regions_of_a_function_need_full_debug_info(tmp_path):
    example = Example(tmp_path, "clang-22", "regions.c", "-fopenmp", 1)
    assert example.is_applied("eighth") != example.is_applied("tenth")
    example.assert_reported_in_place("eighth", "tenth")
    hashed = convert(example.binary, example.recording, tmp_path / "hashed", "--use-md5")
    for inputs in ([example.profile], [example.recording], [example.binary, hashed]):
        report = example.check(*inputs, status=1)
        (failed,) = [row for row in report["checks"] if not row["passed"]]
        assert failed["name"] == "stale" and "build with -g" in failed["remedy"]
    arguments = ["--binary", example.binary, "-o", tmp_path / "again", example.recording]
    assert "clang will not apply" in hwpgo("convert", *arguments).stderr

    example = Example(tmp_path, "clang-22", "regions.c", "-fopenmp -g", 1)
    example.assert_only_ours_works("eighth", "tenth")
    example.assert_reported_in_place("eighth", "tenth")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_openmp_task_has_counts_only_for_what_it_calls(compiler, tmp_path):
    example = Example(tmp_path, compiler, "regions.c", "-fopenmp", 2)
    assert example.is_applied("fifth") and not example.is_applied("fifth", example.theirs())
    report = example.check(example.binary, example.profile, status=1)
    assert report["misfits"][0]["symbol"] == ".omp_task_entry."
    assert "OpenMP task" in report["checks"][-1]["remedy"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_clones_and_split_parts(compiler, tmp_path):
    example = Example(tmp_path, compiler, "parts.c", SPLITTING)
    assert "split.cold.1" in run("nm", example.binary).stdout
    example.assert_only_ours_works("fourth", "fifth")
    example.assert_reported_in_place("fourth", "fifth")
    assert example.check(example.binary, example.profile, status=0)["misfits"] == []


def test_an_inlined_coroutine_and_its_awaiter(tmp_path):
    example = Example(tmp_path, "clang-22", "awaits.cpp", "-std=c++20 -fno-exceptions")
    example.assert_only_ours_works("fourth", "fifth")


def test_clang_19_passes_over_a_coroutine(tmp_path):
    example = Example(tmp_path, "clang-19", "awaits.cpp", "-std=c++20 -fno-exceptions")
    assert example.is_applied("fifth") and not example.is_applied("fourth")
    report = example.check(example.binary, example.profile, status=1)
    assert "before clang 22 a coroutine" in report["checks"][-1]["remedy"]
