"""perf.data of every kind."""

from collections.abc import Iterator

from support.specimens import perf_files


def seeds() -> Iterator[bytes]:
    yield from perf_files().values()
