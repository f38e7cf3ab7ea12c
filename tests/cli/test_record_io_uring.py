"""No timer ends a wait of io_uring, however the program makes its calls."""

import re

import pytest

from support import recorder as support
from support.recorder import program, record, recorder, started
from support.tools import TIMEOUT_SECONDS, convert_to_text

# A pause lasts longer than the program's timeouts, and so would hide a wait that it had ended.
SOMETIMES = ("-F", 150)
# The library comes before the source on the command line, so it is asked for by a symbol.
ARCHIVE = "-Wl,-u,io_uring_queue_init,-u,io_uring_submit_and_wait -l:liburing.a"
WAYS = {
    "shared": "-luring",
    "archive": ARCHIVE,
    "static": f"-static {ARCHIVE}",
    "libc": "-DWITHOUT_LIBURING",
    "static-libc": "-static -DWITHOUT_LIBURING",
}
LINKING = pytest.mark.parametrize("flags", WAYS.values(), ids=WAYS)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


@LINKING
@pytest.mark.parametrize("scenario", ["at-once", "plain-calls-first"])
def test_command(scenario, flags, data):
    record(data, *SOMETIMES, "--", program("rings", flags), scenario)
    assert support.samples_by_thread(data, "churn").total() > 0


def test_static_program_without_rings_gives_segments(data, tmp_path):
    """Without them, the function before each system call gets far more than the one after it."""
    binary = program("even", "-static")
    record(data, "--", binary, "system-calls")
    entries = dict(re.findall(r"^(\w+):\d+:(\d+)$", convert_to_text(binary, data, tmp_path), re.M))
    assert 1 / 1.5 < int(entries["after"]) / int(entries["before"]) < 1.5


def test_command_that_replaces_one_which_gave_segments(data):
    script = 'for i in $(seq 30000); do : </dev/null; done; exec "$0" at-once'
    record(data, *SOMETIMES, "--", "sh", "-c", script, program("rings", "-luring"))


@LINKING
def test_running_program(flags, data):
    with started(program("rings", flags), "on-demand") as process:
        with started(*recorder(data, *SOMETIMES, "--pid", process.pid)) as attached:
            support.wait_until(lambda: support.has_timers(process.pid))
            messages = process.communicate("x", timeout=TIMEOUT_SECONDS)[1]
            assert process.returncode == 0, messages
            assert attached.wait(TIMEOUT_SECONDS) == 0
    assert support.samples_by_thread(data, "churn").total() > 0
