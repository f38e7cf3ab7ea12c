"""A recorded program behaves as it does alone."""

import os
import pty
import re
import select
import signal

import pytest

from support.recorder import OFTEN, program, record, recorder, started, status_field, wait_until
from support.tools import TIMEOUT_SECONDS, run

STRESS_RUNS = int(os.environ.get("HWPGO_STRESS_RUNS", 30))


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


def test_input_output_and_status(data):
    result = record(data, "--", "sh", "-c", "cat; echo oh >&2; exit 7", input="a\nb", status=7)
    assert result.stdout == "a\nb"
    assert result.stderr.startswith("oh\n")


@pytest.mark.parametrize("name", ["SIGSEGV", "SIGKILL", "SIGTRAP", "SIGINT", "SIGPIPE"])
def test_death_by_a_signal(name, data, tmp_path):
    number = signal.Signals[name]
    record(data, "--", "sh", "-c", f"kill -{number:d} $$", status=-number, cwd=tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        ("grep", "-E", "^Sig(Blk|Ign)|^Umask|^Cpus_allowed:", "/proc/self/status"),
        ("ls", "/proc/self/fd"),
        # A sanitizer in the recorder changes the limit on core files.
        ("sed", "/core file/d", "/proc/self/limits"),
        ("env",),
        ("sh", "-c", "env -i A=b LD_PRELOAD= env; python3 -c 'import os; os.system(\"env\")'"),
    ],
    ids=lambda command: command[0],
)
@pytest.mark.parametrize("is_unusual", [False, True], ids=["usual", "unusual"])
def test_inherited_state(command, is_unusual, data):
    def prepare():
        if is_unusual:
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTRAP, signal.SIGUSR1])
            for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGPIPE):
                signal.signal(number, signal.SIG_IGN)
            os.dup2(1, 9)
            os.close(0)

    def without_agent_signal(result):
        """posix_spawn leaves signal 32 ignored, and the agent catches it."""
        return re.sub(
            r"(?<=SigIgn:\t)\w+", lambda mask: f"{int(mask[0], 16) & ~(1 << 31):x}", result.stdout
        )

    options = {"preexec_fn": prepare, "close_fds": False}
    recorded, alone = record(data, "--", *command, **options), run(*command, **options)
    assert without_agent_signal(recorded) == without_agent_signal(alone)


@pytest.mark.parametrize("company", [(), ("threaded",)], ids=["single", "threaded"])
@pytest.mark.parametrize(
    "scenario",
    [
        "waits",
        "socket-timeout",
        "pipe-writes",
        "socket-writes",
        "zero-reads",
        "true-interruptions",
        "own-traps",
    ],
)
def test_system_calls_and_signals_are_undisturbed(scenario, company, data):
    record(data, *OFTEN, "--", program("undisturbed"), scenario, *company)


def test_dd_copies_whole_blocks(data):
    command = ("dd", "if=/dev/zero", "of=/dev/null", "bs=4M", "count=500")
    messages = record(data, *OFTEN, "--", *command, env={"PATH": os.defpath}).stderr
    assert "500+0 records in\n500+0 records out" in messages


def test_stress(data):
    mixed = program("mixed")
    alone = run(mixed, status=42).stdout
    for number in range(STRESS_RUNS):
        flags = OFTEN if number % 2 else ()
        assert record(data, *flags, "--", mixed, status=42).stdout == alone


COUNT_SIGNALS = """
import signal
wanted = [signal.SIGRTMIN, signal.SIGRTMIN + 1]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(flush=True)
count = 0
while signal.sigwait(wanted) == signal.SIGRTMIN:
    count += 1
print(count)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["recorder", "group"])
def test_a_signal_reaches_the_command_once(send, data):
    with started(*recorder(data, "--", "python3", "-c", COUNT_SIGNALS)) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[0] == "1\n"


def test_a_signal_for_the_parent_does_not_come_back(data):
    script = "kill -USR1 $PPID; sleep 0.1; echo alive"
    assert record(data, "--", "sh", "-c", script).stdout == "alive\n"


def test_command_that_stops_itself_is_continued_from_outside(data):
    with started(*recorder(data, "--", "sh", "-c", "echo $$; kill -STOP $$; echo on")) as process:
        command = int(process.stdout.readline())
        wait_until(lambda: status_field(process.pid, "State") == "T")
        assert status_field(command, "State") in ("t", "T")
        os.kill(command, signal.SIGCONT)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[0] == "on\n"
        assert process.returncode == 0


class Terminal:
    """An interactive shell on a pseudo-terminal."""

    def __init__(self):
        self.shell, self.descriptor = pty.fork()
        if self.shell == 0:
            os.execvp("env", ["env", "--default-signal", "PS1=prompt>", "bash", "--norc", "-i"])
        self.unread = ""

    def type(self, keys, expect):
        os.write(self.descriptor, keys.encode())
        while expect not in self.unread:
            assert select.select([self.descriptor], [], [], TIMEOUT_SECONDS)[0], self.unread
            self.unread += os.read(self.descriptor, 4096).decode()
        self.unread = self.unread.split(expect, 1)[1]


@pytest.fixture
def terminal():
    terminal = Terminal()
    terminal.type("", expect="prompt>")
    yield terminal
    os.close(terminal.descriptor)
    os.waitpid(terminal.shell, 0)


def test_ctrl_z_fg_and_ctrl_c(terminal, data):
    command = " ".join(recorder(data, "--", "tr", "a-z", "A-Z"))
    terminal.type(f"{command}\n", expect="\n")
    terminal.type("first\n", expect="FIRST")
    for _ in range(10):
        terminal.type("\x1a", expect="Stopped")
        terminal.type("", expect="prompt>")
        terminal.type("fg\n", expect="A-Z")
        terminal.type("again\n", expect="AGAIN")
    terminal.type("\x03", expect="samples:")
    terminal.type("", expect="prompt>")
    terminal.type("echo status $?\n", expect="status 130")


def test_background_job_stops_when_it_reads_the_terminal(terminal, data):
    command = " ".join(recorder(data, "--", "tr", "a-z", "A-Z"))
    terminal.type(f"set -b; {command} &\n", expect="Stopped")
    terminal.type("", expect="A-Z")
    terminal.type("fg\n", expect="A-Z")
    terminal.type("word\n", expect="WORD")
    terminal.type("\x04", expect="samples:")
