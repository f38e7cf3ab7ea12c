"""Profiles for gcc, judged by what gcc makes of them and by llvm-profdata's reading.

The expected counts follow from the sources in testdata/gcc, which run 1,000 rounds.
"""

import re
import struct
from pathlib import Path

import pytest
from support.programs import Build, build, record
from support.tools import HWPGO, convert, hwpgo, run

STEPS = Build("steps", "gcc", "-O3")
METERS = Build("meters", "g++")
# Stacks that overlap by one branch give exact line counts.
EVERY_RANGE = ("--period", "31", "--depth", "32")
VERSION_OF_LLVM_PROFDATA = "0x3430372a"


def recorded(recipe):
    program = build(recipe)
    return program.binary, record(program, flags=EVERY_RANGE)


def about(count):
    return pytest.approx(count, rel=0.06)


def version_of(profile):
    magic, version = struct.unpack_from("<4sI", profile.read_bytes())
    assert magic == b"adcg"
    return version


def as_text(binary, recording, folder, *flags):
    flags = ("--format=gcc", "--gcov-version", VERSION_OF_LLVM_PROFDATA, *flags)
    profile = convert(binary, recording, folder / "legacy.afdo", *flags)
    return run("llvm-profdata-22", "merge", "--sample", "--text", "-o", "-", profile).stdout


def functions_in(text):
    """The head count and the body of each function."""
    found = re.findall(r"^(\S+):\d+:(\d+)\n((?: .*\n)*)", text, re.MULTILINE)
    return {name: (int(head), body) for name, head, body in found}


class Rebuild:
    """What gcc says as it compiles a program with its profile."""

    def __init__(self, recipe: Build, folder: Path, *flags: str) -> None:
        profile = convert(*recorded(recipe), folder / "a.afdo", "--format=gcc", *flags)
        dumps = ("-fdump-tree-optimized=annotated", "-fopt-info-optimized=remarks")
        command = (*recipe.command, f"-fauto-profile={profile}", *dumps, *recipe.sources)
        run(*command, "-o", "rebuilt", cwd=folder)
        run(folder / "rebuilt")
        self.annotated = (folder / "annotated").read_text()
        self.remarks = (folder / "remarks").read_text()

    def counts_of_store(self, value: int) -> list[int]:
        """Of the blocks that store it in `sink`, leaving out those whose count is a guess."""
        blocks = re.findall(r"<bb \d+> \[count: (\d+)\]:\n((?:.+\n)*)", self.annotated)
        return sorted({int(count) for count, body in blocks if f"sink ={{v}} {value};" in body})


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return Rebuild(STEPS, tmp_path_factory.mktemp("steps"))


@pytest.fixture(scope="module")
def meters(tmp_path_factory):
    return Rebuild(METERS, tmp_path_factory.mktemp("meters"))


@pytest.mark.parametrize(
    ("value", "counts"),
    [
        pytest.param(41, [250], id="a branch"),
        pytest.param(61, [1000], id="gcc shares the sum among its new clones"),
        pytest.param(71, [125, 250], id="a part is shared among its callers"),
        pytest.param(81, [50], id="inlined code"),
    ],
)
def test_gcc_applies_the_counts_in_c(steps, value, counts):
    assert steps.counts_of_store(value) == [about(count) for count in counts]


@pytest.mark.parametrize(
    ("value", "count"),
    [
        pytest.param(41, 250, id="no linkage name"),
        pytest.param(51, 200, id="a lambda"),
        pytest.param(71, 125, id="an inlined lambda"),
        pytest.param(81, 50, id="an inlined constructor"),
    ],
)
def test_gcc_applies_the_counts_in_cxx(meters, value, count):
    assert meters.counts_of_store(value) == [about(count)]


def test_gcc_inlines_early_what_was_hot_and_inlined(steps, tmp_path):
    remark = r"Inlining inlined/\d+ into step"
    assert re.search(remark, steps.remarks)
    plain = run(*STEPS.command, "-fopt-info-optimized", "-c", *STEPS.sources, cwd=tmp_path)
    assert not re.search(remark, plain.stderr)


def test_gcc_promotes_the_common_target(steps, meters):
    assert re.search(r"Indirect call -> direct call .*=> common", steps.remarks)
    assert re.search(r"Inlined .*Common::read.* into int dispatch", meters.remarks)


def test_gcc_applies_a_profile_from_addresses(tmp_path):
    rebuild = Rebuild(STEPS, tmp_path, "--addresses-only")
    assert rebuild.counts_of_store(61)[0] > 0


@pytest.mark.parametrize("flags", ["-O3", "-O3 -flto", "-O3 -gsplit-dwarf -gdwarf-4"])
def test_copies_are_joined_and_only_calls_count_as_entries(flags, tmp_path):
    binary, recording = recorded(Build("steps", "gcc", flags))
    assert ".constprop." in run("nm", binary).stdout
    text = as_text(binary, recording, tmp_path)
    assert "." not in text
    functions = functions_in(text)
    assert functions["cloned"][0] == 2000 and " 2: 2000\n" in functions["cloned"][1]
    assert functions["drain"][0] == about(1000)
    assert "split" not in functions
    assert re.findall(r" (\w+):\d+", functions["dispatch"][1]) == ["common", "rare"]


