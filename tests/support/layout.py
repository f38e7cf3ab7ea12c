"""What BOLT, llvm-readobj and the ext-TSP score say of a layout."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .tools import Argument, convert, hwpgo, run

Edges = Mapping[tuple[int, int], int]


def bolt_tool(name: str, release: int) -> str:
    """Debian's perf2bolt-19 takes itself for llvm-bolt, because of its name."""
    return f"/usr/lib/llvm-{release}/bin/{name}"


def fdata(release: int, binary: Path, profile: Path, folder: Path, *flags: str) -> list[str]:
    output = folder / "out.fdata"
    run(bolt_tool("perf2bolt", release), binary, *flags, "-p", profile, "-o", output)
    return sorted(output.read_text().splitlines())


def bolt_text(release: int, binary: Path, samples: Path, folder: Path, *flags: Argument) -> Path:
    format_flags = ("--format=bolt", f"--bolt-version={release}")
    return convert(binary, samples, folder / "out.preagg", *format_flags, *flags)


def functions_by_address(binary: Path) -> list[str]:
    listing = run("llvm-nm-22", "--numeric-sort", "--defined-only", binary).stdout
    return re.findall(r"(?m)^\w+ [tTwW] (\S+)$", listing)


def follows(order: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the names that stand once in each list are in the same order in both."""
    shared = {name for name in order if order.count(name) == names.count(name) == 1}
    assert len(shared) > 5
    return [name for name in order if name in shared] == [name for name in names if name in shared]


@dataclass(frozen=True)
class Block:
    id: int
    start: int
    size: int
    is_landing_pad: bool
    falls_through: bool


def address_map(binary: Path, release: int = 22) -> list[tuple[str, list[list[Block]]]]:
    """The name and ranges of each function."""
    flags = ("--bb-addr-map", "--elf-output-style=JSON")
    (file,) = json.loads(run(f"llvm-readobj-{release}", *flags, binary).stdout)

    def blocks(part: dict) -> list[Block]:
        base = part["Base Address"]
        others = ("Size", "IsEHPad", "CanFallThrough")
        return [
            Block(row["ID"], base + row["Offset"], *(row[key] for key in others))
            for row in part["BB Entries"]
        ]

    functions = [each["Function"] for each in file["BBAddrMap"]]
    return [(each["Name"], [blocks(part) for part in each["BB Ranges"]]) for each in functions]


def propeller(binary: Path, samples: Path, folder: Path, *flags: Argument) -> tuple[Path, Path]:
    files = folder / "clusters.txt", folder / "order.txt"
    convert(binary, samples, files[0], "--format=propeller", "--symbol-order", files[1], *flags)
    return files


def clusters(file: Path) -> list[tuple[str, list[str], list[int]]]:
    """The source, if it is given, the names and the blocks of each function."""
    entry = r"(?:m (\S+)\n)?f (.+)\nc([\d ]+)\n"
    text = file.read_text()
    assert re.fullmatch(f"v1\n({entry})+", text)
    return [
        (source, names.split(), [int(each) for each in ids.split()])
        for source, names, ids in re.findall(entry, text)
    ]


def ext_tsp_score(order: Sequence[int], sizes: Mapping[int, int], edges: Edges) -> float:
    """With the weights and distances that Google's Propeller has by default."""
    ends = dict(zip(order, itertools.accumulate(sizes[block] for block in order)))
    score = 0.0
    for (source, target), count in edges.items():
        distance = ends[target] - sizes[target] - ends[source]
        reach = 1024 if distance > 0 else 680
        score += count * (10 if distance == 0 else max(0, 1 - abs(distance) / reach))
    return score


def best_score(sizes: Mapping[int, int], edges: Edges) -> float:
    """Of all orders that begin with block 0."""
    others = itertools.permutations(block for block in sizes if block != 0)
    return max(ext_tsp_score((0, *order), sizes, edges) for order in others)


def order_graphs(graphs: Sequence[tuple[Sequence[int], Edges]], folder: Path) -> list[list[int]]:
    """Has hwpgo order functions with blocks of those sizes, at least 2, and edges of those counts.

    Each block ends in an indirect jump, which can stand for any edge.
    """
    code, entries = [], []
    for number, (sizes, _) in enumerate(graphs):
        code += [f".type f{number},@function", f"f{number}:"]
        code += [f".fill {size - 2},1,0x90; jmp *%rax" for size in sizes]
        code += [f".size f{number},.-f{number}"]
        entries += [f".byte 2,0; .quad f{number}; .uleb128 {len(sizes)}"]
        entries += [f".uleb128 {block},0,{size},0" for block, size in enumerate(sizes)]
    section = '.section .llvm_bb_addr_map,"",@llvm_bb_addr_map'
    (folder / "graphs.s").write_text("\n".join([*code, section, *entries, ""]))
    binary = folder / "graphs"
    run("clang-22", "-nostdlib", "-static", "-Wl,-e0", folder / "graphs.s", "-o", binary)

    ranges: Counter[str] = Counter()
    branches: Counter[str] = Counter()
    for (_, edges), (_, (blocks,)) in zip(graphs, address_map(binary), strict=True):
        for (source, target), count in edges.items():
            start, last = blocks[source].start, blocks[source].start + blocks[source].size - 2
            ranges[f"{start:x}-{last:x}"] += count
            branches[f"{last:x}->{blocks[target].start:x}"] += count
    with open(folder / "counts.txt", "w") as text:
        for table in (ranges, branches):
            print(len(table), *(f"{key}:{table[key]}" for key in table), sep="\n", file=text)
    files = ("-o", folder / "clusters.txt", "--symbol-order", folder / "order.txt")
    flags = ("--format=propeller", "--use-offset=0")
    hwpgo("emit", "--binary", binary, *flags, *files, folder / "counts.txt")
    return [ids for _, _, ids in clusters(folder / "clusters.txt")]
