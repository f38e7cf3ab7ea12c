"""Installs the build that is under test, without compiling it again."""

import os
from pathlib import Path

from .tools import HWPGO, ROOT, Argument, run


def plain_environment(**settings: str) -> dict[str, str]:
    """Without what the make that runs the tests has put there."""
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "HWPGO", "PREFIX", "LIBDIR", "DESTDIR")
    compiling = ("CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS")
    kept = {name: text for name, text in os.environ.items() if name not in inherited + compiling}
    return kept | settings


def make(*arguments: Argument, status: int = 0) -> str:
    """Runs a target of the top Makefile, and returns all that it printed."""
    build = os.path.relpath(HWPGO.parent, ROOT)
    command = ("make", "-s", f"BUILD={build}", *arguments)
    result = run(*command, cwd=ROOT, env=plain_environment(), status=status)
    return result.stdout + result.stderr


def install(folder: Path) -> Path:
    """Returns the prefix, which has a space in it."""
    prefix = folder / "my prefix"
    make("install", f"PREFIX={prefix}")
    return prefix
