"""Jitdump files and perf maps, for the code in the target's recording."""

from collections.abc import Iterator

from support.jitdump import code_move, jitdump


def seeds() -> Iterator[bytes]:
    for order in "<>":
        loads = jitdump((15, b"old"), (30, b"new"), order=order)
        yield loads + code_move(35, index=0, offset=16, order=order)
    yield jitdump((30, b"new"), (15, b"old"))
    yield jitdump((15, b"by cycles"), flags=1)
    yield b"10000 4 first\n0x10002 0x20 second(int)\r\n\n10fff ffff last"
