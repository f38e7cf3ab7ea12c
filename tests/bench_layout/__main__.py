"""Measures what BOLT, Propeller and an order of functions gain. Fails if a target is missed."""

import argparse
import sys

from bench.measure import run_parts

from . import gains, speed
from .postgres import Postgres
from .subjects import Llvm

PARTS = ("llvm", "postgres", "speed")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench_layout", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    parser.add_argument("--rounds", type=int, default=12, help="how often to time each program")
    parser.add_argument(
        "--without-bolt", action="store_true", help="in the part `speed`, time only hwpgo"
    )
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be at least 2, to tell the error")
    return options


def main() -> int:
    options = parse_options()
    parts = {
        "llvm": lambda: gains.measure(Llvm(), options.rounds),
        "postgres": lambda: gains.measure(Postgres(), options.rounds),
        "speed": lambda: speed.measure(runs_bolt=not options.without_bolt),
    }
    return run_parts({name: parts[name] for name in options.only or PARTS})


if __name__ == "__main__":
    sys.exit(main())
