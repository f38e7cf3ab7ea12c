"""Writes SEP traces. Times are in ticks of a clock that runs at MHZ."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

MHZ = 2000
NEVER = 2**64 - 1
PROGRAM, GLOBAL_ON_LINUX, GLOBAL_ON_WINDOWS, FIRST_OF_PROCESS = 0x1, 0x2, 0x80, 0x200
WIDE_IP, SYSTEM_PID = 1 << 29, 1 << 30

HEADER = struct.Struct("<8sII")
SLOT_COUNT = 20
# Size, offset, record count, record size and id.
ENTRY = struct.Struct("<QQQII8x")
SAMPLES, THREADS, SYSTEM, TB6_EVENTS, MODULES = 1, 7, 12, 14, 31
SECOND_DIRECTORY, TB7_EVENTS, FIELDS, STREAM_DIRECTORY = 34, 36, 37, 41


@dataclass
class SepEvent:
    name: str
    period: int
    id: int


@dataclass
class SepField:
    offset: int
    kind: int
    size: int
    name: str = ""


COMMON_FIELDS = (SepField(0, 31, 8), SepField(8, 1, 32), SepField(0x28, 7, 8))


@dataclass
class SepModule:
    pid: int
    path: str
    start: int
    length: int = 0x1000
    flags: int = 0
    parent: int = 0
    loaded: int = 0
    unloaded: int = NEVER
    file_offset: int = 0


@dataclass
class SepSample:
    pid: int
    ip: int
    time: int = 1000
    # An index into the trace's events.
    event: int = 0
    tid: int | None = None
    flags: int = WIDE_IP | SYSTEM_PID


class Layout:
    """A file's bytes, as its strings and sections are added."""

    def __init__(self) -> None:
        self.contents = bytearray(HEADER.size + SLOT_COUNT * ENTRY.size)

    def text(self, text: str) -> int:
        reference = 1 << 63 | len(self.contents)
        self.contents += text.encode() + b"\0"
        return reference if text else 0

    def section(self, number: int, records: list[bytes]) -> bytes:
        """Returns its directory entry."""
        data = b"".join(records)
        size = len(records[0]) if records else 0
        entry = ENTRY.pack(len(data), len(self.contents), len(records), size, number)
        self.contents += data
        return entry


def encode_module(module: SepModule, layout: Layout) -> bytes:
    name = module.path.replace("\\", "/").rpartition("/")[2]
    return struct.pack(
        "<I4xI4xQ16xQQ8xIIQQQ8xQ32x",
        *(144, module.pid, module.loaded, module.length, module.start, module.flags),
        *(module.parent, module.unloaded, layout.text(module.path), layout.text(name)),
        module.file_offset,
    )


def encode_tb6_events(events: list[SepEvent]) -> bytes:
    records, extras = b"", b""
    for event in events:
        counter_offset = 16 + 64 * len(events) + len(extras)
        name = event.name.encode() + b"\0"
        extras += struct.pack("<4xI", event.id) + name
        members = (counter_offset + 8, len(name), counter_offset, event.period)
        records += struct.pack("<II28xI16xI4x", *members)
    return struct.pack("<I12x", len(events)) + records + extras


def encode_tb7_event(event: SepEvent, layout: Layout) -> bytes:
    members = (48, event.id, 2, event.period, layout.text(event.name))
    return struct.pack("<I2xHI4xQQ16x64x", *members)


def encode_field(member: SepField, layout: Layout) -> bytes:
    members = (72, member.offset, member.kind, member.size, layout.text(member.name))
    return struct.pack("<IIH2xI16xQ32x", *members)


@dataclass
class SepTrace:
    modules: list[SepModule]
    samples: list[SepSample]
    events: list[SepEvent] = field(default_factory=lambda: [SepEvent("INST_RETIRED.ANY", 1000, 0)])
    fields: tuple[SepField, ...] = COMMON_FIELDS
    kind: int = 7
    version: int | None = None

    @property
    def sample_size(self) -> int:
        return max(member.offset + member.size for member in self.fields)

    def encode_sample(self, sample: SepSample) -> bytes:
        event_id = self.events[sample.event].id
        descriptor = sample.event if self.kind == 7 else event_id
        tid = sample.pid if sample.tid is None else sample.tid
        flags = sample.flags | event_id << 20
        members = (descriptor, sample.ip, 0x33, 1, tid, sample.pid, flags, sample.time)
        return struct.pack("<I4xQ8xHHIIIQ", *members).ljust(self.sample_size, b"\x5a")

    def encode(self) -> bytes:
        layout = Layout()
        first = [layout.section(SYSTEM, [struct.pack("<4xI24x", MHZ)])]
        second = [layout.section(MODULES, [encode_module(each, layout) for each in self.modules])]
        fields = [encode_field(each, layout) for each in self.fields]
        # A real trace lists another stream first, whose sections have the same ids.
        other_stream = layout.section(STREAM_DIRECTORY, [layout.section(FIELDS, [])])
        third = [other_stream, layout.section(FIELDS, fields * len(self.events))]
        if self.kind == 7:
            events = [encode_tb7_event(each, layout) for each in self.events]
            third.append(layout.section(TB7_EVENTS, events))
        else:
            first.append(layout.section(TB6_EVENTS, [encode_tb6_events(self.events)]))
        second.append(layout.section(STREAM_DIRECTORY, third))
        first.append(layout.section(SECOND_DIRECTORY, second))
        first.append(layout.section(SAMPLES, [self.encode_sample(each) for each in self.samples]))
        first.append(layout.section(THREADS, [b"not needed"]))

        version = self.version or (30 if self.kind == 7 else 27)
        header = HEADER.pack(b"Sample%d " % self.kind, version, SLOT_COUNT) + b"".join(first)
        return header + layout.contents[len(header):]

    def write(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.encode())
        return path
