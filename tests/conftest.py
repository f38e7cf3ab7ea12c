"""Settings shared by the end-to-end tests. The helpers are in support/."""

import os
import shutil
import signal

import pytest

pytest.register_assert_rewrite("support")

from support.installing import install  # noqa: E402
from support.programs import Build, build_and_record  # noqa: E402

# All that `scripts/setup test-quick` promises. The linker comes with the compiler.
QUICK_TOOLS = "clang-22 llvm-profgen-22 llvm-profdata-22 llvm-readelf-22 ld sh".split()


@pytest.fixture(autouse=True, scope="session")
def signals_not_ignored():
    """A run in the background or under nohup would pass its ignored signals on to every command."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    """Keeps the user's perf settings, build-id cache and debuginfod servers out of the results."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture(autouse=True)
def distinct_sanitizer_status(monkeypatch):
    """Sanitizers exit with 1 by default, which a test of an error message would accept."""
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(name, f"halt_on_error=1:exitcode=99:{os.environ.get(name, '')}")


@pytest.fixture(scope="session")
def quick_tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for name in QUICK_TOOLS:
        path = shutil.which(name)
        assert path, f"{name} is missing; `scripts/setup test-quick` installs it"
        (folder / name).symlink_to(path)
    return folder


@pytest.fixture(autouse=True)
def quick_tests_find_no_other_tool(request, monkeypatch):
    if request.node.get_closest_marker("quick"):
        monkeypatch.setenv("PATH", str(request.getfixturevalue("quick_tools")))


@pytest.fixture
def binary():
    """A plain build of a C program."""
    return build_and_record(Build("calls"))[0]


@pytest.fixture
def recording():
    """A recording of `binary`, with its build id."""
    return build_and_record(Build("calls"))[1]


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the build under test has been installed."""
    return install(tmp_path_factory.mktemp("installed"))
