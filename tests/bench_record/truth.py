"""Compares the function entries in a recording of a server with those that BOLT counts."""

import contextlib
import shutil
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from support.cache import cached_folder

from . import bolt, debian
from .recordings import describe_recording
from .servers import Postgres, Redis

LEAST_OVERLAP = 0.85
WORST_SHOWN = 12
# Each takes five to ten seconds.
REDIS_LOAD = ("set,get,incr,lpush,rpop,sadd,hset,zadd", 100000)
# Clients that update the same rows would leave work that depends on their timing.
POSTGRES_LOAD = (40000, "--builtin=simple-update")


def entry_shares(profile: Path, uncounted: Collection[str]) -> Counter[str]:
    counts = bolt.entry_counts(profile, uncounted)
    total = counts.total()
    return Counter({name: count / total for name, count in counts.items()})


def print_worst(exact: Counter[str], sampled: Counter[str]) -> None:
    print(f"    {'worst fits':40}{'exact':>8}{'sampled':>9}")
    names = sorted(exact | sampled, key=lambda name: -abs(exact[name] - sampled[name]))
    for name in names[:WORST_SHOWN]:
        print(f"    {name:40}{exact[name]:8.2%}{sampled[name]:9.2%}")


def overlap(kind: type[Redis] | type[Postgres], binary: Path, load: tuple[Any, ...]) -> float:
    """Both runs serve the same requests with the same optimized functions."""

    def count_exactly(folder: Path) -> None:
        instrumented = folder / binary.name
        (folder / "uncounted").write_text("\n".join(bolt.instrument(binary, instrumented)))
        with contextlib.closing(kind(instrumented)) as server:
            with server.running():
                server.load(*load)
            (profile,) = server.folder.rglob(bolt.EXACT_PROFILE)
            shutil.copy(profile, folder)

    folder = cached_folder("record-exact", (binary, load), count_exactly)
    uncounted = set((folder / "uncounted").read_text().split())
    exact = entry_shares(folder / bolt.EXACT_PROFILE, uncounted)
    with contextlib.closing(kind(binary)) as server:
        with server.running(is_recorded=True):
            server.load(*load)
        print(f"  {binary.name}: {describe_recording(server.recording)}")
        sampled = entry_shares(bolt.convert(server.binary, server.recording), uncounted)
    print_worst(exact, sampled)
    return (exact & sampled).total()


def measure() -> dict[str, bool]:
    overlaps = {
        "Redis": overlap(Redis, debian.redis_server(), REDIS_LOAD),
        "PostgreSQL": overlap(Postgres, debian.postgres_server(), POSTGRES_LOAD),
    }
    return {
        f"{name}'s entry counts overlap by {LEAST_OVERLAP:.0%} ({share:.1%})": (
            share >= LEAST_OVERLAP
        )
        for name, share in overlaps.items()
    }
