"""What it takes to get from a large recording of the LLVM driver to a binary that BOLT rewrote."""

import os
import tempfile
from pathlib import Path

from bench.measure import Cost, measure_once, print_costs
from bench.workload import MEGABYTE, write_replayed
from bench_record import bolt
from support.cache import CACHE
from support.perf_data import PerfData
from support.tools import HWPGO, refusal, run

from .subjects import Llvm

SIZE = 400 * MEGABYTE
RUNS = 9
MOST_TIME_OF_COUNT = 2
MOST_MEBIBYTES = 256
COUNT, CONVERT = "count", "--format bolt"


def measure_hwpgo(binary: Path, recording: Path, folder: Path) -> dict[str, Cost]:
    """The median runs. The commands alternate, so that both meet the same load."""
    commands = {
        COUNT: ["count", "-o", "counts"],
        CONVERT: ["convert", "--binary", str(binary), "--format", "bolt", "-o", "bolt.txt"],
    }
    runs = [
        [measure_once([HWPGO, *words, recording], folder) for words in commands.values()]
        for _ in range(RUNS)
    ]
    return {name: sorted(costs)[RUNS // 2] for name, costs in zip(commands, zip(*runs))}


def refuses_other_code(binary: Path, recording: Path, folder: Path) -> bool:
    """With the same build id. Only a binary as large as this one is checked in spots."""
    other = folder / binary.name
    text = folder / "text"
    run("llvm-objcopy-22", f"--dump-section=.text={text}", binary, os.devnull)
    code = text.read_bytes()
    other.write_bytes(binary.read_bytes().replace(code, code[1:] + code[:1]))
    return "do not fit its instructions" in refusal(other, recording, folder, "--format=bolt")


def measure(runs_bolt: bool) -> dict[str, bool]:
    binary = Llvm().binary()
    source = PerfData.read(Llvm().recording(binary))
    with tempfile.TemporaryDirectory(prefix="bench-", dir=CACHE) as temporary:
        folder = Path(temporary)
        size = SIZE - Llvm().recording(binary).stat().st_size
        recording = write_replayed(source, source.samples, size, folder / "perf.data")
        costs = measure_hwpgo(binary, recording, folder)
        is_checked = refuses_other_code(binary, recording, folder)
        ways = {"llvm-bolt --pa": ["--pa", "-p", "bolt.txt"], "llvm-bolt -p": ["-p", "perf.data"]}
        for name, profile in ways.items() if runs_bolt else ():
            costs[name] = measure_once(bolt.optimizer(binary, profile, folder / "bolted"), folder)
    print_costs(costs, COUNT)
    ratio = costs[CONVERT].wall_seconds / costs[COUNT].wall_seconds
    peak = costs[CONVERT].peak_mebibytes
    return {
        f"converting takes at most {MOST_TIME_OF_COUNT} times as long as counting ({ratio:.2f})": (
            ratio <= MOST_TIME_OF_COUNT
        ),
        f"converting takes at most {MOST_MEBIBYTES} MiB ({peak:.0f})": peak <= MOST_MEBIBYTES,
        "a binary with other code is refused": is_checked,
    }
