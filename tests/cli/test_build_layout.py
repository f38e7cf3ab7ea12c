"""The layout step of the CMake module and the Make fragment, through the examples."""

import os
import re

import pytest
from support.projects import cmake_project, configure, copy_example, make_project
from support.tools import run

pytestmark = pytest.mark.unsanitized

LOST = "is linked without its layout"
# Short runs get few samples, and yet must see the one hot loop.
OFTEN = "--frequency 2000"
# lld would order the few hot functions by the compiler's profile, often just as hwpgo does.
WITHOUT_LLDS_ORDER = "-Wl,--no-call-graph-profile-sort -Wno-unused-command-line-argument"
# An order needs a second function, which one short run often misses.
MANY_RUNS = 'for _ in $(seq 40); do "$@"; done'
# These have no sections of their own, so no linker can order them.
C_RUNTIME = "^(_fini|frame_dummy|__do_global_dtors_aux|(de)?register_tm_clones)$"


def laid_out_project(prefix, folder, system, method, flags="", wrapper=""):
    """`wrapper` is a script that runs the training command, which it gets as its arguments."""
    source = copy_example(system.partition("-")[0], folder)
    (source / "train").write_text(f'#!/bin/sh\n{wrapper}\nexec "$@"\n')
    (source / "train").chmod(0o755)
    if system == "make":
        settings = [f"HWPGO_LAYOUT={method}", f"CFLAGS=-O2 -Werror {flags}"]
        settings += ["HWPGO_COMMAND=./train ./smooth 1 40", f"HWPGO_RECORD_OPTIONS={OFTEN}"]
        return make_project(prefix, source, *settings)
    lists = source / "CMakeLists.txt"
    command = '"${CMAKE_SOURCE_DIR}/train" $<TARGET_FILE:checkout> 1 40'
    text = lists.read_text().replace("checkout 1 250 ", f"{command} RECORD_OPTIONS {OFTEN} ")
    text = text.replace(" PROFILE ", f" LAYOUT {method} PROFILE ")
    options = f'set(CMAKE_CXX_FLAGS "-Werror -Wno-unused-command-line-argument {flags}")\n'
    lists.write_text(text + (options if flags else "set(CMAKE_CXX_FLAGS -Werror)\n"))
    return cmake_project(prefix, source, system.partition("-")[2])


def functions(binary):
    """By address."""
    rows = [line.split() for line in run("nm", "-n", "--defined-only", binary).stdout.splitlines()]
    return [name for _, kind, name in rows if kind in "tTW" and name != "data_start"]


def has_layout(project, method):
    binary = project.hot_binary
    if method == "bolt":
        return ".note.bolt_info" in run("readelf", "-SW", binary).stdout
    if method == "propeller":
        return any(name.endswith(".cold") for name in functions(binary))
    (order,) = [path for path in project.work.glob("layout*/*.symbol-order") if is_hot(path)]
    listed = [re.sub(r"^\.text\.", "", line) for line in order.read_text().split()]
    names = [name for name in functions(binary) if name != "_init"]
    own = [name for name in names if not re.search(C_RUNTIME, name)]
    wanted = [name for name in listed if name in own]
    assert len(wanted) >= 2
    return names[0] == wanted[0] and own[: len(wanted)] == wanted


def is_hot(order):
    return "smooth" in order.name or "pricing" in order.name


def hot_source(project):
    return project.saved.with_name("filters.c" if "smooth" in project.saved.name else "pricing.cpp")


def edit(project):
    source = hot_source(project)
    source.write_text(source.read_text() + "int added(void) { return 1; }\n")


@pytest.mark.parametrize("method", ["bolt", "propeller", "symbol-order"])
@pytest.mark.parametrize("system", ["make", "cmake-ninja"])
def test_the_layout_follows_pgo_and_lasts_until_the_next_link(prefix, tmp_path, system, method):
    settings = (WITHOUT_LLDS_ORDER, MANY_RUNS) if method == "symbol-order" else ()
    project = laid_out_project(prefix, tmp_path, system, method, *settings)
    project.build("record")
    answer = run(project.program, 2, 1).stdout

    messages = project.build("layout")
    assert f"laid out by {method}" in messages and "jobserver" not in messages
    assert "no profile" not in messages and LOST not in messages
    assert has_layout(project, method) and project.inlines_the_hot_call()
    assert run(project.program, 2, 1).stdout == answer
    before = project.times()
    assert LOST not in project.build()
    assert project.times() == before

    edit(project)
    assert LOST in project.build()
    if system == "make" and method == "propeller":
        assert "filter_apply.cold" not in functions(project.program)
    else:
        assert not has_layout(project, method)
    assert run(project.program, 2, 1).stdout == answer


@pytest.mark.parametrize("system, method", [("make", "propeller"), ("cmake-make", "bolt")])
def test_every_recording_is_of_the_build_without_a_layout(prefix, tmp_path, system, method):
    seen = tmp_path / "seen"
    project = laid_out_project(prefix, tmp_path, system, method, wrapper=f'cksum <"$1" >>{seen}')
    assert "this build has no profile" in project.build("layout")
    project.build("layout")
    assert has_layout(project, method)
    project.build("record")
    first, *others = seen.read_text().splitlines()
    assert others == [first, first]


