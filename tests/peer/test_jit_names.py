"""`hwpgo inspect` names generated code as `perf script` does, in recordings made here."""

import re
import shutil
from collections import Counter
from pathlib import Path

from support.inspection import inspect
from support.programs import TESTDATA
from support.tools import hwpgo, perf_script, run


def record_generator(folder, kind):
    """The recording, and the pid of the parent."""
    program, recording = folder / "generator", folder / "perf.data"
    run("gcc", "-O1", "-o", program, TESTDATA / "jit/generator.c")
    flags = ["-o", recording, "-e", "cpu-clock:u", "-F", 2000, "-k", "mono"]
    return recording, int(run("perf", "record", *flags, program, kind, cwd=folder).stdout)


def names_from_perf(recording):
    pattern = r" *(\d+) +\w+ (.*) \(.*/(?:perf-\d+\.map|jitted-[\d-]+\.so)\)"
    lines = perf_script(recording, "-F", "pid,ip,sym,dso")
    matches = filter(None, (re.fullmatch(pattern, line) for line in lines))
    return Counter((int(match[1]), match[2]) for match in matches)


def names_from_hwpgo(recording, *flags):
    report, warnings = inspect(recording, *flags)
    assert warnings == []
    return {
        (process["pid"], function["name"]): function["samples"]
        for process in report["jit"]["processes"]
        for function in process["functions"]
    }


def test_perf_map(tmp_path):
    recording, pid = record_generator(tmp_path, "map")
    perf_map = Path(f"/tmp/perf-{pid}.map")
    try:
        expected = names_from_perf(recording)
        assert sorted(name for _, name in expected) == ["first", "first", "second one"]
        assert names_from_hwpgo(recording) == expected
    finally:
        moved = Path(shutil.move(perf_map, tmp_path))
    assert names_from_hwpgo(recording) == {}
    assert names_from_hwpgo(recording, "--jit-dir", tmp_path) == expected
    renamed = moved.rename(tmp_path / "names.txt")
    assert names_from_hwpgo(recording, "--perf-map", renamed) == expected

    jit = inspect(recording, "--perf-map", renamed)[0]["jit"]
    assert (jit["samples"], jit["mappings"], jit["regions"]) == (expected.total(), 1, 2)


def test_jitdump(tmp_path):
    recording, pid = record_generator(tmp_path, "dump")
    injected = tmp_path / "injected.data"
    run("perf", "inject", "--jit", "-i", recording, "-o", injected, cwd=tmp_path)
    expected = names_from_perf(injected)
    assert sorted(name for _, name in expected) == ["first", "first", "replacement", "second one"]
    assert names_from_hwpgo(recording) == expected
    assert names_from_hwpgo(injected, "--jit-dir", tmp_path) == expected
    assert f"jit-{pid}.dump, by time" in hwpgo("inspect", recording).stdout

    renamed = (tmp_path / f"jit-{pid}.dump").rename(tmp_path / "elsewhere")
    assert "--jitdump" in inspect(recording)[1][0]
    assert names_from_hwpgo(recording, "--jitdump", renamed) == expected
