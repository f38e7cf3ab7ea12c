"""Runs hwpgo, the tracer and other tools. A tool that is missing fails the test."""

import os
import resource
import shlex
import signal
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HWPGO = Path(os.environ.get("HWPGO", ROOT / "build/hwpgo")).resolve()
TRACER = Path(os.environ.get("HWPGO_TRACER", ROOT / "build/tracer")).resolve()

# Only there to turn a hang into a failure.
TIMEOUT_SECONDS = 300

Argument = str | Path | int


def run(*command: Argument, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a command, checks its exit status and returns its output as text."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=TIMEOUT_SECONDS,
        **options,
    )
    assert result.returncode == status, f"{shlex.join(words)}\n{result.stderr}"
    return result


def limit_file_size(size: int = 100, ignores_signal: bool = False) -> None:
    """For preexec_fn: writes fail past `size`, as on a full disk."""
    if ignores_signal:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    # A build for gcov would cut its counters short too, and fill stderr's pipe with complaints.
    os.environ["GCOV_PREFIX"] = str(HWPGO.parent / "discarded-counters")
    os.environ["GCOV_ERROR_FILE"] = os.devnull


def hwpgo(*arguments: Argument, **options: Any) -> subprocess.CompletedProcess[str]:
    return run(HWPGO, *arguments, **options)


def convert(binary: Path, recording: Path, output: Path, *flags: Argument) -> Path:
    hwpgo("convert", "--binary", binary, "-o", output, *flags, recording)
    return output


def convert_to_text(binary: Path, recording: Path, folder: Path, *flags: Argument) -> str:
    output = convert(binary, recording, folder / "hwpgo.txt", "--format", "text", *flags)
    return read_exactly(output)


def read_exactly(path: Path) -> str:
    """Unlike read_text, this translates no line endings: equal text means equal bytes."""
    return path.read_bytes().decode(errors="surrogateescape")


def perf_script(recording: Path, *flags: Argument) -> list[str]:
    return run("perf", "script", "-i", recording, *flags).stdout.splitlines()


def refusal(binary: Path, recording: Path, folder: Path, *flags: Argument) -> str:
    """The messages of a conversion that must fail and write nothing."""
    before = set(folder.iterdir())
    output = folder / "refused.prof"
    result = hwpgo("convert", "--binary", binary, "-o", output, *flags, recording, status=1)
    assert set(folder.iterdir()) == before
    return result.stderr
