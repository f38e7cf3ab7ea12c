"""Builds Redis and PostgreSQL from Debian's source packages, keeping the results between runs."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from support.cache import cached_folder
from support.debian_sources import unpack_upstream

JOBS = len(os.sched_getaffinity(0))
# BOLT needs the relocations.
TOOLCHAIN = ("CC=clang-22", "LDFLAGS=-fuse-ld=lld -Wl,--emit-relocs")
POSTGRES_HOME = Path("/usr/lib/postgresql/15")
# Only the server is built. It uses the other files of Debian's installed package.
POSTGRES_OPTIONS = (
    f"--bindir={POSTGRES_HOME}/bin",
    f"--libdir={POSTGRES_HOME}/lib",
    "--datadir=/usr/share/postgresql/15",
    "--with-system-tzdata=/usr/share/zoneinfo",
    "--without-readline",
    "--without-zlib",
)


def run_steps(tree: Path, steps: Sequence[Sequence[str]]) -> None:
    # The variables of the make that started us would steer these builds.
    environment = {"PATH": os.environ["PATH"], "MAKEFLAGS": f"-j{JOBS}"}
    with open(tree / "build.log", "w") as log:
        for step in steps:
            if subprocess.call(step, cwd=tree, env=environment, stdout=log, stderr=log):
                raise SystemExit(f"the build failed; see {log.name}")


def build(package: str, steps: Sequence[Sequence[str]]) -> Path:
    """Runs the steps in the package's upstream sources, and returns their folder."""

    def fill(folder: Path) -> None:
        print(f"  building {package}, which takes some minutes", flush=True)
        unpack_upstream(package, folder)
        run_steps(folder, steps)

    return cached_folder(f"record-{package}", steps, fill)


def redis_server() -> Path:
    make = ["make", "-Csrc", "redis-server", *TOOLCHAIN, "MALLOC=libc", "USE_SYSTEMD=no", "DEBUG="]
    return build("redis", [make]) / "src/redis-server"


def postgres_make_steps(*compile_flags: str) -> list[list[str]]:
    make = ["make", f"COPT={' '.join(compile_flags)}"]
    return [
        [*make, "-Csrc/backend", "generated-headers"],
        [*make, "-Csrc/common"],
        [*make, "-Csrc/port"],
        [*make, "-Csrc/backend"],
    ]


def postgres_tree(*compile_flags: str) -> Path:
    configure = ["./configure", *POSTGRES_OPTIONS, *TOOLCHAIN]
    return build("postgresql-15", [configure, *postgres_make_steps(*compile_flags)])


def postgres_server(*compile_flags: str) -> Path:
    return postgres_tree(*compile_flags) / "src/backend/postgres"
