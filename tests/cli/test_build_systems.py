"""The installed CMake module and Make fragment, through the examples."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.installing import plain_environment
from support.tools import ROOT, run

pytestmark = pytest.mark.unsanitized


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


def configure(prefix, source, *settings, status=0):
    environment = plain_environment(CC="clang-22", CXX="clang++-22")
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


@pytest.fixture(params=["make", "cmake-ninja", "cmake-make"])
def project(request, prefix, tmp_path):
    system, _, tool = request.param.partition("-")
    source = copy_example(system, tmp_path)
    return cmake_project(prefix, source, tool) if tool else make_project(prefix, source)


def test_record_convert_rebuild_and_check_in(project):
    project.build("record")
    assert not project.inlines_the_hot_call()
    answer = run(project.program, 2, 1).stdout

    assert project.recompiles()
    assert project.inlines_the_hot_call()
    assert run(project.program, 2, 1).stdout == answer
    assert not project.recompiles()

    # Converted again, to the same bytes, though the recorded binaries have been replaced.
    recording = project.work / "recording/perf.data"
    recording.touch()
    assert not project.recompiles()
    assert (project.work / "latest.prof").stat().st_mtime_ns >= recording.stat().st_mtime_ns

    samples = recording.read_bytes()
    recording.write_text("damaged")
    before = project.times()
    for _ in range(2):
        assert f"{project.step_prefix}forget" in project.build_fails()
    assert project.times() == before
    recording.write_bytes(samples)

    project.build("save")
    assert not recording.exists()
    assert not project.recompiles()
    project.saved.touch()
    assert not project.recompiles()

    project.saved.write_text("main:1:1\n 1: 1\n")
    assert project.recompiles()
    assert not project.inlines_the_hot_call()
    project.saved.unlink()
    assert project.recompiles()


def test_a_failed_training_run_keeps_the_recording_until_it_is_forgotten(prefix, tmp_path):
    source = copy_example("make", tmp_path)
    project = make_project(prefix, source)
    project.build("record")
    recording = project.work / "recording/perf.data"
    samples = recording.read_bytes()
    make_project(prefix, source, "HWPGO_COMMAND=./smooth 'no rounds'").build_fails("record")
    assert recording.read_bytes() == samples
    assert project.inlines_the_hot_call()

    project.build("forget")
    assert project.recompiles()
    assert not project.inlines_the_hot_call()


def test_make_compiles_cxx_from_sources_with_a_checked_in_profile(prefix, tmp_path):
    source = copy_example("cmake", tmp_path)
    (source / "Makefile").write_text(
        "HWPGO_BINARIES = app\nHWPGO_PROFILE = my profile\n"
        "app: main.cpp pricing.cpp\n\t$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ -o $@\n"
        "include hwpgo.mk\n"
    )
    project = make_project(prefix, source, "CC=gcc", "CXX=clang++-22", "CXXFLAGS=-O2 -g")
    assert "my profile does not exist" in project.build_fails()
    (source / "my profile").write_text("main:1:1\n 1: 1\n")
    assert "CXX=g++ is not clang" in make_project(prefix, source, "CXX=g++").build_fails()
    commands = project.build()
    assert "-fprofile-sample-use" in commands and "-gline-tables-only" not in commands


def test_cmake_compiles_a_static_c_library_with_a_checked_in_profile(prefix, tmp_path):
    source = copy_example("make", tmp_path)
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(smooth C)\n"
        "find_package(hwpgo 0.1 REQUIRED)\n"
        "add_library(filters STATIC filters.c)\nadd_executable(smooth main.c)\n"
        "target_link_libraries(smooth filters)\n"
        'hwpgo_add_profile(pgo TARGETS smooth filters PROFILE "my profile")\n'
    )
    assert "is not clang" in configure(prefix, source, "-DCMAKE_C_COMPILER=gcc", status=1).stderr
    shutil.rmtree(source / "my build")
    refusal = configure(prefix, source, "-GNinja", status=1).stderr
    assert "my profile does not exist" in " ".join(refusal.split())

    (source / "my profile").write_text("main:1:1\n 1: 1\n")
    configure(prefix, source, "-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DCMAKE_C_FLAGS=-Werror")
    commands = run("ninja", "-v", "-C", source / "my build").stdout
    compiles = [line for line in commands.splitlines() if " -c " in line]
    assert len(compiles) == 2 and all("-fprofile-sample-use" in line for line in compiles)
    assert "-gline-tables-only" not in commands
