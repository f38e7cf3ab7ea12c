"""Times what `hwpgo optimize` makes of each project, beside instrumented PGO."""

import shutil
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from support.cache import CACHE
from support.tools import run

from .contenders import COLUMNS, INSTRUMENTED, OPTIMIZE, PROFILE, binaries, optimized, summary
from .ratio import Ratio, describe
from .projects import RUST, Project, Work, quoted
from .turns import race

LEAST_SHARE_OF_GAIN = 0.90
LEAST_SHARE_FOR_RUST = 0.85
MOST_SLOWDOWN = 0.02


def time_round(work: Work, contenders: Sequence[Path]) -> list[float]:
    """Of fresh copies, since the pages that a file happens to get affect its speed."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=CACHE) as temporary:
        prepared = Path(temporary) / "prepared"
        prepared.mkdir()
        run("sh", "-c", work.preparation, cwd=prepared)
        commands = []
        for number, binary in enumerate(contenders):
            folder = shutil.copytree(prepared, Path(temporary) / str(number))
            program = Path(shutil.copy(binary, folder / "program"))
            start = f"cd {quoted(folder)}; PROGRAM={quoted(program)}"
            commands.append(["sh", "-c", f"{start}; {work.timed}"])
        return [runner.cpu_seconds for runner in race(commands)]


def speedups(project: Project, rounds: int) -> dict[str, Ratio]:
    work, contenders = project.work(False), list(binaries(project).values())
    seconds = [time_round(work, contenders) for _ in range(rounds)]
    print(f"  {seconds[0][0]:.1f} s of work; {summary(optimized(project))}")
    return {
        name: Ratio.of([row[0] / row[column] for row in seconds])
        for column, name in enumerate(COLUMNS)
        if column > 0
    }


def mean_gain(results: Sequence[dict[str, Ratio]], name: str) -> float:
    return statistics.geometric_mean(each[name].mean for each in results) - 1


def share_target(subject: str, rows: Sequence[dict[str, Ratio]], least: float) -> dict[str, bool]:
    gain, best = mean_gain(rows, PROFILE), mean_gain(rows, INSTRUMENTED)
    target = f"{subject} gets {least:.0%} of instrumentation's gain ({gain / best:.0%})"
    return {target: gain >= least * best}


def measure(projects: Sequence[Project], rounds: int) -> dict[str, bool]:
    print("Speed-up over the project's own build ± standard error")
    results = {}
    for project in projects:
        print(project.name, flush=True)
        results[project.name] = speedups(project, rounds)
        for name, speedup in results[project.name].items():
            print(f"  {name:20}{describe(speedup)}", flush=True)
    rows = list(results.values())
    print("geometric mean")
    for name in COLUMNS[1:]:
        print(f"  {name:20}{mean_gain(rows, name):+7.1%}")
    beats = mean_gain(rows, OPTIMIZE) > mean_gain(rows, INSTRUMENTED)
    slowdown = max(1 / row[name].mean - 1 for row in rows for name in (PROFILE, OPTIMIZE))
    targets = share_target("the profile", rows, LEAST_SHARE_OF_GAIN)
    if RUST in results:
        targets |= share_target("Rust's profile", [results[RUST]], LEAST_SHARE_FOR_RUST)
    targets["with layout, optimize beats instrumentation"] = beats
    targets[f"none is {MOST_SLOWDOWN:.0%} slower ({slowdown:+.1%})"] = slowdown <= MOST_SLOWDOWN
    return targets
