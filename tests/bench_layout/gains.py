"""Lays a program out in each way, and times the results against each other."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench.measure import measure_once
from bench_pgo.ratio import Ratio, describe
from bench_pgo.turns import race
from bench_record import bolt
from bench_record.recordings import count_branches
from support.cache import cached_folder
from support.tools import HWPGO, Argument, run

from . import calls
from .subjects import Subject

LEAST_SHARE_OF_BOLT = 0.8
# A difference counts if it exceeds so many standard errors.
ERRORS = 2
PLAIN, BASELINE = "no profile", "baseline"
BOLT, PROPELLER, ORDER, CDSORT = "BOLT", "Propeller", "function order", "lld's cdsort"


def keep(text: str) -> Path:
    """At a path that follows from the text, so that the same layout is not built twice."""

    def fill(folder: Path) -> None:
        (folder / "layout.txt").write_text(text)

    return cached_folder("layout-text", text, fill) / "layout.txt"


def convert(subject: Subject, output_format: str, *outputs: str) -> list[Path]:
    """Gives a file for each of the options in `outputs`."""
    binary = subject.binary()
    command: list[Argument] = [HWPGO, "convert", "--binary", binary, "--format", output_format]
    command += [word for option in outputs for word in (option, option.lstrip("-"))]
    with tempfile.TemporaryDirectory() as folder:
        cost = measure_once([*command, subject.recording(binary)], Path(folder))
        print(f"  --format {output_format} takes {cost.cpu_seconds:.2f} s of CPU time", flush=True)
        return [keep(Path(folder, option.lstrip("-")).read_text()) for option in outputs]


def by_bolt(subject: Subject) -> Path:
    binary = subject.binary()
    (text,) = convert(subject, "bolt", "-o")

    def fill(folder: Path) -> None:
        result = run(*bolt.optimizer(binary, ["--pa", "-p", text], folder / binary.name))
        (folder / "log").write_text(result.stdout + result.stderr)

    return cached_folder("layout-bolted", (binary, text, bolt.OPTIMIZATIONS), fill) / binary.name


def by_propeller(subject: Subject) -> Path:
    clusters, order = convert(subject, "propeller", "-o", "--symbol-order")
    return subject.rebuild(clusters, f"-Wl,--symbol-ordering-file={order}")


def by_function_order(subject: Subject) -> Path:
    (order,) = convert(subject, "symbol-order", "-o")
    return subject.relink(f"-Wl,--symbol-ordering-file={order}")


def by_cdsort(subject: Subject, branches: calls.Branches) -> Path:
    graph = keep(calls.call_graph(branches))
    flags = f"-Wl,--call-graph-ordering-file={graph},--call-graph-profile-sort=cdsort"
    return subject.relink(flags)


def lay_out(subject: Subject) -> dict[str, Path]:
    binary = subject.binary()
    recording = subject.recording(binary)
    branches = calls.read_branches(binary, recording)
    print(
        f"  {count_branches(recording):,} branches, of which {branches.total():,} lie within the"
        f" program, and {len(branches):,} of those differ",
        flush=True,
    )
    binaries = {BASELINE: binary, BOLT: by_bolt(subject)}
    if subject.can_rebuild:
        binaries = {PLAIN: subject.plain_binary(), **binaries, PROPELLER: by_propeller(subject)}
    return binaries | {ORDER: by_function_order(subject), CDSORT: by_cdsort(subject, branches)}


def time_round(subject: Subject, binaries: dict[str, Path], first: int) -> dict[str, float]:
    """Runs fresh copies, since the way a file was written decides how its pages are mapped.

    The race checks that all give the same output.
    """
    names = list(binaries)
    names = names[first % len(names):] + names[: first % len(names)]
    with tempfile.TemporaryDirectory(prefix="bench-layout-") as temporary:
        Path(temporary).chmod(0o755)
        commands = []
        for index, name in enumerate(names):
            folder = Path(temporary, str(index))
            folder.mkdir()
            copy = Path(shutil.copy(binaries[name], folder))
            commands.append(subject.command(copy, folder, is_training=False))
        return {name: runner.cpu_seconds for name, runner in zip(names, race(commands))}


def speedup(rounds: Sequence[dict[str, float]], name: str, over: str = BASELINE) -> Ratio:
    return Ratio.of([seconds[over] / seconds[name] for seconds in rounds])


def check_targets(rounds: Sequence[dict[str, float]]) -> dict[str, bool]:
    lead = speedup(rounds, ORDER, over=CDSORT)
    target = f"the function order matches cdsort ({describe(lead).strip()})"
    targets = {target: lead.mean >= 1 - ERRORS * lead.error}
    best = speedup(rounds, BOLT)
    if PROPELLER in rounds[0] and best.mean > 1 + ERRORS * best.error:
        share = (speedup(rounds, PROPELLER).mean - 1) / (best.mean - 1)
        target = f"Propeller gets {LEAST_SHARE_OF_BOLT:.0%} of BOLT's gain ({share:.0%})"
        targets[target] = share >= LEAST_SHARE_OF_BOLT
    return targets


def measure(subject: Subject, round_count: int) -> dict[str, bool]:
    binaries = lay_out(subject)
    binary = binaries[BASELINE]
    timed_branches = calls.read_branches(binary, subject.recording(binary, is_training=False))
    rounds = [time_round(subject, binaries, first) for first in range(round_count)]
    print(f"  speed-up over {subject.baseline} ± standard error, in {round_count} rounds")
    for name, each in binaries.items():
        has_same_functions = name in (BASELINE, ORDER, CDSORT)
        locality = calls.locality(each, timed_branches) if has_same_functions else ""
        print(f"    {name:16}{describe(speedup(rounds, name))}   {locality}".rstrip())
    return check_targets(rounds)
