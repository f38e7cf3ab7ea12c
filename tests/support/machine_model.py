"""A plain model of Linux processes, which lives a random history and notes what each sample ran."""

import random
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from .perf_records import Branch, Comm, Exit, Fork, Mmap, Sample, Stamped

PAGE = 4096
BASE = 0x7F0000000000
NOWHERE = 0x1000
# Few of each, so that ids are reused and mappings collide.
IDS = range(100, 124)
PAGES = 24
FILES = ["/bin/a", "/bin/with space", "/lib/c (1).so", "/lib/é.so"]
NAMES = ["make", "Web Content", "kworker/0:1", "12345", "#hash", ";", "a: b", "dd", "x" * 15]
ANONYMOUS = "//anon"
CPUS = 4
READ_WRITE = 3


class Place(NamedTuple):
    path: str
    file_offset: int


class Truth(NamedTuple):
    """What one sample ran. A place is None where nothing was mapped."""

    time: int
    # Unlike a pid, this is never reused.
    process: int
    name: str
    place: Place | None
    source: Place | None


@dataclass
class Process:
    pid: int
    born: int
    name: str
    threads: set[int]
    pages: dict[int, Place] = field(default_factory=dict)


class Machine:
    def __init__(self, seed: int, steps: int) -> None:
        self.chance = random.Random(seed)
        self.records: list[Stamped] = []
        self.truths: list[Truth] = []
        self.processes = [Process(IDS[0], 0, "", {IDS[0]})]
        self.exec(self.processes[0], IDS[0])
        weights = {self.sample: 16, self.map: 6, self.exit: 4, self.fork: 2, self.start_thread: 2}
        weights |= {self.exec: 1, self.rename: 1}
        for step in self.chance.choices(list(weights), list(weights.values()), k=steps):
            process = self.chance.choice(self.processes)
            step(process, self.chance.choice(sorted(process.threads)))

    def add(self, record: Stamped) -> None:
        record.time = 10**9 + 1000 * len(self.records)
        record.cpu = self.chance.randrange(CPUS)
        self.records.append(record)

    def free_id(self) -> int | None:
        used = {each for process in self.processes for each in (process.pid, *process.threads)}
        return self.chance.choice([each for each in IDS if each not in used] or [None])

    def fork(self, parent: Process, tid: int) -> None:
        if pid := self.free_id():
            child = Process(pid, len(self.records), parent.name, {pid}, dict(parent.pages))
            self.processes.append(child)
            self.add(Fork(pid=pid, tid=pid, parent_pid=parent.pid, parent_tid=tid))

    def start_thread(self, process: Process, tid: int) -> None:
        if new := self.free_id():
            process.threads.add(new)
            self.add(Fork(pid=process.pid, tid=new, parent_pid=process.pid, parent_tid=tid))

    def exit(self, process: Process, tid: int) -> None:
        if len(self.processes) == len(process.threads) == 1:
            return
        process.threads.remove(tid)
        self.add(Exit(pid=process.pid, tid=tid, parent_pid=1, parent_tid=1))
        if not process.threads:
            self.processes.remove(process)

    def exec(self, process: Process, tid: int) -> None:
        """The other threads end, and this one takes the leader's id."""
        for other in sorted(process.threads - {tid}):
            self.exit(process, other)
        process.threads = {process.pid}
        process.pages = {}
        process.name = self.chance.choice(NAMES)
        self.add(Comm(pid=process.pid, tid=process.pid, name=process.name))
        self.map(process, process.pid)

    def rename(self, process: Process, tid: int) -> None:
        name = self.chance.choice(NAMES)
        if tid == process.pid:
            process.name = name
        self.add(Comm(pid=process.pid, tid=tid, name=name, is_exec=False))

    def map(self, process: Process, tid: int) -> None:
        first, count = self.chance.randrange(PAGES), self.chance.randint(1, 8)
        path = self.chance.choice([*FILES, ANONYMOUS])
        # Over or beside a file, or before any, it could be a copy of a file's code.
        if path == ANONYMOUS:
            if not process.pages:
                return
            first += 2 * PAGES
        # Equal displacements let neighbours join.
        offset = self.chance.choice([0, first, first + 1]) * PAGE
        place = dict(start=BASE + first * PAGE, length=count * PAGE, file_offset=offset)
        record = Mmap(pid=process.pid, tid=tid, path=path, **place)
        for page in range(count):
            process.pages[first + page] = Place(path, offset + page * PAGE)
        if self.chance.random() < 0.1:
            record.protection = READ_WRITE
            for page in range(count):
                del process.pages[first + page]
        self.add(record)

    def pick_code(self, process: Process) -> tuple[int, Place | None]:
        if not process.pages or self.chance.random() < 0.05:
            return NOWHERE, None
        page = self.chance.choice(sorted(process.pages))
        byte = self.chance.choice([0, 1, PAGE - 1])
        path, file_offset = process.pages[page]
        return BASE + page * PAGE + byte, Place(path, file_offset + byte)

    def sample(self, process: Process, tid: int) -> None:
        (ip, place), (origin, source) = self.pick_code(process), self.pick_code(process)
        self.add(Sample(pid=process.pid, tid=tid, ip=ip, branches=(Branch(origin, ip),)))
        self.truths.append(Truth(self.records[-1].time, process.born, process.name, place, source))


def expected_lines(truths: list[Truth]) -> Counter[tuple[str, str]]:
    """The hits and branches that counts as text must have, by module and line."""
    lines: Counter[tuple[str, str]] = Counter()
    for *_, place, source in truths:
        if place and place.path != ANONYMOUS:
            stays = source and source.path == place.path
            origin = f"{source.file_offset:x}" if stays else "outside"
            lines[place.path, f"hit {place.file_offset:x}"] += 1
            lines[place.path, f"branch {origin}->{place.file_offset:x}"] += 1
    return lines
