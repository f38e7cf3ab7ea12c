"""Reads and writes perf.data, for tests that build or rearrange recordings.

    recording = PerfData.read(path)
    recording.events[0].sample_type |= Field.CPU
    recording.records.reverse()
    recording.write(other_path, pipe=True)
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .perf_codec import decode_record, encode_record, frame, split
from .perf_event import Event
from .perf_records import Mmap, Other, Record, Sample
from .perf_samples import words

MAGIC = b"PERFILE2"
# Magic, own size, size of an attribute entry, places of the attributes and the records, features.
FILE_HEADER = struct.Struct("<8sQQ16s16s16x32s")
PIPE_HEADER = MAGIC + words(16)
PLACE = struct.Struct("<QQ")

FEATURE_BUILD_ID = 2
FEATURE_EVENT_DESC = 12
# A pipe carries in these records what a file keeps around its records.
HEADER_ATTR, HEADER_BUILD_ID, HEADER_FEATURE = 64, 67, 80


@dataclass
class PerfData:
    events: list[Event] = field(default_factory=lambda: [Event()])
    records: list[Record] = field(default_factory=list)
    # The contents of each feature section, by its bit.
    features: dict[int, bytes] = field(default_factory=dict)

    @property
    def samples(self) -> list[Sample]:
        return [record for record in self.records if isinstance(record, Sample)]

    @property
    def mappings(self) -> list[Mmap]:
        return [record for record in self.records if isinstance(record, Mmap)]

    def mapping_of(self, binary: Path) -> Mmap:
        return next(mapping for mapping in self.mappings if mapping.path == str(binary))

    @staticmethod
    def read(path: Path) -> "PerfData":
        data = path.read_bytes()
        assert data.startswith(MAGIC), f"{path} is not perf.data"
        return decode_pipe(data) if data.startswith(PIPE_HEADER) else decode_file(data)

    def write(self, path: Path, pipe: bool = False) -> Path:
        if pipe:
            path.write_bytes(pipe_prologue(self) + self.encode(self.records))
        else:
            self.write_encoded(path, [self.encode(self.records)])
        return path

    def encode(self, records: Iterable[Record]) -> bytes:
        return b"".join(encode_record(record, self.events) for record in records)

    def write_encoded(self, path: Path, chunks: Iterable[bytes]) -> None:
        """Writes `chunks` in place of the records, for files too large to hold in memory."""
        with path.open("wb") as file:
            file.write(file_prologue(self, records_size=0))
            records_size = sum(file.write(chunk) for chunk in chunks)
            file.write(feature_sections(self, offset=file.tell()))
            file.seek(0)
            file.write(file_prologue(self, records_size))


def lay_out(parts: Iterable[bytes], offset: int) -> list[bytes]:
    """The place of each part, if they follow one another from `offset`."""
    places = []
    for part in parts:
        places.append(PLACE.pack(offset, len(part)))
        offset += len(part)
    return places


def file_prologue(recording: PerfData, records_size: int) -> bytes:
    id_lists = [words(*event.ids) for event in recording.events]
    places = lay_out(id_lists, FILE_HEADER.size)
    entries = [event.encode() + place for event, place in zip(recording.events, places)]
    ids, attributes = b"".join(id_lists), b"".join(entries)
    attributes_offset = FILE_HEADER.size + len(ids)
    header = FILE_HEADER.pack(
        MAGIC,
        FILE_HEADER.size,
        len(entries[0]),
        PLACE.pack(attributes_offset, len(attributes)),
        PLACE.pack(attributes_offset + len(attributes), records_size),
        sum(1 << bit for bit in recording.features).to_bytes(32, "little"),
    )
    return header + ids + attributes


def feature_sections(recording: PerfData, offset: int) -> bytes:
    sections = [contents for _, contents in sorted(recording.features.items())]
    return b"".join(lay_out(sections, offset + PLACE.size * len(sections)) + sections)


def pipe_prologue(recording: PerfData) -> bytes:
    records = [Other(HEADER_ATTR, event.encode() + words(*event.ids)) for event in recording.events]
    for bit, contents in sorted(recording.features.items()):
        if bit == FEATURE_BUILD_ID:
            records += [Other(HEADER_BUILD_ID, entry.body, entry.misc) for entry in split(contents)]
        else:
            records.append(Other(HEADER_FEATURE, words(bit) + contents))
    return PIPE_HEADER + b"".join(map(frame, records))


def decode_file(data: bytes) -> PerfData:
    def section(place: bytes) -> bytes:
        offset, size = PLACE.unpack(place)
        return data[offset:offset + size]

    _, _, entry_size, attributes, records, feature_bits = FILE_HEADER.unpack_from(data)
    entries = struct.iter_unpack(f"{entry_size - PLACE.size}s16s", section(attributes))
    events = [Event.decode(attribute, section(ids)) for attribute, ids in entries]

    bits = [bit for bit in range(256) if int.from_bytes(feature_bits, "little") >> bit & 1]
    places = struct.unpack_from("16s" * len(bits), data, sum(PLACE.unpack(records)))
    features = {bit: section(place) for bit, place in zip(bits, places)}
    return PerfData(events, [decode_record(r, events) for r in split(section(records))], features)


def decode_pipe(data: bytes) -> PerfData:
    recording = PerfData(events=[])
    for raw in split(data.removeprefix(PIPE_HEADER)):
        if raw.type == HEADER_ATTR:
            size = int.from_bytes(raw.body[4:8], "little")
            recording.events.append(Event.decode(raw.body[:size], raw.body[size:]))
        elif raw.type == HEADER_FEATURE:
            recording.features[int.from_bytes(raw.body[:8], "little")] = raw.body[8:]
        elif raw.type == HEADER_BUILD_ID:
            earlier = recording.features.get(FEATURE_BUILD_ID, b"")
            recording.features[FEATURE_BUILD_ID] = earlier + frame(Other(0, raw.body, raw.misc))
        else:
            recording.records.append(decode_record(raw, recording.events))
    return recording