def test_huge_counts_are_scaled_to_what_gcc_can_hold(tmp_path):
    binary, recording = recorded(STEPS)
    raw = convert(binary, recording, tmp_path / "raw", "--skip-symbolization")
    raw.write_text(re.sub(r":(\d+)", lambda count: f":{int(count[1]) << 48}", raw.read_text()))
    flags = ("--format=gcc", f"--gcov-version={VERSION_OF_LLVM_PROFDATA}", "-o", tmp_path / "a")
    hwpgo("emit", "--binary", binary, "--unsymbolized-profile", raw, *flags)
    text = run("llvm-profdata-22", "merge", "--sample", "--text", "-o", "-", tmp_path / "a").stdout
    lines = dict(re.findall(r"(\d+): (\d+)", functions_in(text)["branch"][1]))
    assert 2**40 < int(lines["2"]) < 2**50
    assert int(lines["2"]) == about(4 * int(lines["3"]))


def test_the_version_is_that_of_the_compiler_unless_given(tmp_path):
    binary, recording = recorded(STEPS)
    command = ("convert", "--binary", binary, "--format=gcc", "-o", tmp_path / "a", recording)
    assert "warning" not in hwpgo(*command).stderr
    own = version_of(tmp_path / "a")
    for version in {1, 2, 3} - {own}:
        messages = hwpgo(*command, f"--gcov-version={version}").stderr
        assert f"reads only gcov version {own}" in messages
        use = f"-fauto-profile={tmp_path / 'a'}"
        refusal = run(*STEPS.command, use, "-c", *STEPS.sources, cwd=tmp_path, status=1).stderr
        assert f"version {version} does not match {own}" in refusal


def test_probes_and_call_stacks_are_not_used(tmp_path):
    flags = "-O2 -fpseudo-probe-for-profiling -fno-omit-frame-pointer"
    program = build(Build("contexts", flags=flags))
    inputs = (program.binary, record(program, flags=["--call-chains"]))
    explicit = ("--ignore-stack-samples", "--use-dwarf-correlation")
    assert as_text(*inputs, tmp_path) == as_text(*inputs, tmp_path, *explicit) != ""
    result = hwpgo("convert", "--format=gcc", "-o", tmp_path / "a", "--binary", *inputs)
    assert "is not from gcc" in result.stderr


def test_emit_combines_binaries(tmp_path):
    (first, one), (second, other) = recorded(STEPS), recorded(METERS)
    hwpgo("count", "-o", tmp_path / "counts", one, other)
    flags = ("--binary", first, "--binary", second, "--format=gcc")
    hwpgo("emit", *flags, "-o", tmp_path / "both", tmp_path / "counts")
    assert b"one_line\0" in (tmp_path / "both").read_bytes()
    use = (f"-fauto-profile={tmp_path / 'both'}", "-fopt-info-optimized")
    remarks = run(*METERS.command, *use, "-c", *METERS.sources, cwd=tmp_path).stderr
    assert "Indirect call -> direct call" in remarks

    hwpgo("emit", *flags, "--output-dir", tmp_path / "each", tmp_path / "counts")
    alone = convert(first, one, tmp_path / "alone", "--format=gcc")
    assert (tmp_path / "each/steps.prof").read_bytes() == alone.read_bytes()


def test_create_gcov(tmp_path):
    binary, recording = recorded(STEPS)
    links = {"create_gcov": HWPGO, "data.binary": binary, "perf.data": recording}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    run("./create_gcov", cwd=tmp_path)
    expected = convert(binary, recording, tmp_path / "expected", "--format=gcc")
    assert (tmp_path / "fbdata.afdo").read_bytes() == expected.read_bytes()

    files = (f"--binary={binary}", f"--profile={recording}", "--gcov=a.afdo")
    run("./create_gcov", *files, "-gcov_version=0x1", "--use_lbr=false", cwd=tmp_path)
    assert version_of(tmp_path / "a.afdo") == 1
    refusal = run("./create_gcov", "--llc_misses", cwd=tmp_path, status=2).stderr
    assert "--llc_misses" in refusal


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--format=gcc --gcov-version=4", 'unknown gcov version "4"'),
        ("--format=gcc --gcov-version=2x", 'unknown gcov version "2x"'),
        ("--gcov-version=2", "needs --format gcc"),
        ("--format=gcc --mispredict-output=b", "leave out --mispredict-output"),
    ],
)
def test_misuse(flags, message, tmp_path):
    command = ("convert", "--binary=app", "-o", "a", *flags.split(), "perf.data")
    assert message in hwpgo(*command, status=2, cwd=tmp_path).stderr
