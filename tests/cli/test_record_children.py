"""Brief children that cannot inherit the agent are sampled, or else the summary tells of them."""

import re

import pytest

from support.recorder import OFTEN, program, record, recorder, samples_by_thread
from support.tools import run

STARTS = pytest.mark.parametrize(
    "way, flags", [("spawn", "-static"), ("system", ""), ("popen", ""), ("system", "-static")]
)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


def command(way, flags):
    child = program("starter", flags)
    return program("starter"), way, child if way == "spawn" else f"{child} child"


@STARTS
def test_they_are_sampled(way, flags, data):
    record(data, *OFTEN, "--", *command(way, flags))
    assert len(samples_by_thread(data, "churn")) > 30, "of 100, which each run for a tick or more"


@pytest.mark.parametrize("way, flags", [("spawn", "-static"), ("popen", "")])
def test_without_ptrace_they_are_told_of(way, flags, data):
    messages = run(program("no-ptrace"), *recorder(data, "--", *command(way, flags))).stderr
    assert re.search(r"0\.[1-9]\d s of user time was not sampled.*starter.*children", messages)


@pytest.mark.parametrize("preloads", [{}, {"LD_PRELOAD": "libm.so.6"}], ids=["plain", "preloads"])
def test_shell_keeps_its_surroundings(preloads, data):
    script = 'echo "$0" $#; env; ls /proc/self/fd; exec grep -E "SigBlk|Tracer" /proc/$$/status'
    words = (program("starter"), "once", script)
    environment = {"PATH": "/usr/bin:/bin", **preloads}
    alone = run(*words, env=environment).stdout
    assert record(data, "--", *words, env=environment).stdout == alone
