"""Shows hwpgo and the real perf a processor that is not there.

perf reads its sysfs and its processor from two variables. testdata/recorded/counters.c then takes
the events that it opens, so this shows what perf asks of the kernel, and not what counters do.
"""

import functools
import os
import shutil
from pathlib import Path

from .cache import cached_folder
from .programs import TESTDATA
from .tools import run

# The kernel gives the first core source the number of raw events.
TYPES = {"cpu": 4, "cpu_core": 4, "cpu_atom": 10, "cpu_lowpower": 11}


@functools.cache
def counters() -> Path:
    source = TESTDATA / "recorded/counters.c"

    def fill(folder: Path) -> None:
        flags = "-O1 -Wall -Wextra -Werror -D_GNU_SOURCE -shared -fPIC".split()
        run("gcc", *flags, source, "-o", folder / "counters.so")

    return cached_folder("counters", source.read_bytes(), fill) / "counters.so"


def write(path: Path, text: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def machine(folder: Path, cpuid: str, sources: str = "cpu", precision: int = 3) -> dict[str, str]:
    """The environment for commands that run in `folder`. A source with "-" after it has no CPUs."""
    sysfs = folder / "sys"
    online = Path("/sys/devices/system/cpu/online").read_text().strip()
    for word in sources.split():
        name = word.rstrip("-")
        source = sysfs / "bus/event_source/devices" / name
        write(source / "type", TYPES[name])
        write(source / "format/event", "config:0-7")
        write(source / "format/umask", "config:8-15")
        write(source / "caps/branches", 32)
        write(source / "caps/max_precise", precision)
        if name != "cpu":
            write(source / "cpus", online if word == name else "")
        (sysfs / "devices").mkdir(exist_ok=True)
        (sysfs / "devices" / name).symlink_to(source)
    (sysfs / "devices/system").symlink_to("/sys/devices/system")

    perf = shutil.which("perf")
    assert perf
    write(folder / "bin/perf", f'#!/bin/sh\nLD_PRELOAD={counters()} exec {perf} "$@"')
    (folder / "bin/perf").chmod(0o755)
    path = f"{folder}/bin:{os.environ['PATH']}"
    return dict(os.environ, PATH=path, SYSFS_PATH=str(sysfs), PERF_CPUID=cpuid)


def opened_events(folder: Path, period: int = 1000003) -> set[tuple[str, int, int]]:
    """The source, number and precision of each event that perf opened with that period."""
    devices = folder / "sys/bus/event_source/devices"
    names = {TYPES[source.name]: source.name for source in devices.iterdir()}
    rows = [map(int, line.split()) for line in (folder / "events.log").read_text().splitlines()]
    return {(names[kind], config, p) for kind, config, p, every in rows if every == period}
