"""Measures what `hwpgo optimize` and each kind of profile gain. Fails if a target is missed."""

import argparse
import sys

from . import gains, kinds
from .programs import PROGRAMS
from .projects import PROJECTS
from .variants import VARIANTS


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench_pgo", description=__doc__)
    names = list(dict.fromkeys(each.name for each in (*PROJECTS, *PROGRAMS)))
    parser.add_argument("--part", choices=("optimize", "kinds"), help="run just this part")
    parser.add_argument("--only", action="append", choices=names, help="run just this program")
    parser.add_argument(
        "--without",
        action="append",
        choices=[each.name for each in VARIANTS],
        default=[],
        help="leave out this kind of profile",
    )
    parser.add_argument("--rounds", type=int, default=8, help="how often to time each build")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be at least 2, to tell the error")
    options.only = options.only or names
    return options


def main() -> int:
    options = parse_options()
    projects = [each for each in PROJECTS if each.name in options.only]
    programs = [each for each in PROGRAMS if each.name in options.only]
    variants = [each for each in VARIANTS if each.name not in options.without]
    targets = {}
    if projects and options.part != "kinds":
        targets |= gains.measure(projects, options.rounds)
    if programs and variants and options.part != "optimize":
        targets |= kinds.measure(programs, variants, options.rounds)
    for target, is_met in targets.items():
        print(f"{'ok' if is_met else 'FAILED'}: {target}")
    return 0 if targets and all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
