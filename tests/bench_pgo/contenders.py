"""Builds a project with `hwpgo optimize`, and with instrumentation for comparison."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench_record import bolt
from bench_record.debian import JOBS
from support.cache import cached_folder
from support.tools import HWPGO, run

from .building import file_digest
from .projects import RUST, Project, Work, quoted

PLAIN, PROFILE, OPTIMIZE, INSTRUMENTED, CEILING = COLUMNS = (
    "plain",
    "profile",
    "optimize",
    "instrumented",
    "instrumented-bolt",
)
# The variables of the make that started us would steer these builds.
KEPT_VARIABLES = ("PATH", "HOME", "RUSTUP_HOME")


def shell(command: str, tree: Path, **variables: str) -> None:
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    environment = {**kept, "MAKEFLAGS": f"-j{JOBS}", **variables}
    with open(tree.parent / "log", "a") as log:
        options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        if subprocess.call(command, shell=True, cwd=tree, env=environment, **options):
            raise SystemExit(f"failed: {command}\nSee {log.name}")


@contextlib.contextmanager
def configured(project: Project, folder: Path) -> Iterator[Path]:
    """The tree stays only if something fails."""
    tree = folder / "tree"
    tree.mkdir()
    project.unpack(tree)
    shell(project.configure, tree)
    yield tree
    shutil.rmtree(tree)


def in_scratch(work: Work, binary: Path) -> str:
    return (
        f"PROGRAM={quoted(binary)}; rm -rf scratch && mkdir scratch && cd scratch"
        f" && {work.preparation} && {{ {work.timed}; }}"
    )


def optimized(project: Project) -> Path:
    """A folder with the first two builds of `optimize`, what it left in place, and its summary."""
    training, measuring = project.work(True), project.work(False)

    def fill(folder: Path) -> None:
        with configured(project, folder) as tree:
            binary = tree / project.binary
            keep = (
                f"for name in ../{PLAIN} ../{PROFILE}; do"
                f" [ -e $name ] || exec cp {project.binary} $name; done"
            )
            options = [
                "--progress=json",
                f"--build={project.build} && {keep}",
                f"--clean={project.clean}",
                f"--train={in_scratch(training, binary)}",
                f"--measure={in_scratch(measuring, binary)}",
                f"--output-dir={folder}/out",
            ]
            shell(f"{shlex.join([str(HWPGO), 'optimize', *options])} 2>../events", tree)
            shutil.copy(binary, folder / OPTIMIZE)

    inputs = (project.configure, project.build, training, measuring, file_digest(HWPGO))
    return cached_folder(f"pgo-optimized-{project.name}", inputs, fill)


def summary(folder: Path) -> str:
    result = json.loads((folder / "events").read_text().splitlines()[-1])
    (outcome,) = result["optimizations"]
    return "applied in {objects_applied} of {objects} objects; kept: {kept}".format(**outcome)


def profdata_for(project: Project) -> str:
    """The format of raw profiles changes with LLVM's releases."""
    if project.name != RUST:
        return "llvm-profdata-22"
    (release,) = re.findall(r"LLVM version: (\d+)", run("rustc", "-vV").stdout)
    return f"llvm-profdata-{release}"


def instrumented(project: Project) -> Path:
    """A folder with the build from instrumented PGO, and that after instrumented BOLT."""
    training = project.work(True)

    def fill(folder: Path) -> None:
        with configured(project, folder) as tree:
            binary = tree / project.binary

            def build(flag: str) -> None:
                shell(
                    f"{project.clean} && {project.build}",
                    tree,
                    CCC_OVERRIDE_OPTIONS=f"# +-f{flag} +-Wl,--emit-relocs +-w",
                    RUSTFLAGS=f"-C{flag} -Clink-arg=-Wl,--emit-relocs",
                )

            build("profile-generate")
            shell(in_scratch(training, binary), tree, LLVM_PROFILE_FILE=f"{tree}/%m.trained")
            run(profdata_for(project), "merge", "-o", folder / "counts", *tree.glob("*.trained"))
            build(f"profile-use={folder}/counts")
            shutil.copy(binary, folder / INSTRUMENTED)

            bolt.instrument(folder / INSTRUMENTED, binary)
            shell(in_scratch(training, binary), tree)
            (counts,) = (tree / "scratch").rglob(bolt.EXACT_PROFILE)
            bolt.optimize(folder / INSTRUMENTED, counts, folder / CEILING)

    inputs = (project.configure, project.build, training, bolt.OPTIMIZATIONS)
    return cached_folder(f"pgo-instrumented-{project.name}", inputs, fill)


def binaries(project: Project) -> dict[str, Path]:
    ours, theirs = optimized(project), instrumented(project)
    return {name: (theirs if name in (INSTRUMENTED, CEILING) else ours) / name for name in COLUMNS}
