"""Times a new release with a fresh, a stale and a rebased profile. Fails if a target is missed."""

import argparse
import re
import statistics
import sys
from pathlib import Path

from bench_pgo.building import file_digest
from bench_pgo.ratio import Ratio, describe
from bench_pgo.turns import race
from support.cache import cached_folder
from support.profgen import PROFDATA
from support.tools import HWPGO, Argument, convert, hwpgo, run

from .releases import UPGRADES, Release

LEAST_SHARE_OF_GAIN = 0.9
TRAINING_SEED = 1
MEASURING_SEED = 2
TRAINING_SECONDS = 5
MEASURING_SECONDS = 0.7


def command(release: Release, binary: Path, seed: int, seconds: float) -> list[str]:
    rounds = round(seconds * release.rounds_per_second)
    return [str(word) for word in (binary, *release.arguments(seed, rounds))]


def recorded(release: Release, training: int) -> Path:
    binary = release.build()
    words = command(release, binary, TRAINING_SEED, TRAINING_SECONDS)

    def fill(folder: Path) -> None:
        hwpgo("record", "-o", folder / "perf.data", "--", *words)
        convert(binary, folder / "perf.data", folder / "profile")
        (folder / "perf.data").unlink()

    return cached_folder("rebase-recorded", (words, training), fill) / "profile"


def rebased(old: Release, new: Release, profile: Path, *flags: Argument) -> Path:
    words = ["rebase", "--from", old.build(), "--binary", new.build(), *flags, profile]

    def fill(folder: Path) -> None:
        hwpgo(*words, "-o", folder / "profile")

    return cached_folder("rebase-rebased", (words, file_digest(HWPGO)), fill) / "profile"


def profiles_of(old: Release, new: Release, training: int) -> dict[str, Path]:
    stale = recorded(old, training)
    # Little of a stale profile is applied, so one build with it serves for all.
    profiles = {"fresh": recorded(new, training), "stale": recorded(old, 0)}
    profiles["rebased"] = rebased(old, new, stale)
    if (old_tree := old.tree()) and (new_tree := new.tree()):
        trees = ("--from-source-dir", old_tree, "--source-dir", new_tree)
        profiles["rebased with sources"] = rebased(old, new, stale, *trees)
    return profiles


def overlap(one: Path, other: Path) -> float:
    report = run(PROFDATA, "overlap", "--sample", one, other).stdout
    return float(re.findall(r"Whole program sample overlap: ([\d.]+)%", report)[0])


def gain(ratios: list[float]) -> float:
    return statistics.geometric_mean(ratios) - 1


def measure(old: Release, new: Release, trainings: int, layouts: int) -> bool:
    """Two recordings of one build give different code, so the error is that among trainings."""
    speedups: dict[str, list[float]] = {}
    overlaps: dict[str, list[float]] = {}
    for training in range(trainings):
        profiles = profiles_of(old, new, training)
        rounds = []
        for layout in range(training * layouts + 1, (training + 1) * layouts + 1):
            binaries = [new.build(profile, layout) for profile in (None, *profiles.values())]
            commands = [command(new, each, MEASURING_SEED, MEASURING_SECONDS) for each in binaries]
            plain, *others = (runner.cpu_seconds for runner in race(commands))
            rounds.append([plain / seconds for seconds in others])
        another = recorded(new, (training + 1) % trainings)
        for (name, profile), ratios in zip(profiles.items(), zip(*rounds)):
            speedups.setdefault(name, []).append(statistics.geometric_mean(ratios))
            overlaps.setdefault(name, []).append(overlap(another, profile))

    fresh = speedups["fresh"]
    for name, ratios in speedups.items():
        gap = Ratio.of([ratio / best for ratio, best in zip(ratios, fresh)])
        error = gap.error * (1 + gain(ratios)) / abs(gain(fresh))
        share = f"{gain(ratios) / gain(fresh):5.0%} ± {100 * error:.0f} of the gain"
        print(f"  {name:22}{describe(Ratio.of(ratios))}", end="")
        print(f"   overlap {statistics.mean(overlaps[name]):3.0f}%", share * (name != "fresh"))
    return gain(speedups["rebased"]) >= LEAST_SHARE_OF_GAIN * gain(fresh)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench_rebase", description=__doc__)
    parser.add_argument("--only", action="append", choices=UPGRADES, help="run just this program")
    parser.add_argument("--trainings", type=int, default=8, help="how often to record each release")
    parser.add_argument("--layouts", type=int, default=4, help="how many to time for each of those")
    options = parser.parse_args()
    if options.trainings < 2 or options.layouts < 1:
        parser.error("it takes 2 trainings and 1 layout to tell the error")
    print("Speed-up over no profile ± standard error, and overlap with another fresh profile")
    verdicts = {}
    for name in options.only or UPGRADES:
        print(name, flush=True)
        verdicts[name] = measure(*UPGRADES[name], options.trainings, options.layouts)
    for name, is_met in verdicts.items():
        print(f"{'ok' if is_met else 'FAILED'}: {name} keeps {LEAST_SHARE_OF_GAIN:.0%} of the gain")
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
