"""Makes counts files: with hwpgo, or byte by byte from the description in docs/counts-file.md."""

import struct
import zlib
from pathlib import Path

from .tools import Argument, hwpgo

TOTALS, EVENT, MODULE, HITS, BRANCHES, RANGES, CONTEXTS, STACKS = range(1, 9)
RELAYS, MAPPED_MODULE, OVERLAPS, TRIPLES, MISPREDICTIONS, RECORDER, SIGHTINGS = range(9, 16)
LARGEST = 2**64 - 1


def count(output: Path, *arguments: Argument) -> Path:
    hwpgo("count", "-o", output, *arguments)
    return output


def merge(output: Path, *arguments: Argument) -> Path:
    hwpgo("merge", "-o", output, *arguments)
    return output


def dump(*arguments: Argument) -> str:
    return hwpgo("merge", "--format=text", "-o", "-", *arguments).stdout


def number(value: int) -> bytes:
    low, high = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + number(high) if high else bytes([low])


def record(kind: int, *fields: int | bytes) -> bytes:
    data = b"".join(field if isinstance(field, bytes) else number(field) for field in fields)
    return number(kind) + number(len(data)) + data


def counts_file(*records: bytes, version: int = 1, size: int | None = None) -> bytes:
    body = b"".join(records)
    header = b"\x89HWPGOC\n" + struct.pack("<IQI", version, size or len(body), zlib.crc32(body))
    return header + struct.pack("<I", zlib.crc32(header)) + body
