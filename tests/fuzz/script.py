"""What perf prints, and the forms that only other tools write."""

from collections.abc import Iterator

from support.specimens import printed_by_perf, scripts


def seeds() -> Iterator[bytes]:
    yield from scripts().values()
    yield printed_by_perf("--show-mmap-events --show-round-events -F tid,cpu,ip,sym,dso,srcline")
    yield b"; by hand\n3\n 4005dc\n 400634\n 0x4005c8/0x4005dc/P/-/-/0 0x40062f/0x4005b0/M/X/A/9\n"
    yield (
        b"PERF_RECORD_MMAP2 4/0: [0x140000000(0x9000) @ 0x1000 <00ff>]: r-xp c:\\a.exe\r\n"
        b"PERF_RECORD_LOST_SAMPLES lost 3\r\nPERF_RECORD_THROTTLE\r\n"
        b"BR_INST_RETIRED: 140001000 0x140001010/0x140001000/PN/-/-/1/COND/SPEC_WRONG_PATH\r\n"
    )
