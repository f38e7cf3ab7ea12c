"""The size of a binary, the binary, and the file that holds its debug info."""

import struct
from collections.abc import Iterator

from support.tiny_binaries import IN_PARTS


def seeds() -> Iterator[bytes]:
    for specimen in IN_PARTS.values():
        binary = specimen.build()
        size = struct.pack("<I", binary.stat().st_size)
        yield size + binary.read_bytes() + binary.with_name(specimen.part).read_bytes()
