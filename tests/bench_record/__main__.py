"""Measures how dense, true and cheap software recordings are. Fails if a target is missed."""

import argparse
import sys

from bench.measure import run_parts

from . import cost, density, truth

PARTS = ("density", "truth", "cost")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench_record", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    parser.add_argument(
        "--workload", action="append", choices=cost.WORKLOADS, help="measure just this one's cost"
    )
    parser.add_argument("--rounds", type=int, default=6, help="how often to time each program")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be at least 2, to tell the error")
    options.only = options.only or (["cost"] if options.workload else PARTS)
    return options


def main() -> int:
    options = parse_options()
    parts = {
        "density": lambda: density.measure(options.rounds),
        "truth": truth.measure,
        "cost": lambda: cost.measure(options.workload or list(cost.WORKLOADS), options.rounds),
    }
    return run_parts({name: parts[name] for name in options.only})


if __name__ == "__main__":
    sys.exit(main())
