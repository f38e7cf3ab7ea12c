"""Records, converts, rebuilds and times each program. Fails if a target is missed."""

import argparse
import statistics
import sys
from collections.abc import Sequence

from .measure import Result, describe, measure
from .programs import PROGRAMS
from .variants import BRANCHES, INSTRUMENTED, VARIANTS, Variant

LEAST_SHARE_OF_GAIN = 0.85
MOST_SLOWDOWN = 0.02
MOST_RECORDING_COST = 0.10


def print_result(result: Result) -> None:
    for name, speedup in result.speedups.items():
        overlap = f"   overlap {result.overlaps[name]:.0%}" if name in result.overlaps else ""
        print(f"  {name:20}{describe(speedup)}{overlap}")
    print(f"  {'cost of recording':20}{describe(result.recording_cost)}")


def mean_gain(results: Sequence[Result], variant: Variant) -> float:
    return statistics.geometric_mean(each.speedups[variant.name].mean for each in results) - 1


def check_targets(results: Sequence[Result], variants: Sequence[Variant]) -> bool:
    gain, best_gain = mean_gain(results, BRANCHES), mean_gain(results, INSTRUMENTED)
    sampled = [variant.name for variant in variants if variant.is_by_line]
    slowdown = max(1 / each.speedups[name].mean - 1 for each in results for name in sampled)
    cost = max(each.recording_cost.mean - 1 for each in results)
    targets = {
        f"branches get {LEAST_SHARE_OF_GAIN:.0%} of instrumentation's gain"
        f" ({gain / best_gain:.0%})": gain >= LEAST_SHARE_OF_GAIN * best_gain,
        f"no sampled profile adds over {MOST_SLOWDOWN:.0%} to a run"
        f" (at worst {slowdown:+.1%})": slowdown <= MOST_SLOWDOWN,
        f"recording costs at most {MOST_RECORDING_COST:.0%}"
        f" (at worst {cost:.1%})": cost <= MOST_RECORDING_COST,
    }
    for target, met in targets.items():
        print(f"{'ok' if met else 'FAILED'}: {target}")
    return all(targets.values())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench_pgo", description=__doc__)
    programs = [program.name for program in PROGRAMS]
    optional = [each.name for each in VARIANTS if each not in (INSTRUMENTED, BRANCHES)]
    parser.add_argument("--only", action="append", choices=programs, help="run just this program")
    parser.add_argument(
        "--without", action="append", choices=optional, default=[], help="leave out this profile"
    )
    parser.add_argument("--rounds", type=int, default=8, help="how many layouts to time")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be at least 2, to tell the error")
    options.only = options.only or programs
    return options


def main() -> int:
    options = parse_options()
    variants = [variant for variant in VARIANTS if variant.name not in options.without]
    print(f"Speed-up over the same compiler's -O2 ± standard error, in {options.rounds} layouts")
    results = []
    for program in PROGRAMS:
        if program.name in options.only:
            print(program.name, flush=True)
            results.append(measure(program, variants, options.rounds))
            print_result(results[-1])
    print("geometric mean")
    for variant in variants:
        print(f"  {variant.name:20}{mean_gain(results, variant):+7.1%}")
    return 0 if check_targets(results, variants) else 1


if __name__ == "__main__":
    sys.exit(main())
