"""Keeps built programs and recordings between runs, in folders named after what went into them."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from .tools import ROOT

CACHE = Path(os.environ.get("HWPGO_TEST_CACHE", ROOT / "build/test-cache")).resolve()


def folder_digest(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return digest([(path.name, path.read_bytes()) for path in files])


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def cached_folder(label: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    """Returns the folder for `inputs`, calling `fill` unless some run has already completed it.

    The folder is filled in place, because recordings hold the paths of their binaries. Tests share
    it, so they must copy whatever they want to change.
    """
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = CACHE / f"{label}-{digest((CACHE, inputs))}"
    complete = folder / ".complete"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder
