"""Times small programs with each kind of profile, in many placings of their functions."""

import statistics
from collections.abc import Sequence

from .building import Program, Recipe, build_each
from .gains import MOST_SLOWDOWN
from .ratio import Ratio, describe
from .overlap import overlap
from .programs import MEASURING_SEED
from .turns import race
from .variants import Variant

MEASURING_SECONDS = 0.7


def speedups(program: Program, recipes: dict[str, Recipe], rounds: int) -> dict[str, Ratio]:
    """Each round links every variant in a new layout, so that the error includes its luck."""
    ratios: dict[str, list[float]] = {name: [] for name in recipes}
    compilers = sorted({recipe.compiler for recipe in recipes.values()})
    plain_recipes = [Recipe(compiler=compiler) for compiler in compilers]
    for layout in range(1, rounds + 1):
        binaries = build_each(program, [*plain_recipes, *recipes.values()], layout)
        commands = [program.command(each, MEASURING_SEED, MEASURING_SECONDS) for each in binaries]
        seconds = [runner.cpu_seconds for runner in race(commands)]
        plain = dict(zip(compilers, seconds))
        for (name, recipe), taken in zip(recipes.items(), seconds[len(compilers):]):
            ratios[name].append(plain[recipe.compiler] / taken)
    return {name: Ratio.of(values) for name, values in ratios.items()}


def measure(
    programs: Sequence[Program], variants: Sequence[Variant], rounds: int
) -> dict[str, bool]:
    print(f"Speed-up over the same compiler's -O2 ± standard error, in {rounds} layouts")
    rows = []
    for program in programs:
        print(program.name, flush=True)
        recipes = {variant.name: variant.train(program) for variant in variants}
        rows.append(speedups(program, recipes, rounds))
        for variant in variants:
            profile = variant.is_by_line and recipes[variant.name].profile
            likeness = f"   overlap {overlap(program, profile):.0%}" if profile else ""
            print(f"  {variant.name:20}{describe(rows[-1][variant.name])}{likeness}", flush=True)
    print("geometric mean")
    for variant in variants:
        mean = statistics.geometric_mean(row[variant.name].mean for row in rows)
        print(f"  {variant.name:20}{mean - 1:+7.1%}")
    slowdown = max(1 / speedup.mean - 1 for row in rows for speedup in row.values())
    target = f"no kind of profile makes a program {MOST_SLOWDOWN:.0%} slower ({slowdown:+.1%})"
    return {target: slowdown <= MOST_SLOWDOWN}
