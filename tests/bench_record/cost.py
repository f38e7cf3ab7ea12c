"""Times programs with and without the recorder. A ratio above 1 is a cost."""

import contextlib
import signal
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from bench.measure import measure_once
from bench_pgo.building import Program, build
from bench_pgo.ratio import Ratio, describe
from bench_pgo.programs import DUKTAPE, MEASURING_SEED
from bench_pgo.turns import race
from support.recorder import has_timers, recorder, wait_until

from . import debian, llvm
from .recordings import count_branches
from .servers import Postgres, Redis, Service

MOST_COST = 0.10
MOST_ATTACHED_COST = 0.02
MOST_ADDED_LATENCY = 0.05

SECONDS = 2
TRIAL_STEPS = 10**8
POSTGRES_TRANSACTIONS = 800
REDIS_REQUESTS = 40000
REDIS_TURNS = 6
BUSY = Program("busy", [llvm.SOURCES / "busy.c"], lambda seed, rounds: [], rounds_per_second=1)

Figure = TypeVar("Figure")


def alternate(
    alone: Callable[[], Figure], recorded: Callable[[], Figure], rounds: int
) -> Iterator[tuple[Figure, Figure]]:
    """Each goes first in every other round, which cancels a drift in the machine's speed."""
    for number in range(rounds):
        if number % 2:
            early = recorded()
            yield alone(), early
        else:
            yield alone(), recorded()


def judge(name: str, ratios: Sequence[float], most: float, recording: Path) -> dict[str, bool]:
    """A recorder that took no samples has not earned its low cost."""
    ratio, branches = Ratio.of(ratios), count_branches(recording)
    print(f"  {name:44}{describe(ratio)} {branches:12,} branches", flush=True)
    return {f"{name} loses at most {most:.0%}": ratio.mean - 1 <= most and branches > 0}


def in_turns(name: str, command: Sequence[str], folder: Path, rounds: int) -> dict[str, bool]:
    recording = folder / "perf.data"
    races = [race([command, recorder(recording, "--", *command)]) for _ in range(rounds)]
    ratios = [recorded.wall_seconds / alone.wall_seconds for alone, recorded in races]
    return judge(name, ratios, MOST_COST, recording)


def cpu_bound(folder: Path, rounds: int) -> dict[str, bool]:
    command = DUKTAPE.command(build(DUKTAPE), MEASURING_SEED, SECONDS)
    return in_turns("Duktape", command, folder, rounds)


def compiler(folder: Path, rounds: int) -> dict[str, bool]:
    return in_turns("LLVM", llvm.command(llvm.driver(), llvm.MEASURING_SOURCES[:1]), folder, rounds)


def busy(mode: str, count: int, folder: Path, rounds: int) -> dict[str, bool]:
    """Runs are whole, since stopping for turns would add signals and wake every thread."""
    program = [build(BUSY), mode, count]

    def seconds(steps: int, prefix: Sequence[str] = ()) -> float:
        return measure_once([*prefix, *program, steps], folder).wall_seconds

    # Work fills the time that the events leave, so that they come at the wanted rate.
    steps = TRIAL_STEPS // count
    idle = seconds(0)
    for _ in range(2):
        steps = max(1, round(steps * (SECONDS - idle) / max(seconds(steps) - idle, SECONDS / 20)))
    recording = folder / "perf.data"
    recorded = partial(seconds, steps, recorder(recording, "--"))
    pairs = list(alternate(partial(seconds, steps), recorded, rounds))
    name = f"{count:,} {mode} in {statistics.median(alone for alone, _ in pairs):.1f} s"
    return judge(name, [slow / alone for alone, slow in pairs], MOST_COST, recording)


def postgres(folder: Path, rounds: int) -> dict[str, bool]:
    with contextlib.closing(Postgres(debian.postgres_server())) as server:

        def rate(is_recorded: bool) -> float:
            with server.running(is_recorded):
                return server.load(POSTGRES_TRANSACTIONS, "--connect", "--select-only")

        pairs = alternate(partial(rate, False), partial(rate, True), rounds)
        ratios = [alone / recorded for alone, recorded in pairs]
        return judge("PostgreSQL, reconnecting", ratios, MOST_COST, server.recording)


def attached_turns(alone: Redis, recorded: Redis) -> list[tuple[Service, Service]]:
    def serve(server: Redis) -> Service:
        return server.load("set", REDIS_REQUESTS)[0]

    with recorded.process(*recorded.recorder("--pid", recorded.pid())) as process:
        wait_until(lambda: has_timers(recorded.pid()))
        turns = list(alternate(partial(serve, alone), partial(serve, recorded), REDIS_TURNS))
        process.send_signal(signal.SIGINT)
    return turns


def redis(folder: Path, rounds: int) -> dict[str, bool]:
    """Two servers take short turns. They swap roles each round, in case one is the faster."""
    with contextlib.ExitStack() as stack:
        servers = [Redis(debian.redis_server()) for _ in range(2)]
        for server in servers:
            stack.enter_context(contextlib.closing(server))
            stack.enter_context(server.running())
        turns = []
        for _ in range(rounds):
            servers.reverse()
            turns += attached_turns(*servers)
        rates = [alone.per_second / slow.per_second for alone, slow in turns]
        delays = [slow.p99_milliseconds / alone.p99_milliseconds for alone, slow in turns]
        recording = servers[1].recording
        return {
            **judge("Redis's throughput, with --pid", rates, MOST_ATTACHED_COST, recording),
            **judge("Redis's p99 latency, with --pid", delays, MOST_ADDED_LATENCY, recording),
        }


WORKLOADS: dict[str, Callable[[Path, int], dict[str, bool]]] = {
    "duktape": cpu_bound,
    "llvm": compiler,
    "threads": partial(busy, "threads", 1000),
    "forks": partial(busy, "forks", 2000 * SECONDS),
    "signals": partial(busy, "signals", 20000 * SECONDS),
    "postgres": postgres,
    "redis": redis,
}


def measure(workloads: Sequence[str], rounds: int) -> dict[str, bool]:
    targets = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in workloads:
            targets |= WORKLOADS[name](Path(folder), rounds)
    return targets
