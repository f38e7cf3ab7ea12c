"""Compares llvm-bolt's gain from a recording of LLVM with its gain from instrumentation."""

import tempfile
from pathlib import Path

from bench.measure import measure_once
from bench_pgo.ratio import Ratio, describe
from bench_pgo.turns import race
from support.cache import CACHE, cached_folder
from support.recorder import recorder
from support.tools import run

from . import bolt, llvm
from .recordings import describe_recording

LEAST_SHARE_OF_GAIN = 0.85


def optimize_by_instrumentation(binary: Path) -> Path:
    def fill(folder: Path) -> None:
        instrumented = folder / "instrumented"
        bolt.instrument(binary, instrumented)
        run(*llvm.command(instrumented, llvm.TRAINING_SOURCES), cwd=folder)
        instrumented.unlink()
        bolt.optimize(binary, folder / bolt.EXACT_PROFILE, folder / binary.name)

    inputs = (llvm.command(binary, llvm.TRAINING_SOURCES), bolt.OPTIMIZATIONS)
    return cached_folder("record-bolted", inputs, fill) / binary.name


def optimize_by_recording(binary: Path, folder: Path) -> Path:
    recording = folder / "perf.data"
    training = recorder(recording, "--", *llvm.command(binary, llvm.TRAINING_SOURCES))
    seconds = measure_once(training, folder).wall_seconds
    print(f"  {seconds:.1f} s of training: {describe_recording(recording)}", flush=True)
    return bolt.optimize(binary, bolt.convert(binary, recording), folder / binary.name)


def measure(rounds: int) -> dict[str, bool]:
    plain = llvm.driver()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=CACHE) as folder:
        optimized = [optimize_by_instrumentation(plain), optimize_by_recording(plain, Path(folder))]
        commands = [llvm.command(each, llvm.MEASURING_SOURCES) for each in (plain, *optimized)]
        seconds = [[runner.cpu_seconds for runner in race(commands)] for _ in range(rounds)]
    best, ours = (Ratio.of([row[0] / row[column] for row in seconds]) for column in (1, 2))
    print(f"  {'speed-up from instrumentation':36}{describe(best)}")
    print(f"  {'speed-up from the recording':36}{describe(ours)}")
    share = (ours.mean - 1) / (best.mean - 1)
    target = f"the recording gets {LEAST_SHARE_OF_GAIN:.0%} of instrumentation's gain ({share:.0%})"
    return {target: best.mean > 1 and share >= LEAST_SHARE_OF_GAIN}
