"""Turns single perf.data records into bytes and back."""

import io
import os
import struct
from dataclasses import replace
from typing import Any

from .perf_event import Event, Field, Flag
from .perf_records import Comm, Exit, Fork, Mmap, Other, Record, Sample, Task
from .perf_samples import SAMPLE_ORDER, TRAILER_ORDER, decode_fields, encode_fields, present, take

HEADER = struct.Struct("<IHH")

MMAP, COMM, EXIT, FORK, SAMPLE, MMAP2 = 1, 3, 4, 7, 9, 10
MISC_USER = 2
MISC_COMM_EXEC = 1 << 13
MISC_MMAP_BUILD_ID = 1 << 14
MAP_PRIVATE = 2


def frame(record: Other) -> bytes:
    return HEADER.pack(record.type, record.misc, HEADER.size + len(record.body)) + record.body


def split(data: bytes) -> list[Other]:
    stream = io.BytesIO(data)
    records = []
    while header := stream.read(HEADER.size):
        kind, misc, size = HEADER.unpack(header)
        records.append(Other(kind, stream.read(size - HEADER.size), misc))
    return records


def padded(text: str) -> bytes:
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


def unpadded(data: bytes) -> str:
    return os.fsdecode(data.partition(b"\0")[0])


def trailer_order(event: Event) -> list[Field]:
    return present(TRAILER_ORDER, event) if event.flags & Flag.SAMPLE_ID_ALL else []


def encode_mmap(record: Mmap) -> Other:
    place = struct.pack(
        "<iiQQQ", record.pid, record.tid, record.start, record.length, record.file_offset
    )
    if record.old_style:
        return Other(MMAP, place + padded(record.path), MISC_USER)
    file = struct.pack(
        "<I20sII", len(record.build_id), record.build_id, record.protection, MAP_PRIVATE
    )
    misc = MISC_USER | (MISC_MMAP_BUILD_ID if record.build_id else 0)
    return Other(MMAP2, place + file + padded(record.path), misc)


def encode_without_trailer(record: Record) -> Other:
    match record:
        case Mmap():
            return encode_mmap(record)
        case Comm():
            body = struct.pack("<ii", record.pid, record.tid) + padded(record.name)
            return Other(COMM, body, MISC_COMM_EXEC if record.is_exec else 0)
        case Task():
            ids = (record.pid, record.parent_pid, record.tid, record.parent_tid)
            kind = FORK if isinstance(record, Fork) else EXIT
            return Other(kind, struct.pack("<4iQ", *ids, record.time))
    raise TypeError(f"not a record: {record!r}")


def encode_record(record: Record, events: list[Event]) -> bytes:
    if isinstance(record, Other):
        return frame(record)
    event = events[record.event]
    if isinstance(record, Sample):
        return frame(Other(SAMPLE, encode_fields(SAMPLE_ORDER, event, record), MISC_USER))
    bare = encode_without_trailer(record)
    if isinstance(record, Fork):
        # The trailer names whoever was running.
        record = replace(record, pid=record.parent_pid, tid=record.parent_tid)
    trailer = encode_fields(trailer_order(event), event, record)
    return frame(Other(bare.type, bare.body + trailer, bare.misc))


def decode_mmap(raw: Other, stamp: dict[str, Any]) -> Mmap:
    stream = io.BytesIO(raw.body)
    members = dict(zip(("pid", "tid", "start", "length", "file_offset"), take(stream, "iiQQQ")))
    if raw.type == MMAP2:
        size, build_id, members["protection"] = take(stream, "B3x20sI4x")
        if raw.misc & MISC_MMAP_BUILD_ID:
            members["build_id"] = build_id[:size]
    return Mmap(**stamp | members, path=unpadded(stream.read()), old_style=raw.type == MMAP)


def decode_comm(raw: Other, stamp: dict[str, Any]) -> Comm:
    ids = dict(zip(("pid", "tid"), struct.unpack_from("<ii", raw.body)))
    return Comm(**stamp | ids, name=unpadded(raw.body[8:]), is_exec=bool(raw.misc & MISC_COMM_EXEC))


def decode_task(raw: Other, stamp: dict[str, Any]) -> Task:
    names = ("pid", "parent_pid", "tid", "parent_tid", "time")
    members = dict(zip(names, struct.unpack_from("<4iQ", raw.body)))
    return (Fork if raw.type == FORK else Exit)(**stamp | members)


DECODERS = {
    MMAP: decode_mmap,
    MMAP2: decode_mmap,
    COMM: decode_comm,
    FORK: decode_task,
    EXIT: decode_task,
}


def find_event(raw: Other, events: list[Event]) -> int:
    """Several events are told apart by IDENTIFIER, the one field with a fixed place."""
    if len(events) == 1:
        return 0
    identifier = raw.body[:8] if raw.type == SAMPLE else raw.body[-8:]
    number = int.from_bytes(identifier, "little")
    return next(index for index, event in enumerate(events) if number in event.ids)


def decode_record(raw: Other, events: list[Event]) -> Record:
    if raw.type != SAMPLE and raw.type not in DECODERS:
        return raw
    index = find_event(raw, events)
    event = events[index]
    if raw.type == SAMPLE:
        return Sample(**decode_fields(SAMPLE_ORDER, event, raw.body), event=index)
    order = trailer_order(event)
    trailer = raw.body[len(raw.body) - 8 * len(order):]
    return DECODERS[raw.type](raw, decode_fields(order, event, trailer) | {"event": index})
