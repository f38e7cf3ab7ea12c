"""A speed-up and its error."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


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
