"""The rows about large binaries: Debian's own, with made-up recordings."""

import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support.cache import cached_folder
from support.perf_data import PerfData
from support.perf_records import Branch, Mmap, Sample
from support.profgen import ELSEWHERE, SCRIPT_BASE, text_segment
from support.tools import run

from .workload import MEGABYTE, Inputs, Workload, write_replayed

PID, STACK_DEPTH, STACKS_PER_FUNCTION = 1000, 32, 10
# These end a made-up call that would otherwise loop or recurse for ever.
STEPS_PER_CALL, CALL_DEPTH = 2000, 3


def unpack(folder: Path, package: str, *members: str) -> None:
    run("apt-get", "download", package, cwd=folder)
    (archive,) = folder.glob(f"{package}_*.deb")
    run("sh", "-c", 'dpkg-deb --fsys-tarfile "$0" | tar -x "$@"', archive, *members, cwd=folder)
    archive.unlink()


def python_binary() -> Path:
    def fill(folder: Path) -> None:
        unpack(folder, "python3.11-dbg", "./usr/bin/python3.11d")

    return cached_folder("python", "python3.11-dbg", fill) / "usr/bin/python3.11d"


def ceph_binary() -> Path:
    """Joined with its debug file, as llvm-profgen needs. The sections stay compressed."""

    def fill(folder: Path) -> None:
        stripped = "./usr/bin/ceph-osd"
        unpack(folder, "ceph-osd", stripped)
        notes = run("llvm-readelf-22", "--notes", stripped, cwd=folder).stdout
        (build_id,) = re.findall(r"Build ID: (\w+)", notes)
        debug_file = f"./usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
        unpack(folder, "ceph-osd-dbg", debug_file)
        run("eu-unstrip", stripped, debug_file, "-o", "ceph-osd", cwd=folder)

    return cached_folder("ceph", "ceph-osd", fill) / "ceph-osd"


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    target: int | None
    following: int


class Program:
    """Runs through a random share of a binary's functions. Calls to the others leave the binary."""

    def __init__(self, binary: Path, share: float, folder: Path) -> None:
        self.chance = random.Random(0)
        symbols = run("llvm-nm-22", "--defined-only", "--print-size", binary).stdout
        self.names = {
            int(start, 16): name
            for start, size, name in re.findall(r"(?m)^(\w+) (\w+) [TtW] (\S+)$", symbols)
            if int(size, 16) > 0 and not name.endswith(".cold")
        }
        self.entries = self.chance.sample(sorted(self.names), round(share * len(self.names)))
        flags = folder / "objdump.flags"
        chosen = ",".join(self.names[entry] for entry in self.entries)
        flags.write_text(f"--disassemble-symbols={chosen}")
        listing = run("llvm-objdump-22", f"@{flags}", binary).stdout
        line = r"(?m)^ *(\w+): ((?:\w\w )+)\s*\t(\w+)(?:\t0x(\w+) <)?"
        self.code = {
            int(start, 16): Instruction(
                mnemonic, int(target, 16) if target else None, int(start, 16) + len(code.split())
            )
            for start, code, mnemonic, target in re.findall(line, listing)
        }

    def call(self, source: int, entry: int, back: int, depth: int) -> Iterator[Branch]:
        yield Branch(source, entry)
        place = last = entry
        for _ in range(STEPS_PER_CALL):
            if place not in self.code:
                break
            last, instruction = place, self.code[place]
            place = instruction.following
            if instruction.mnemonic.startswith("call"):
                if place not in self.code or place in self.names:
                    break
                callee = instruction.target or self.chance.choice(self.entries)
                is_followed = callee in self.code and depth < CALL_DEPTH
                yield from self.call(last, callee if is_followed else ELSEWHERE, place, depth + 1)
            elif instruction.mnemonic.startswith(("ret", "jmp")) or (
                instruction.mnemonic.startswith("j") and self.chance.random() < 0.5
            ):
                if instruction.target is None or instruction.target not in self.code:
                    break
                place = instruction.target
                yield Branch(last, place)
        yield Branch(last, back)

    def branches(self) -> Iterator[Branch]:
        """One indirect call in a loop reaches every function.

        Calls from outside would meet a defect of llvm-profgen: it credits them to a function that
        the linker discarded.
        """
        site, call = next(
            (place, each)
            for place, each in self.code.items()
            if each.mnemonic.startswith("call") and each.target is None
            and each.following in self.code and each.following not in self.names
        )
        for entry in itertools.cycle(self.entries):
            yield from self.call(site, entry, call.following, 0)
            yield Branch(call.following, site)


def record(binary: Path, share: float, size: int, folder: Path) -> Inputs:
    program = Program(binary, share, folder)
    headers = run("llvm-readelf-22", "--program-headers", binary).stdout
    # In both binaries, link addresses are file offsets plus the address of the first segment.
    link_base = int(re.findall(r"LOAD +\w+ (\w+)", headers)[0], 16)
    shift = 0 if link_base else SCRIPT_BASE
    offset, length = text_segment(binary)
    mapping = Mmap(
        pid=PID, tid=PID, time=1, start=link_base + shift + offset, length=length,
        file_offset=offset, path=str(binary),
    )
    trace = (Branch(each.source + shift, each.target + shift) for each in program.branches())
    samples = []
    for _ in range(STACKS_PER_FUNCTION * len(program.entries)):
        stack = tuple(itertools.islice(trace, STACK_DEPTH))[::-1]
        samples.append(Sample(pid=PID, tid=PID, ip=stack[0].target, branches=stack))
    start = PerfData(records=[mapping])
    recording = write_replayed(start, samples, size, folder / "perf.data")
    # The walk cuts calls short in ways that no processor could, so it looks like another build.
    return Inputs(binary, recording, hwpgo_flags=["--ignore-build-id"])


WORKLOADS = [
    Workload(
        "python",
        "python3.11d, 5% of functions sampled, 4 MB recording",
        lambda folder: record(python_binary(), 0.05, 4 * MEGABYTE, folder),
        least_speedup=10,
        most_memory_share=1 / 3,
    ),
    Workload(
        "ceph",
        "ceph-osd with compressed debug info, 4% of functions sampled, 400 MB recording",
        lambda folder: record(ceph_binary(), 0.04, 400 * MEGABYTE, folder),
        least_speedup=10,
        most_memory_share=1 / 3,
    ),
]
