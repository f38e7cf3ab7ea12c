"""The figures for one program."""

import math
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from support.tools import HWPGO

from .building import Program, Recipe, build, build_each
from .overlap import overlap
from .programs import MEASURING_SEED
from .turns import race
from .variants import Variant

MEASURING_SECONDS = 0.7
RECORDING_SECONDS = 3
RECORDING_ROUNDS = 3


@dataclass(frozen=True)
class Ratio:
    """A geometric mean over rounds, and its standard error as a share of it."""

    mean: float
    error: float

    @staticmethod
    def of(ratios: Sequence[float]) -> "Ratio":
        spread = statistics.stdev(math.log(ratio) for ratio in ratios)
        return Ratio(statistics.geometric_mean(ratios), spread / math.sqrt(len(ratios)))


def describe(ratio: Ratio) -> str:
    return f"{ratio.mean - 1:+7.1%} ± {100 * ratio.error:.1f}"


@dataclass(frozen=True)
class Result:
    # Both by the name of the variant.
    speedups: dict[str, Ratio]
    overlaps: dict[str, float]
    recording_cost: Ratio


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


def recording_cost(program: Program) -> Ratio:
    command = program.command(build(program), MEASURING_SEED, RECORDING_SECONDS)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        recorder = [str(HWPGO), "record", "-o", f"{folder}/perf.data", "--"]
        for _ in range(RECORDING_ROUNDS):
            alone, recorded = race([command, recorder + command])
            ratios.append(recorded.wall_seconds / alone.wall_seconds)
    return Ratio.of(ratios)


def measure(program: Program, variants: Sequence[Variant], rounds: int) -> Result:
    recipes = {variant.name: variant.train(program) for variant in variants}
    overlaps = {
        variant.name: overlap(program, profile)
        for variant in variants
        if variant.is_by_line and (profile := recipes[variant.name].profile)
    }
    return Result(speedups(program, recipes, rounds), overlaps, recording_cost(program))
