"""Lays out the fields of samples and of sample_id trailers, for any sample_type."""

import io
import struct
from typing import Any

from .perf_event import BranchType, Event, Field, ReadFormat
from .perf_records import Branch, Stamped

SAMPLE_ORDER = [
    Field[name]
    for name in """IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW
    BRANCH_STACK REGS_USER STACK_USER WEIGHT WEIGHT_STRUCT DATA_SRC TRANSACTION REGS_INTR PHYS_ADDR
    CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE AUX""".split()
]
TRAILER_ORDER = [Field.TID, Field.TIME, Field.ID, Field.STREAM_ID, Field.CPU, Field.IDENTIFIER]

# The fields that are one word and have a member in the record.
WORD_MEMBERS = {Field.IP: "ip", Field.TIME: "time", Field.CPU: "cpu", Field.PERIOD: "period"}

# Fills the fields that records do not keep. A reader that takes it for a count will notice.
FILLER = 0x5A5A5A5A5A5A5A5A
REGISTERS_64_BIT = 2


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def take(stream: io.BytesIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", stream.read(struct.calcsize(f"<{layout}")))


def present(order: list[Field], event: Event) -> list[Field]:
    return [field for field in order if event.sample_type & field]


def encode_counter(event: Event, count: int) -> bytes:
    """The READ field, for a group of one if the event is a group."""

    def optional(bit: ReadFormat, number: int) -> bytes:
        return words(number) if event.read_format & bit else b""

    times = optional(ReadFormat.TIME_ENABLED, FILLER) + optional(ReadFormat.TIME_RUNNING, FILLER)
    identity = optional(ReadFormat.ID, event.ids[0]) + optional(ReadFormat.LOST, 0)
    if event.read_format & ReadFormat.GROUP:
        return words(1) + times + words(count) + identity
    return words(count) + times + identity


def encode_branches(event: Event, branches: tuple[Branch, ...]) -> bytes:
    index = words(FILLER) if event.branch_sample_type & BranchType.HW_INDEX else b""
    return words(len(branches)) + index + b"".join(words(*branch) for branch in branches)


def encode_field(field: Field, event: Event, record: Any) -> bytes:
    if field in WORD_MEMBERS:
        return words(getattr(record, WORD_MEMBERS[field]))
    match field:
        case Field.TID:
            return struct.pack("<ii", record.pid, record.tid)
        case Field.ID | Field.IDENTIFIER | Field.STREAM_ID:
            return words(event.ids[0])
        case Field.READ:
            # perf ignores a sample whose counter has not advanced.
            return encode_counter(event, count=record.time)
        case Field.CALLCHAIN:
            return words(len(record.call_chain), *record.call_chain)
        case Field.RAW:
            return struct.pack("<I12s", 12, b"raw contents")
        case Field.BRANCH_STACK:
            return encode_branches(event, record.branches)
        case Field.REGS_USER:
            return words(REGISTERS_64_BIT, *[FILLER] * event.user_registers.bit_count())
        case Field.REGS_INTR:
            return words(REGISTERS_64_BIT, *[FILLER] * event.interrupt_registers.bit_count())
        case Field.STACK_USER:
            return words(16, FILLER, FILLER, 16)
        case Field.AUX:
            return words(8, FILLER)
    return words(FILLER)


def encode_fields(order: list[Field], event: Event, record: Stamped) -> bytes:
    return b"".join(encode_field(field, event, record) for field in present(order, event))


def decode_field(field: Field, event: Event, stream: io.BytesIO) -> dict[str, Any]:
    if field in WORD_MEMBERS:
        return {WORD_MEMBERS[field]: take(stream, "Q")[0]}
    match field:
        case Field.TID:
            return dict(zip(("pid", "tid"), take(stream, "ii")))
        case Field.CALLCHAIN:
            (count,) = take(stream, "Q")
            return {"call_chain": take(stream, f"{count}Q")}
        case Field.BRANCH_STACK:
            has_index = event.branch_sample_type & BranchType.HW_INDEX
            (count,) = take(stream, "Q8x" if has_index else "Q")
            return {"branches": tuple(Branch(*take(stream, "3Q")) for _ in range(count))}
        case Field.READ:
            stream.read(len(encode_counter(event, 0)))
        case Field.RAW:
            stream.read(*take(stream, "I"))
        case _:
            stream.read(8)
    return {}


def decode_fields(order: list[Field], event: Event, data: bytes) -> dict[str, Any]:
    """Returns members for a record. Records keep nothing that follows the branch stack."""
    stream = io.BytesIO(data)
    members: dict[str, Any] = {"pid": -1, "tid": -1}
    for field in present(order, event):
        members |= decode_field(field, event, stream)
    return members
