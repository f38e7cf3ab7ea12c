"""The records of perf.data, as values that a test can make, change and compare."""

from dataclasses import dataclass
from typing import NamedTuple

PREDICTED = 1 << 1


class Branch(NamedTuple):
    source: int
    target: int
    flags: int = PREDICTED


@dataclass(kw_only=True)
class Stamped:
    """What a sample holds, and under sample_id_all every other record of the kernel."""

    pid: int
    tid: int
    time: int = 0
    cpu: int = 0
    # An index into the recording's events.
    event: int = 0


@dataclass(kw_only=True)
class Sample(Stamped):
    ip: int = 0
    period: int = 1
    call_chain: tuple[int, ...] = ()
    # Newest first.
    branches: tuple[Branch, ...] = ()


@dataclass(kw_only=True)
class Mmap(Stamped):
    start: int
    length: int
    file_offset: int
    path: str
    build_id: bytes = b""
    protection: int = 5
    # The first kind of mapping record, which has neither build id nor protection.
    old_style: bool = False


@dataclass(kw_only=True)
class Comm(Stamped):
    name: str
    is_exec: bool = True


@dataclass(kw_only=True)
class Task(Stamped):
    parent_pid: int
    parent_tid: int


class Fork(Task):
    pass


class Exit(Task):
    pass


@dataclass(frozen=True)
class Other:
    """Any other record, with everything after its header."""

    type: int
    body: bytes = b""
    misc: int = 0


FINISHED_ROUND = Other(68)

Record = Stamped | Other
