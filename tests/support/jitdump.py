"""Writes jitdump files of the process PID, whose code is at CODE. Times are in seconds."""

import struct

PID = 7
CODE = 0x10000
SECOND = 10**9

CODE_LOAD, CODE_MOVE = 0, 1


def record(kind: int, time: int, body: bytes, order: str) -> bytes:
    return struct.pack(order + "2IQ", kind, 16 + len(body), time * SECOND) + body


def jitdump(*loads: tuple[int, bytes], order: str = "<", flags: int = 0) -> bytes:
    """Each load is a time and a name."""
    data = struct.pack(order + "6I2Q", 0x4A695444, 1, 40, 62, 0, PID, 0, flags)
    for index, (time, name) in enumerate(loads):
        body = struct.pack(order + "2I4Q", PID, PID, CODE, CODE, 4, index) + name + b"\0code"
        data += record(CODE_LOAD, time, body, order)
    return data


def code_move(time: int, index: int, offset: int, order: str = "<") -> bytes:
    """Moves the code of the load at `index` by `offset`."""
    body = struct.pack(order + "2I5Q", PID, PID, CODE + offset, CODE, CODE + offset, 4, index)
    return record(CODE_MOVE, time, body, order)
