"""Programs and a kernel module, with DWARF of each version and compression."""

from collections.abc import Iterator

from support.tiny_binaries import ELF


def seeds() -> Iterator[bytes]:
    for specimen in ELF.values():
        yield specimen.build().read_bytes()
