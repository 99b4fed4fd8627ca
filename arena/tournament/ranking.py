"""Ranks contestants by their worst score, and lets those that differ only by noise share a rank."""

import functools
import math
from collections.abc import Sequence

import numpy as np

# A contestant's scores: for each column, one for each seed, or a single one if nothing is random.
Scores = Sequence[np.ndarray]
_ROUNDING = 1e-9


@functools.cache
def _quantile(samples: int, risk: float) -> float:
    """Student's two-sided quantile. Importing SciPy's takes longer than a small tournament does.

    With ν degrees of freedom, the angle arctan(t / √ν) has a density ∝ cos^(ν − 1).
    """
    freedom = samples - 1
    angles = np.linspace(min(math.pi / 2, 12 / math.sqrt(freedom)), 0, 20_001)
    tail = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return math.sqrt(freedom) * math.tan(np.interp(risk, tail / tail[-1], angles))


def half_width(samples: np.ndarray, risk: float = 0.05) -> float | None:
    """Of Student's interval for the mean. None for a single sample."""
    if len(samples) < 2 or not np.isfinite(samples).all():
        return None
    return _quantile(len(samples), risk) * float(samples.std(ddof=1)) / math.sqrt(len(samples))


def worst(scores: Scores) -> np.ndarray:
    return max(scores, key=np.mean)


def mean(scores: Scores) -> np.ndarray:
    """Seed by seed, because columns that share a seed are not independent."""
    return functools.reduce(np.add, scores) / len(scores)


def ranks(contestants: Sequence[Scores]) -> list[int]:
    """Lower scores come first, and each shares the rank above it unless one of that rank is better.

    A is better than B if B's worst column exceeds every column of A, by a paired test over the
    seeds. The 5% risk of a false difference is spread over all pairs, but twice the 95% interval is
    always enough: with few seeds, the exact threshold would tie everyone.
    """
    risk = 0.05 / max(1, math.comb(len(contestants), 2))
    tables = [np.array(np.broadcast_arrays(*scores)) for scores in contestants]
    worsts = [worst(scores) for scores in contestants]
    means = [float(samples.mean()) for samples in worsts]

    def beats(winner: int, loser: int) -> bool:
        if not means[winner] < means[loser]:
            return False
        if not math.isfinite(means[loser] - means[winner]):
            return True
        margins = worsts[loser] - tables[winner]
        noise, seeds = 0.0, margins.shape[1]
        if seeds > 1:
            errors = margins.std(axis=1, ddof=1) / math.sqrt(seeds)
            noise = min(_quantile(seeds, risk), 2 * _quantile(seeds, 0.05)) * errors
        return bool((margins.mean(axis=1) > noise + _ROUNDING * abs(means[loser])).all())

    places, sharing = [1] * len(contestants), list[int]()
    for place, one in enumerate(np.argsort(means, kind="stable").tolist(), 1):
        if any(beats(other, one) for other in sharing):
            sharing = []
        places[one] = place - len(sharing)
        sharing.append(one)
    return places


def mid_ranks(contestants: Sequence[Scores]) -> list[float]:
    """Like `ranks`, but a tie shares the average of its places, so that ranks can be averaged."""
    places = ranks(contestants)
    return [place + (places.count(place) - 1) / 2 for place in places]