@pytest.mark.parametrize(
    "system, method, flags",
    [
        ("make", "propeller", "-flto=thin"),
        ("cmake-make", "propeller", "-flto"),
        ("make", "symbol-order", "-fuse-ld=gold -Wno-unused-command-line-argument"),
    ],
)
def test_lto_and_gold(prefix, tmp_path, system, method, flags):
    project = laid_out_project(prefix, tmp_path, system, method, flags)
    if "thin" in flags:
        project.command.append(f"LDFLAGS=-Wl,--thinlto-cache-dir={tmp_path}/cache")
    project.build("layout")
    if "gold" in flags:
        names = functions(project.program)
        (order,) = project.work.glob("layout/*.symbol-order")
        listed = [line.removeprefix(".text.") for line in order.read_text().split()]
        hot = [name for name in listed if name in ("average", "filter_apply")]
        # gold puts the sections that are listed after the others.
        names = [name for name in names if name not in ("main", "_fini")]
        assert len(hot) == 2 and names[-2:] == hot
    else:
        assert has_layout(project, method)


@pytest.mark.parametrize("system", ["make", "cmake-ninja"])
def test_clusters_are_not_applied_to_code_that_changed_meanwhile(prefix, tmp_path, system):
    source = tmp_path / "my project" / ("filters.c" if system == "make" else "pricing.cpp")
    wrapper = f"echo 'int added(void) {{ return 1; }}' >>'{source}'"
    project = laid_out_project(prefix, tmp_path, system, "propeller", wrapper=wrapper)
    assert "the build has changed since it was recorded" in project.build_fails("layout")
    assert not has_layout(project, "propeller")


def test_cmake_gives_a_static_library_the_clusters_of_its_binary(prefix, tmp_path):
    source = copy_example("make", tmp_path)
    (source / "idle.c").write_text("int main(void) { return 0; }\n")
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(smooth C)\nfind_package(hwpgo REQUIRED)\n"
        "add_executable(idle idle.c)\nadd_executable(smooth main.c)\n"
        "add_library(filters STATIC filters.c)\nadd_library(my::filters ALIAS filters)\n"
        "hwpgo_add_profile(pgo TARGETS idle smooth filters COMMAND smooth 1 40 LAYOUT propeller\n"
        f"                  LAYOUT_RECORD_OPTIONS {OFTEN} CHECK_OPTIONS --min-samples 1000000)\n"
        "target_link_libraries(smooth my::filters)\n"
    )
    project = cmake_project(prefix, source, "ninja")
    messages = project.build("layout")
    assert "idle gets no layout" in messages and "a weak guide to layout" in messages
    smooth = source / "my build/smooth"
    assert any(re.match(r"filter_\w+\.cold", name) for name in functions(smooth))

    # As if the layout's build had been killed.
    flags = source / "my build/CMakeFiles/pgo.hwpgo/layout-flags/smooth.compile"
    flags.write_text("-fbasic-block-sections=all\n")
    os.utime(source / "filters.c")
    project.build()
    assert not [name for name in functions(smooth) if re.match(r"filter_\w+\.", name)]


@pytest.mark.parametrize(
    "settings, complaint",
    [
        (["HWPGO_LAYOUT=bolt", "HWPGO_BOLT=absent"], "absent was not found"),
        (["HWPGO_LAYOUT=propeller", "CC=clang-14"], "propeller needs clang and lld 19"),
        (["HWPGO_LAYOUT=symbol-order", "LDFLAGS=-fuse-ld=bfd"], "needs the linker lld or gold"),
        ([], "set HWPGO_LAYOUT"),
    ],
)
def test_make_builds_without_a_tool_and_says_what_layout_needs(
    prefix, tmp_path, settings, complaint
):
    project = make_project(prefix, copy_example("make", tmp_path), *settings)
    project.build()
    assert complaint in project.build_fails("layout")
    assert not (project.work / "layout").exists()


@pytest.mark.parametrize(
    "method, setting, complaint",
    [
        ("bolt", "-DHWPGO_BOLT=absent", "absent was not found"),
        ("propeller", "-DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=gold", "propeller needs clang and lld"),
    ],
)
def test_cmake_says_what_layout_needs(
    prefix, tmp_path, method, setting, complaint
):
    project = laid_out_project(prefix, tmp_path, "cmake-ninja", method)
    configure(prefix, project.saved.parent, setting)
    assert complaint in " ".join(project.build_fails("layout").split())


def test_a_dry_run_of_make_changes_nothing(prefix, tmp_path):
    project = laid_out_project(prefix, tmp_path, "make", "propeller")
    project.command.append("--dry-run")
    assert "--format propeller" in project.build("layout")
    assert not project.work.exists()


def test_an_unknown_method_is_refused(prefix, tmp_path):
    source = copy_example("make", tmp_path)
    assert "choose bolt" in make_project(prefix, source, "HWPGO_LAYOUT=BOLT").build_fails()
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(smooth NONE)\nfind_package(hwpgo REQUIRED)\n"
        "hwpgo_add_profile(pgo TARGETS smooth COMMAND smooth LAYOUT BOLT)\n"
    )
    assert "choose bolt" in " ".join(configure(prefix, source, status=1).stderr.split())
