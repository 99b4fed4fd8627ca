"""The predictions that `auto` makes on the way to its own, and their regrets."""

import numpy as np

import arena
from arena import Vector

# The places in `candidates`. The four rules come first, and each blend follows what it mixes.
STEADY, FORGETFUL, BY_ALL_LOSSES, BY_RECENT_LOSSES = range(4)
MIXED, LASTING, RECENT, CORRECTED, REFERENCE = range(4, 9)


def regrets_of(
    own: int, past: arena.Round, points: np.ndarray, losses: Vector, gradient: bool
) -> Vector:
    """Of the candidate `own`, against points that had these losses.

    With `gradient` they are those of the loss's tangent at the candidate.
    """
    if not gradient:
        return past.candidate_losses[own] - losses
    terms = past.candidate_slopes[own] * (past.candidates[own] - points)
    return terms if points.ndim == 1 else terms.sum(axis=1)


def regrets_against_experts(
    own: int, past: arena.Round, trusted: np.ndarray, gradient: bool
) -> Vector:
    return np.where(trusted, regrets_of(own, past, past.forecasts, past.losses, gradient), 0.0)
