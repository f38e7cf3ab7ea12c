"""A fault is reported as what it is, by handlers that allocate nothing, and leaves nothing."""

import json
import os
import resource
import signal

import pytest

from support.programs import TESTDATA
from support.tools import hwpgo, run

# The sanitizers bring handlers and an allocator of their own.
pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def crasher(tmp_path_factory):
    library = tmp_path_factory.mktemp("crasher") / "crasher.so"
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", TESTDATA / "faults/crasher.c", "-o", library)
    return library


@pytest.fixture
def crash(crasher, binary, recording, tmp_path):
    def convert(how, status, *flags):
        result = hwpgo(
            *("convert", "--binary", binary, "--output-dir", tmp_path / "a/b", *flags, recording),
            env=dict(os.environ, LD_PRELOAD=str(crasher), CRASH=str(how)),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
            status=status,
        )
        assert not (tmp_path / "a").exists()
        return result.stderr

    return convert


@pytest.mark.parametrize("how", ["signal", "null", "libdw-wild", "libdw-with-memory"])
def test_a_segmentation_fault_stays_one_whatever_errno_holds(how, crash):
    assert "memory" not in crash(how, -signal.SIGSEGV)


def test_so_does_an_abort(crash):
    assert "memory" not in crash("abort", -signal.SIGABRT)
    assert "Assertion `strcmp" in crash("assertion", -signal.SIGABRT)


def last_events(messages):
    *_, error, result = map(json.loads, messages.splitlines())
    assert (result["type"], result["status"], result["exit_code"]) == ("result", "failed", 1)
    return error


def test_libdw_using_a_failed_allocation_is_a_lack_of_memory(crash):
    assert crash("libdw", 1) == "hwpgo: error: out of memory\n"
    assert last_events(crash("libdw", 1, "--progress=json"))["code"] == "no-memory"
