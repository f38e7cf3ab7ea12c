"""Runs Redis and PostgreSQL on Unix sockets, and puts them under load."""

import contextlib
import csv
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.recorder import recorder, started, wait_until
from support.tools import HWPGO, TIMEOUT_SECONDS, Argument, run

from .debian import POSTGRES_HOME

# PostgreSQL refuses to run as root.
USER: dict[str, Any] = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
CLIENTS = 4


@dataclass(frozen=True)
class Service:
    """What Redis's clients saw."""

    per_second: float
    p99_milliseconds: float


class Server:
    """Lives in a temporary folder, with copies of the programs that its user can reach."""

    pid_file: str

    def __init__(self, binary: Path) -> None:
        self.temporary = tempfile.TemporaryDirectory(prefix="bench-record-")
        self.folder = Path(self.temporary.name)
        if USER:
            shutil.chown(self.folder, **USER)
        self.binary = Path(shutil.copy(binary, self.folder))
        self.hwpgo = shutil.copy(HWPGO, self.folder)
        self.recording = self.folder / "perf.data"
        self.log = self.folder / "log"

    def arguments(self) -> list[Argument]:
        raise NotImplementedError

    def probe(self) -> list[str]:
        """A command that succeeds once the server answers."""
        raise NotImplementedError

    def pid(self) -> int:
        return int((self.folder / self.pid_file).read_text().split()[0])

    @contextlib.contextmanager
    def process(self, *command: Argument) -> Iterator[subprocess.Popen[str]]:
        """The caller must make it end, and that must be a success."""
        with open(self.log, "a") as log:
            with started(*command, cwd=self.folder, stdout=log, stderr=log, **USER) as process:
                yield process
                assert process.wait(TIMEOUT_SECONDS) == 0, self.log.read_text()

    def recorder(self, *arguments: Argument) -> list[Argument]:
        return [self.hwpgo, *recorder(self.recording, *arguments)[1:]]

    @contextlib.contextmanager
    def running(self, is_recorded: bool = False) -> Iterator[None]:
        prefix = self.recorder("--") if is_recorded else []
        with self.process(*prefix, self.binary, *self.arguments()) as process:

            def answers() -> bool:
                assert process.poll() is None, self.log.read_text()
                return not subprocess.run(self.probe(), capture_output=True).returncode

            wait_until(answers)
            yield
            os.kill(self.pid(), signal.SIGTERM)

    def close(self) -> None:
        self.temporary.cleanup()


class Redis(Server):
    pid_file = "pid"

    def arguments(self) -> list[Argument]:
        socket = ["--port", "0", "--unixsocket", self.folder / "socket"]
        return [*socket, "--pidfile", self.pid_file, "--save", "", "--loglevel", "warning"]

    def probe(self) -> list[str]:
        return ["redis-cli", "-s", f"{self.folder}/socket", "ping"]

    def load(self, commands: str, requests: int) -> list[Service]:
        """Sends that many requests of each of the commands, one command after the other."""
        options = ["-s", self.folder / "socket", "-t", commands, "-n", requests, "-r", 10000]
        rows = csv.DictReader(run("redis-benchmark", *options, "--csv").stdout.splitlines())
        return [Service(float(row["rps"]), float(row["p99_latency_ms"])) for row in rows]


class Postgres(Server):
    pid_file = "data/postmaster.pid"

    def __init__(self, binary: Path) -> None:
        super().__init__(binary)
        self.address = ["--host", str(self.folder), "--port=5432", "--username=bench"]
        initdb = [POSTGRES_HOME / "bin/initdb", "--no-sync", "--no-locale", "--username=bench"]
        run(*initdb, "data", cwd=self.folder, **USER)
        with self.running():
            self.pgbench("--initialize", "--scale=4")

    def arguments(self) -> list[Argument]:
        socket = ["--listen_addresses=", "--port=5432", "-k", self.folder]
        # Neither the disk nor the time that a run takes is to decide what the server does.
        return ["-Ddata", *socket, "--fsync=off", "--autovacuum=off"]

    def probe(self) -> list[str]:
        return [f"{POSTGRES_HOME}/bin/pg_isready", *self.address, "--dbname=postgres"]

    def pgbench(self, *options: Argument) -> str:
        return run(POSTGRES_HOME / "bin/pgbench", *self.address, *options, "postgres").stdout

    def load(self, transactions: int, *options: Argument) -> float:
        """Returns the transactions per second."""
        clients = [f"--client={CLIENTS}", f"--transactions={transactions // CLIENTS}"]
        report = self.pgbench("--no-vacuum", "--random-seed=1", *clients, *options)
        (rate,) = re.findall(r"^tps = ([\d.]+)", report, re.MULTILINE)
        return float(rate)
