"""Times commands against each other on a machine whose speed drifts.

They take short turns, so that each meets the same conditions.
"""

import contextlib
import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence

TURN_SECONDS = 0.025


class Runner:
    """A command and its descendants, which run only during their turns."""

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command
        self.wall_seconds = 0.0
        self.cpu_seconds = 0.0
        self.output = tempfile.TemporaryFile()
        self.messages = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command],
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.messages,
            process_group=0,
        )
        os.waitpid(self.process.pid, os.WUNTRACED)
        self.exit_notice = os.pidfd_open(self.process.pid)

    def is_done(self) -> bool:
        return self.process.returncode is not None

    def take_turn(self) -> None:
        start = time.perf_counter()
        os.killpg(self.process.pid, signal.SIGCONT)
        has_exited = select.select([self.exit_notice], [], [], TURN_SECONDS)[0]
        os.killpg(self.process.pid, signal.SIGKILL if has_exited else signal.SIGSTOP)
        self.wall_seconds += time.perf_counter() - start
        if has_exited:
            _, status, usage = os.wait4(self.process.pid, 0)
            self.process.returncode = os.waitstatus_to_exitcode(status)
            self.cpu_seconds = usage.ru_utime + usage.ru_stime

    def checked_output(self) -> bytes:
        self.output.seek(0)
        self.messages.seek(0)
        if self.process.returncode != 0:
            raise SystemExit(f"failed: {shlex.join(self.command)}\n{self.messages.read().decode()}")
        return self.output.read()

    def close(self) -> None:
        if not self.is_done():
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self.exit_notice)
        self.output.close()
        self.messages.close()


def race(commands: Sequence[Sequence[str]]) -> list[Runner]:
    """Runs the commands to their ends. All must succeed, with the same output."""
    with contextlib.ExitStack() as stack:
        runners = [stack.enter_context(contextlib.closing(Runner(each))) for each in commands]
        while waiting := [runner for runner in runners if not runner.is_done()]:
            for runner in waiting:
                runner.take_turn()
        expected = runners[0].checked_output()
        for runner in runners:
            if runner.checked_output() != expected:
                raise SystemExit(f"{runner.command[0]}: its output differs from {commands[0][0]}'s")
    return runners
