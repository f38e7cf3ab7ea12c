""".tb6 and .tb7 traces."""

from collections.abc import Iterator

from support.specimens import sep_traces


def seeds() -> Iterator[bytes]:
    yield from sep_traces().values()
