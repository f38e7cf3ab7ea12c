"""Unsymbolized profiles and AutoFDO's text."""

from collections.abc import Iterator


def seeds() -> Iterator[bytes]:
    yield b"2\n1000-1010:5\n1020-1008:1\n2\n1010->1020:5\nffffffffffff0001->1000:2\n"
    yield b"1\r\n1000-1010:5\r\n2\r\n1000:3\r\n1004:1\r\n1\r\n1010->1000:4\r\nremark\r\n"
    yield b"[main:1 @ leaf]\n  1\n  1000-1010:5\n  0\n"
    block = b"1\n1000-1010:5\n0\n1\n1010->0:4\n// build_id: 0x12ab\n// /lib/%s\n\n"
    yield b"// Several binaries\n" + block % b"exe" + block % b"zram.ko"
    yield b"0\n0\n"
