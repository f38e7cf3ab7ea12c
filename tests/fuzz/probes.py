"""Programs with pseudo probes."""

from collections.abc import Iterator

from support.tiny_binaries import WITH_PROBES


def seeds() -> Iterator[bytes]:
    for specimen in WITH_PROBES.values():
        yield specimen.build().read_bytes()
