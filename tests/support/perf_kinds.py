"""The less usual records of perf.data: compressed ones, losses and simpleperf's own."""

import struct
import subprocess

from .perf_data import PerfData
from .perf_records import FINISHED_ROUND, Other, Record
from .perf_samples import words

LOST, THROTTLE, LOST_SAMPLES, AUXTRACE, COMPRESSED, COMPRESSED2 = 2, 5, 13, 71, 81, 83
ID_INDEX, EVENT_UPDATE = 69, 78
KERNEL_SYMBOLS, SPLIT, SPLIT_END, EVENT_IDS = 32769, 32772, 32773, 32774
FEATURE_META_INFO = 129


def zstd(contents: bytes, *flags: str) -> bytes:
    return subprocess.run(["zstd", *flags], input=contents, capture_output=True, check=True).stdout


def compressed(data: PerfData, kind: int, piece_size: int, *flags: str) -> PerfData:
    """As `perf record -z` writes it. `flags` are zstd's."""
    packed = zstd(data.encode(data.records), *flags)
    records: list[Record] = []
    for start in range(0, len(packed), piece_size):
        piece = packed[start:start + piece_size]
        if kind == COMPRESSED2:
            piece = words(len(piece)) + piece + bytes(-len(piece) % 8)
        records += [Other(kind, piece), FINISHED_ROUND]
    return PerfData(data.events, records, data.features)


def split_up(kind: int, body: bytes) -> list[Record]:
    """One of simpleperf's records that is too long for a header."""
    whole = struct.pack("<IHH", kind, *divmod(8 + len(body), 1 << 16)) + body
    starts = range(0, len(whole), 60_000)
    return [*(Other(SPLIT, whole[start:start + 60_000]) for start in starts), Other(SPLIT_END)]
