"""What a report says of functions, lines and branches, against LLVM's tools and perf."""

import functools
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support.builds import BUILDS
from support.perf_data import PerfData
from support.profgen import PROFDATA
from support.programs import Build, build, build_and_record, record
from support.reports import report, saved, with_mispredictions
from support.tools import convert, hwpgo, perf_script, run

PLACED = {
    name: BUILDS[name]
    for name in ("c-flow-sensitive", "c-line-tables", "c-thinlto", "c-gcc-shared-dwarf3", "cxx-gcc")
} | {"c-split": Build("calls", flags="-O2 -gsplit-dwarf")}
FIXED_ADDRESS = BUILDS["c-O3-lld-fixed"]


def inline_stacks(binary, addresses):
    """For each address, its frames from llvm-symbolizer, innermost first."""
    command = ("llvm-symbolizer-22", "--output-style=JSON", "--no-demangle", "--obj", binary)
    answers = run(*command, input="".join(f"{each:#x}\n" for each in addresses)).stdout
    return [json.loads(line)["Symbol"] for line in answers.splitlines()]


@functools.cache
def resolved(path):
    return Path(path).resolve()


def place_of(frame):
    return resolved(frame["FileName"]), frame["Line"]


def counts_by_place(rows):
    return {(resolved(row["file"]), row["line"]): row["count"] for row in rows if row["line"]}


def add_up_by_place(binary, counts):
    places = Counter()
    for stack, count in zip(inline_stacks(binary, counts), counts.values()):
        if stack[0]["Line"]:
            places[place_of(stack[0])] += count
    return dict(places)


@pytest.mark.parametrize("name", PLACED)
def test_hot_lines_are_lines_of_their_functions(name):
    binary, recording = build_and_record(PLACED[name])
    listing = run("llvm-objdump-22", "--disassemble", binary).stdout
    addresses = [int(found, 16) for found in re.findall(r"(?m)^ +(\w+): ", listing)]
    symbols_by_place = defaultdict(set)
    for stack in inline_stacks(binary, addresses):
        for frame in stack:
            symbols_by_place[place_of(frame)].add(frame["FunctionName"].split(".llvm.")[0])
    lines = report("--binary", binary, recording)["lines"]
    placed = [row for row in lines if row["line"]]
    assert len(placed) > 0.9 * len(lines) > 20
    for row in placed:
        file = resolved(row["file"])
        symbols = symbols_by_place[file, row["line"]]
        # gcc's debug info and its symbol table, which the symbolizer prefers, differ in names.
        assert symbols if "gcc" in name else row["symbol"] in symbols
        assert row["source"] == file.read_text().split("\n")[row["line"] - 1]


def test_hot_functions_and_their_names(tmp_path):
    binary, recording = build_and_record(BUILDS["cxx-clang22"])
    profile = convert(binary, recording, tmp_path / "shapes.prof")
    shown = run(PROFDATA, "show", "--sample", "--json", profile).stdout
    expected = {each["name"]: (each["total"], each["head"]) for each in json.loads(shown)}
    functions = [each for each in report(profile)["functions"] if each["total"]]
    assert {each["symbol"]: (each["total"], each["entries"]) for each in functions} == {
        symbol: counts for symbol, counts in expected.items() if counts[0]
    }
    names = run("c++filt", *(each["symbol"] for each in functions)).stdout.splitlines()
    assert [each["name"] for each in functions] == names


def test_a_program_and_its_library(tmp_path):
    program = build(Build("calls", shared=True))
    recording = record(program)
    both = ["--binary", program.executable, "--binary", program.binary]
    profile = tmp_path / "both.prof"
    hwpgo("convert", *both, "-o", profile, recording)

    def lines_with_source(*arguments):
        rows = report(*arguments, profile)["lines"]
        return {(row["file"], row["line"], row["source"]) for row in rows if row["source"]}

    of_program, of_library = lines_with_source(*both[:2]), lines_with_source(*both[2:])
    assert of_program and of_library
    assert lines_with_source(*both) == lines_with_source(*both, recording)
    assert lines_with_source(*both) == of_program | of_library
    assert lines_with_source(program.binary) == of_library
    assert "lacks" not in hwpgo("report", *both, profile).stderr
    assert report(*both, recording)["lines"] == report(*both, profile)["lines"]


def test_mispredictions_from_branch_flags(tmp_path):
    binary, recording = build_and_record(FIXED_ADDRESS)
    flagged = with_mispredictions(recording, tmp_path / "flagged.data")
    text = PerfData.read(recording).mapping_of(binary)
    stacks = " ".join(perf_script(flagged, "-F", "brstack"))
    sources = [int(found, 16) for found in re.findall(r"0x(\w+)/0x\w+/M/", stacks)]
    missed = Counter(each for each in sources if 0 <= each - text.start < text.length)

    result = report("--binary", binary, "--mispredicts", flagged)["mispredicts"]
    assert (result["evidence"], result["total"]) == ("flags", missed.total())
    assert counts_by_place(result["lines"]) == add_up_by_place(binary, missed)
    assert {"conditional", "return"} <= {row["kind"] for row in result["lines"]}
    assert all(row["count"] <= row["taken"] for row in result["lines"])

    worst = next(row for row in result["lines"] if row["line"])
    shown = hwpgo("report", "--binary", binary, "--mispredicts", flagged).stdout
    assert f"{Path(worst['file']).name}:{worst['line']} " in shown
    assert worst["source"].strip() in shown


def test_mispredictions_from_an_event(tmp_path):
    binary, recording = build_and_record(FIXED_ADDRESS)
    script = "\n".join(perf_script(recording, "--show-mmap-events", "-F", "pid,event,ip")) + "\n"
    taken = "br_inst_retired.near_taken"
    missed = saved(tmp_path / "missed.script", script.replace(taken, "branch-misses"))
    lines = [line.split() for line in perf_script(recording, "-F", "ip,dso")]
    hits = Counter(int(ip, 16) for ip, module in lines if module == f"({binary})")

    hwpgo("count", "-o", tmp_path / "missed.counts", missed)
    for given in ([missed], [tmp_path / "missed.counts"], ["--mispredict-event", taken, recording]):
        result = report("--binary", binary, "--mispredicts", *given)["mispredicts"]
        assert (result["evidence"], result["total"]) == ("event", hits.total())
        assert counts_by_place(result["lines"]) == add_up_by_place(binary, hits)

    for event in ("br_misp_retired.cond:upp", "BR_MISP_RETIRED.NEAR_TAKEN_PS"):
        named = saved(tmp_path / "named.script", script.replace(taken, event))
        assert report("--binary", binary, "--mispredicts", named)["mispredicts"] == result

    # The tracer samples the targets of branches, as an imprecise event would.
    assert "precise event" in hwpgo("report", "--binary", binary, "--mispredicts", missed).stderr
