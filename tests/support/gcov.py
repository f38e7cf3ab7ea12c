"""gcc's AutoFDO format: a small file laid out as by create_gcov, and a listing of version 3."""

import struct
from typing import NamedTuple

LEGACY = 0x3430372A
# The number in the header, and the version whose layout follows.
LAYOUTS = {
    "1": (1, 1),
    "2": (2, 2),
    "3": (3, 3),
    "legacy": (LEGACY, 1),
    "legacy from a recent create_gcov": (LEGACY, 3),
}


def pack(fields: str, *values: int) -> bytes:
    return struct.pack("<" + fields, *values)


def example(version: int, layout: int, depth: int = 1) -> bytes:
    """`root` calls `leaf` and has it inlined, and a clone of `leaf` stands beside the original."""

    def string(text: str) -> bytes:
        data = text.encode() + b"\0"
        if layout > 1:
            return pack("I", len(data)) + data
        data += bytes(-len(data) % 4)
        return pack("I", len(data) // 4) + data

    def head(count: int) -> bytes:
        return pack("Q", count) + (pack("Q", 12345) if layout == 3 else b"")

    data = b"adcg" + pack("II", version, 0)
    if layout == 3:
        data += pack("I6QIQQ", 0xA8000000, 1000, 400, 100, 5, 3, 1, 10000, 400, 1)
    data += pack("II", 0xAA000000, 1)
    if layout == 3:
        data += pack("I", 1) + string("src/app.c")
    data += pack("I", 4)
    for name in ("", "leaf", "leaf.constprop.0", "root"):
        data += string(name) + (pack("i", 0 if name else -1) if layout == 3 else b"")
    data += pack("III", 0xAC000000, 1, 3)
    data += head(100) + pack("III", 3, 2, 1) + pack("IIQ", 1 << 16, 0, 400)
    data += pack("IIQIQQ", 2 << 16 | 1, 1, 300, 7, 1, 60)
    data += pack("4I", 3 << 16, 1, 0, 1) * (depth - 1)
    data += pack("4I", 3 << 16, 1, 1, 0) + pack("IIQ", 1 << 16, 0, 200)
    data += head(60) + pack("III", 1, 1, 0) + pack("IIQ", 1 << 16, 0, 60)
    data += head(40) + pack("III", 2, 1, 0) + pack("IIQ", 1 << 16, 0, 40)
    return data + pack("5I", 0xAE000000, 0, 0, 0xAF000000, 3 * 128) + bytes(12 * 128)


class Function(NamedTuple):
    name: str
    file: str | None
    head_count: int
    first_run: int


def functions_of_version_3(data: bytes) -> list[Function]:
    position = 0

    def take(fields: str) -> tuple:
        nonlocal position
        values = struct.unpack_from("<" + fields, data, position)
        position += struct.calcsize("<" + fields)
        return values

    def string() -> str:
        return take(f"{take('I')[0]}s")[0][:-1].decode()

    def node() -> int:
        name, lines, inlinees = take("III")
        for _ in range(lines):
            take("IQQ" * take("IIQ")[1])
        for _ in range(inlinees):
            take("I")
            node()
        return name

    take("IQQ" * take("4I6Q")[-1])
    files = {index: string() for index in range(take("III")[-1])}
    names = [(string(), files.get(take("i")[0])) for _ in range(take("I")[0])]
    functions = []
    for _ in range(take("III")[-1]):
        head_count, first_run = take("QQ")
        functions.append(Function(*names[node()], head_count, first_run))
    return functions
