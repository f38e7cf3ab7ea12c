"""Makes up process histories around real samples, and knows which of them ran the binary."""

import itertools
from dataclasses import replace
from pathlib import Path

from .perf_data import PerfData
from .perf_event import USUAL_FIELDS, Event, Field
from .perf_records import Branch, Comm, Exit, Fork, Mmap, Record, Sample, Stamped
from .profgen import ELSEWHERE, SCRIPT_BASE

PAGE = 4096
OTHER_FILE = "/opt/other/program"
SAMPLES_PER_RUN = 5


class History:
    """Each call adds records, later than all before. A `base` is where a file's first byte lies."""

    def __init__(self, binary: Path, recording: Path) -> None:
        """`recording` is of one process that maps the binary once."""
        source = PerfData.read(recording)
        self.text = source.mapping_of(binary)
        self.supply = itertools.cycle(filter(self.is_in_binary, source.samples))
        self.records: list[Stamped] = []
        # The stacks that belong in the profile, with the binary at SCRIPT_BASE.
        self.expected_stacks: list[tuple[Branch, ...]] = []

    def is_in_binary(self, sample: Sample) -> bool:
        return self.text.start <= sample.ip < self.text.start + self.text.length

    def add(self, record: Stamped) -> None:
        record.time = 1_000_000 + 1000 * len(self.records)
        self.records.append(record)

    def fork(self, parent: int, child: int, parent_tid: int | None = None) -> None:
        self.add(Fork(pid=child, tid=child, parent_pid=parent, parent_tid=parent_tid or parent))

    def start_thread(self, pid: int, tid: int) -> None:
        self.add(Fork(pid=pid, tid=tid, parent_pid=pid, parent_tid=pid))

    def exit(self, pid: int, tid: int | None = None) -> None:
        self.add(Exit(pid=pid, tid=tid or pid, parent_pid=1, parent_tid=1))

    def exec(self, pid: int) -> None:
        self.add(Comm(pid=pid, tid=pid, name="program"))

    def rename(self, pid: int) -> None:
        self.add(Comm(pid=pid, tid=pid, name="new name", is_exec=False))

    def map_range(self, pid: int, start: int, length: int, path: str, file_offset: int = 0) -> None:
        self.add(
            Mmap(pid=pid, tid=pid, start=start, length=length, file_offset=file_offset, path=path)
        )

    def map_binary(self, pid: int, base: int, tid: int | None = None) -> None:
        self.add(replace(self.text, pid=pid, tid=tid or pid, start=base + self.text.file_offset))

    def map_other(self, pid: int, base: int) -> None:
        """Maps another file exactly where `map_binary` would map the binary."""
        offset = self.text.file_offset
        self.map_range(pid, base + offset, self.text.length, OTHER_FILE, offset)

    def launch(self, pid: int, base: int) -> None:
        self.exec(pid)
        self.map_binary(pid, base)

    def launch_other(self, pid: int, base: int) -> None:
        self.exec(pid)
        self.map_other(pid, base)

    def run_binary(self, pid: int, base: int, tid: int | None = None) -> None:
        for sample in self.add_samples(pid, tid or pid, base):
            self.expected_stacks.append(self.rebased(sample, SCRIPT_BASE))

    def run_other(self, pid: int, base: int) -> None:
        """Adds samples that would pass for the binary's, if it were mapped at `base`."""
        self.add_samples(pid, pid, base)

    def add_samples(self, pid: int, tid: int, base: int) -> list[Sample]:
        originals = list(itertools.islice(self.supply, SAMPLES_PER_RUN))
        for original in originals:
            branches = self.rebased(original, base)
            self.add(Sample(pid=pid, tid=tid, ip=branches[0].target, branches=branches))
        return originals

    def rebased(self, sample: Sample, base: int) -> tuple[Branch, ...]:
        def rebase(runtime_addr: int) -> int:
            offset = runtime_addr - self.text.start
            inside = 0 <= offset < self.text.length
            return base + self.text.file_offset + offset if inside else ELSEWHERE

        return tuple(Branch(rebase(each.source), rebase(each.target)) for each in sample.branches)


def write_records(records: list[Record], path: Path) -> Path:
    return PerfData([Event(sample_type=USUAL_FIELDS | Field.CPU)], records).write(path)
