"""The projects that `hwpgo optimize` is tried on. A new one is a row in PROJECTS."""

import functools
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench_record.debian import POSTGRES_HOME, POSTGRES_OPTIONS
from support.debian_sources import crate_registry, unpack_upstream, upstream_tree

from . import programs, workloads
from .building import CLANG, Program, language_of
from .programs import SOURCES
from .workloads import saved, statements


@dataclass(frozen=True)
class Work:
    """Shell commands for an empty folder, where $PROGRAM is the binary. About a second's worth."""

    timed: str
    preparation: str = "true"


@dataclass(frozen=True)
class Project:
    name: str
    # Fills the project's folder.
    unpack: Callable[[Path], object]
    build: str
    clean: str
    binary: str
    # Its argument says whether the work is for training.
    work: Callable[[bool], Work]
    configure: str = "true"


def quoted(path: Path) -> str:
    return shlex.quote(str(path))


def from_debian(package: str) -> Callable[[Path], None]:
    return functools.partial(unpack_upstream, package)


def lua_work(is_training: bool) -> Work:
    script = "warehouse.lua 1 900" if is_training else "gazette.lua 500"
    return Work(f'"$PROGRAM" {quoted(SOURCES)}/{script}')


def sqlite_work(is_training: bool) -> Work:
    script = SOURCES / ("library.sqlite.sql" if is_training else "railway.sqlite.sql")
    return Work(f'"$PROGRAM" -bail :memory: <{quoted(saved(statements(script, 5000)))}')


def python_work(is_training: bool) -> Work:
    """Only the interpreter is built, so the scripts use no extension module."""
    library = quoted(upstream_tree("python3.11") / "Lib")
    script = "editor.py 2" if is_training else "operator_desk.py 45"
    settings = f"PYTHONHOME=. PYTHONPATH={library} PYTHONHASHSEED=0"
    return Work(f'{settings} "$PROGRAM" -S {quoted(SOURCES)}/{script}')


def redis_work(is_training: bool) -> Work:
    """The client is no child of the server, so that its CPU time is not counted."""
    commands = quoted(saved(workloads.redis_commands(is_training, 60000)))
    client = "redis-cli -s socket"
    return Work(
        f"( (until {client} ping >/dev/null 2>&1; do sleep 0.01; done; {client} --pipe <{commands};"
        f" {client} debug digest; {client} shutdown) & );"
        ' exec "$PROGRAM" --port 0 --unixsocket socket --save "" --logfile log'
        " --enable-debug-command yes"
    )


def postgres_work(is_training: bool) -> Work:
    """Single-user mode needs no client. The server refuses to run as root."""
    as_user = "unshare --user --map-user=1 --map-group=1" if os.geteuid() == 0 else ""
    script, repeats = ("shop.sql", 1500) if is_training else ("forum.sql", 1000)
    text = quoted(saved(statements(SOURCES / script, repeats)))
    return Work(
        f'{as_user} "$PROGRAM" --single -Ddata --fsync=off --exit_on_error=on postgres <{text}',
        f"{as_user} {POSTGRES_HOME}/bin/initdb --no-sync --no-locale data >/dev/null",
    )


def yaml_work(is_training: bool) -> Work:
    document = quoted(saved(workloads.yaml_document(is_training, 2000)))
    return Work(f'for _ in $(seq 8); do "$PROGRAM" {document} >output; done; cksum output')


def markdown_work(is_training: bool) -> Work:
    document = quoted(saved(workloads.markdown_document(is_training)))
    return Work(f'for _ in $(seq 80); do "$PROGRAM" -T <{document} >output; done; cksum output')


def use_debians_crates(folder: Path) -> None:
    needed = ("bitflags", "memchr", "unicase", "version-check", "getopts", "unicode-width")
    registry = crate_registry("pulldown-cmark", *needed)
    (folder / ".cargo").mkdir()
    (folder / ".cargo/config.toml").write_text(
        f'[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = "{registry}"\n'
    )


def library_with_driver(program: Program) -> Project:
    """Only the seed of the input differs between training and timing."""

    def work(is_training: bool) -> Work:
        seed = programs.TRAINING_SEED if is_training else programs.MEASURING_SEED
        return Work(f'"$PROGRAM" {shlex.join(program.command(Path(), seed, seconds=1)[1:])}')

    steps = [
        [CLANG, "-c", "-O2", *program.compile_flags, *language_of(source), str(source)]
        for source in program.sources
    ]
    objects = [f"{source.stem}.o" for source in program.sources]
    steps.append([CLANG, *objects, *program.libraries, "-o", program.name])
    build = " && ".join(map(shlex.join, steps))
    return Project(program.name, Path.exists, build, "rm -f *.o", program.name, work)


PROJECTS = [
    Project(
        "lua",
        from_debian("lua5.4"),
        f"make linux CC={CLANG}",
        "make clean",
        "src/lua",
        lua_work,
    ),
    Project(
        "sqlite",
        from_debian("sqlite3"),
        "make sqlite3",
        "rm -f sqlite3",
        "sqlite3",
        sqlite_work,
        configure=f"./configure CC={CLANG} --disable-tcl --disable-readline && make sqlite3.c",
    ),
    Project(
        "python",
        from_debian("python3.11"),
        "make python",
        "make clean",
        "python",
        python_work,
        configure=f"./configure CC={CLANG}",
    ),
    Project(
        "redis",
        from_debian("redis"),
        f"make -Csrc redis-server CC={CLANG} MALLOC=libc USE_SYSTEMD=no",
        "make distclean",
        "src/redis-server",
        redis_work,
    ),
    Project(
        "postgres",
        from_debian("postgresql-15"),
        "make -Csrc/backend generated-headers && make -Csrc/common && make -Csrc/port"
        " && make -Csrc/backend",
        "make clean",
        "src/backend/postgres",
        postgres_work,
        configure=f"./configure CC={CLANG} {shlex.join(POSTGRES_OPTIONS)}",
    ),
    Project(
        "yaml-cpp",
        from_debian("yaml-cpp"),
        "make -Cout yaml-cpp-parse",
        "make -Cout clean",
        "out/util/parse",
        yaml_work,
        configure="CXX=clang++-22 cmake -Bout -DCMAKE_BUILD_TYPE=Release -DYAML_CPP_BUILD_TESTS=0",
    ),
    Project(
        "pulldown-cmark",
        use_debians_crates,
        "cargo install --offline --config .cargo/config.toml --target-dir target --root . --force"
        " pulldown-cmark",
        "rm -rf target",
        "bin/pulldown-cmark",
        markdown_work,
    ),
    *(library_with_driver(each) for each in programs.PROGRAMS if each is not programs.SERVER),
]
RUST = "pulldown-cmark"
