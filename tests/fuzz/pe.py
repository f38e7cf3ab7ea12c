"""Windows programs."""

from collections.abc import Iterator

from support.tiny_binaries import PE


def seeds() -> Iterator[bytes]:
    for specimen in PE.values():
        yield specimen.build().read_bytes()
