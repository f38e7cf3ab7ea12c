"""A program that uses the library gets an error and goes on, without any signal handler."""

import os
import subprocess

import pytest

from support.programs import TESTDATA
from support.tiny_binaries import SPECIMENS, unpack
from support.tools import HWPGO, ROOT, convert_to_text, run

# The sanitizers bring handlers and an allocator of their own.
pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    program = tmp_path_factory.mktemp("host") / "host"
    sources = [TESTDATA / "faults/host.c", ROOT / "tests/support/failing_allocator.c"]
    library = [HWPGO.parent / "libconv.so.1", f"-Wl,-rpath,{HWPGO.parent}"]
    run("cc", "-I", ROOT / "include", *sources, *library, "-o", program)
    return program


@pytest.mark.parametrize("name", ["dwarf5", "gcc", "zlib", "module", "pe", "dwo", "dwp4", "dwz"])
def test_memory_runs_out(name, host, tmp_path):
    binary, script = unpack(name, tmp_path)
    errors = run(host, binary, script, tmp_path / "actual").stdout.splitlines()
    assert len(errors) > 10
    assert [error for error in errors if not error.startswith("no-memory: ")] == []
    assert (tmp_path / "actual").read_text() == convert_to_text(binary, script, tmp_path)


def test_any_one_allocation_fails(host, tmp_path):
    """These units are too small for libdw to grow a hash table, where only a real limit is safe."""
    binary, script = unpack("dwp5", tmp_path)
    expected, profile = convert_to_text(binary, script, tmp_path), tmp_path / "actual"

    def attempt(number):
        profile.unlink(missing_ok=True)
        environment = dict(os.environ, FAIL_ALLOCATION=str(number))
        command = [host, binary, script, profile, "once"]
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    for number in range(1, int(attempt(0).stderr.rpartition("allocations: ")[2]) + 1):
        result = attempt(number)
        assert result.returncode == 0, number
        assert result.stdout.startswith("no-memory: ") or profile.read_text() == expected, number


@pytest.mark.parametrize("name", ["dwarf5", "zlib", "zstd", "module", "pe", "probes", "debug"])
@pytest.mark.parametrize("size", [0, 1000])
def test_a_file_is_cut_short_while_it_is_open(name, size, host, tmp_path):
    binary, script = unpack(name, tmp_path)
    file = binary.with_name(SPECIMENS[name].part or binary.name)
    error = run(host, binary, script, tmp_path / "actual", file, size).stdout
    assert error.startswith(f"truncated: {file}: changed while it was being read")
    assert not (tmp_path / "actual").exists()
