"""An event's attribute in perf.data, which fixes the layout of its records."""

import enum
import struct
from dataclasses import dataclass


class Field(enum.IntFlag):
    """The bits of sample_type."""

    IP = 1 << 0
    TID = 1 << 1
    TIME = 1 << 2
    ADDR = 1 << 3
    READ = 1 << 4
    CALLCHAIN = 1 << 5
    ID = 1 << 6
    CPU = 1 << 7
    PERIOD = 1 << 8
    STREAM_ID = 1 << 9
    RAW = 1 << 10
    BRANCH_STACK = 1 << 11
    REGS_USER = 1 << 12
    STACK_USER = 1 << 13
    WEIGHT = 1 << 14
    DATA_SRC = 1 << 15
    IDENTIFIER = 1 << 16
    TRANSACTION = 1 << 17
    REGS_INTR = 1 << 18
    PHYS_ADDR = 1 << 19
    AUX = 1 << 20
    CGROUP = 1 << 21
    DATA_PAGE_SIZE = 1 << 22
    CODE_PAGE_SIZE = 1 << 23
    WEIGHT_STRUCT = 1 << 24


class ReadFormat(enum.IntFlag):
    TIME_ENABLED = 1 << 0
    TIME_RUNNING = 1 << 1
    ID = 1 << 2
    GROUP = 1 << 3
    LOST = 1 << 4


class Flag(enum.IntFlag):
    """Some of the attribute's one-bit settings."""

    MMAP = 1 << 8
    COMM = 1 << 9
    TASK = 1 << 13
    SAMPLE_ID_ALL = 1 << 18
    MMAP2 = 1 << 23
    COMM_EXEC = 1 << 24


class BranchType(enum.IntFlag):
    """Some bits of branch_sample_type."""

    USER = 1 << 0
    ANY = 1 << 3
    ANY_CALL = 1 << 4
    ABORT_TX = 1 << 7
    IN_TX = 1 << 8
    NO_TX = 1 << 9
    CALL_STACK = 1 << 11
    HW_INDEX = 1 << 17


USUAL_FIELDS = Field.IP | Field.TID | Field.TIME | Field.PERIOD | Field.BRANCH_STACK

# The members of Event, in order, at their places in struct perf_event_attr.
ATTRIBUTE = struct.Struct("<IIQQQQQ24xQQ8xQ")


@dataclass
class Event:
    # With config, Intel's raw event for taken branches.
    type: int = 4
    # A smaller size cuts the attribute short, as in old files; a larger one adds zeros.
    size: int = 128
    config: int = 0x20C4
    period: int = 1
    sample_type: int = USUAL_FIELDS
    read_format: int = 0
    flags: int = ~Flag(0)
    branch_sample_type: int = BranchType.USER | BranchType.ANY
    user_registers: int = 0
    interrupt_registers: int = 0
    ids: tuple[int, ...] = (1,)

    def encode(self) -> bytes:
        *members, _ids = vars(self).values()
        return ATTRIBUTE.pack(*members).ljust(self.size, b"\0")[: self.size]

    @classmethod
    def decode(cls, attribute: bytes, ids: bytes) -> "Event":
        members = ATTRIBUTE.unpack_from(attribute.ljust(ATTRIBUTE.size, b"\0"))
        return cls(*members, ids=tuple(number for (number,) in struct.iter_unpack("<Q", ids)))
