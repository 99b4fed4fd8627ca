"""Student's intervals."""

import functools
import math

import numpy as np


@functools.cache
def student_quantile(samples: int, risk: float) -> float:
    """Two-sided, for a risk of at most 1/4. SciPy's takes longer to import than a run to rank.

    With ν degrees of freedom, z = ν/2 · ln(1 + t²/ν) has a density in proportion to
    exp(−z) / √(1 − exp(−2z/ν)). Newton's method finds the z whose tail has the chance `risk`.
    """
    freedom = samples - 1
    offsets = np.exp(np.arange(-80, 4, 0.2))  # on this scale the trapezoid rule is all but exact

    def density(z: float | np.ndarray) -> np.ndarray:
        return np.exp(-z) / np.sqrt(-np.expm1(-2 * z / freedom))

    def tail(z: float) -> float:
        return 0.2 * float(density(z + offsets) @ offsets)

    z, wanted = -math.log(risk), risk * tail(0)
    for _ in range(6):
        z += math.log(tail(z) / wanted) * tail(z) / float(density(z))
    return math.sqrt(freedom * math.expm1(2 * z / freedom))


def margins(samples: np.ndarray) -> np.ndarray:
    """Half the width of Student's 95% interval, for the mean along the first axis."""
    error = samples.std(axis=0, ddof=1) / math.sqrt(len(samples))
    return student_quantile(len(samples), 0.05) * error


def half_width(samples: np.ndarray) -> float | None:
    return float(margins(samples)) if len(samples) > 1 and np.isfinite(samples).all() else None
