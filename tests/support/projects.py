"""Copies of the example projects, built with the installed CMake module and Make fragment."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .installing import plain_environment
from .tools import ROOT, run


@dataclass
class Project:
    command: list
    step_prefix: str
    program: Path
    hot_binary: Path
    work: Path
    saved: Path
    environment: dict

    def build(self, step=None, status=0):
        target = [self.step_prefix + step] if step else []
        result = run(*self.command, *target, env=self.environment, status=status)
        return result.stdout + result.stderr

    def build_fails(self, step=None):
        return self.build(step, status=1 if self.command[0] == "ninja" else 2)

    def times(self):
        objects = list(self.program.parent.rglob("*.o"))
        assert len(objects) == 2
        outputs = [*objects, self.program, self.hot_binary, self.work / "in-use.prof"]
        return {(path, path.stat().st_mtime_ns) for path in outputs if path.exists()}

    def recompiles(self):
        """Builds, and says whether that wrote every output or none."""
        before = self.times()
        self.build()
        after = self.times()
        untouched = [path for path, _ in after & before if path.suffix != ".prof"]
        assert after == before or not untouched
        return after != before

    def inlines_the_hot_call(self):
        """Only a profile can tell clang where the example's indirect call goes."""
        debug_info = run("llvm-dwarfdump-22", self.hot_binary).stdout
        return any(
            "DW_AT_abstract_origin" in line and ("average" in line or "Regular5price" in line)
            for line in debug_info.splitlines()
        )


def copy_example(name, folder):
    leftovers = shutil.ignore_patterns("build", ".hwpgo", "*.o", "*.prof", "smooth")
    return shutil.copytree(ROOT / "examples" / name, folder / "my project", ignore=leftovers)


def make_project(prefix, source, *settings):
    environment = plain_environment()
    environment["PATH"] = f"{prefix}/bin:{environment['PATH']}"
    command = ["make", "-j4", "-C", source, "-I", prefix / "include", "CC=clang-22", *settings]
    program = source / "smooth"
    saved = source / "smooth.prof"
    return Project(command, "hwpgo-", program, program, source / ".hwpgo", saved, environment)


def configure(prefix, source, *settings, status=0, **compilers):
    environment = plain_environment(**{"CC": "clang-22", "CXX": "clang++-22"} | compilers)
    return run(
        *("cmake", "-S", source, "-B", source / "my build", f"-DCMAKE_PREFIX_PATH={prefix}"),
        *("-DCMAKE_BUILD_TYPE=Release", *settings),
        env=environment,
        status=status,
    )


def cmake_project(prefix, source, tool):
    configure(prefix, source, "-G", "Ninja" if tool == "ninja" else "Unix Makefiles")
    build = source / "my build"
    return Project(
        [tool, "-j4", "-C", build],
        "pgo-",
        build / "checkout",
        build / "libpricing.so",
        build / "pgo.hwpgo",
        source / "checkout.prof",
        plain_environment(),
    )
