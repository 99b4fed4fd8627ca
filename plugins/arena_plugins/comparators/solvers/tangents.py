"""The best mixture under a loss with kinks.

Each round's loss is replaced by the highest of a few of its tangents, which is never above it. That
gives a linear programme, solved here by Mehrotra's interior-point method in time linear in the
rounds. Its solution adds a tangent, and so on. Two are enough for a loss with two straight pieces.
"""

import numpy as np

from arena import Vector
from arena_plugins.comparators.solvers.objective import Objective

_MOST_TANGENTS = 40
_MOST_NUMBERS = 3 * 10**7  # in all the tangents together


def refine(objective: Objective) -> None:
    """Add tangents until the best weights are proved best, or no more tangents fit."""
    inner = objective.mix(np.full(objective.experts, 1 / objective.experts))
    fallback = _tangents(objective, inner)
    found: list[np.ndarray] = []

    def add(points: np.ndarray) -> None:
        tangents = _tangents(objective, points)
        found.append(np.where(np.isfinite(tangents).all(axis=1)[:, None], tangents, fallback))

    if inner.shape[1] == 1:
        add(objective.base + objective.offsets.min(axis=2))
        add(objective.base + objective.offsets.max(axis=2))
    else:
        add(inner)
        add(objective.mix(objective.weights))
    while np.isfinite(fallback).all():
        planes = np.array(found)
        programme = _Programme(objective, planes[..., 0], planes[..., 1:])
        weights = programme.solve()
        missed = objective.offer(weights) - programme.levels().max(axis=0).sum()
        is_full = len(found) >= _MOST_TANGENTS or planes.size > _MOST_NUMBERS
        if objective.is_solved or missed <= 0.1 * objective.tolerance or is_full:
            return
        add(objective.mix(weights))


def _tangents(objective: Objective, points: np.ndarray) -> np.ndarray:
    """A row for each round: the height at the base, and then the slopes."""
    slopes = objective.slopes(points)
    rise = (slopes * (points - objective.base)).sum(axis=1)
    return np.column_stack([objective.values(points) - rise, slopes])


class _Programme:
    """Minimise Σₜ maxₖ (heightₖₜ + slopeₖₜ · xₜ), where x is the mixture's offset.

    The dual gives each round `shares` over its tangents, and any shares at all prove a floor.
    """

    def __init__(self, objective: Objective, heights: np.ndarray, slopes: np.ndarray) -> None:
        self.objective, self.heights = objective, np.ascontiguousarray(heights)
        self.slopes = np.ascontiguousarray(slopes)
        self.weights = np.full(objective.experts, 1 / objective.experts)
        self.shares = np.full(heights.shape, 1 / len(heights))
        levels = self.levels()
        self.slacks = levels.max(axis=0) - levels  # how far each tangent is below the round's roof
        self.slacks += self.slacks.mean() + objective.gap / objective.rounds
        gradient = self._gradient()
        self.excess = gradient - gradient.min() + np.ptp(gradient) + self.slacks.mean()

    def levels(self) -> np.ndarray:
        shift = self.objective.shift(self.weights)
        return self.heights + np.einsum("ktd,td->kt", self.slopes, shift)

    def _gradient(self) -> Vector:
        return self.objective.by_expert(np.einsum("kt,ktd->td", self.shares, self.slopes))

    def solve(self) -> Vector:
        objective = self.objective
        for _ in range(100):
            gradient = self._gradient()
            floor = np.vdot(self.shares, self.heights) + gradient.min()
            objective.prove(floor)
            apart = np.vdot(self.shares, self.slacks) + self.weights @ self.excess
            if apart <= 0.1 * objective.tolerance or not self._step(gradient, apart):
                break
        return self.weights / self.weights.sum()

    def _step(self, gradient: Vector, apart: float) -> bool:
        """Predict, correct, and go nearly as far as keeps every variable positive."""
        objective, size = self.objective, len(self.weights)
        weights, excess, shares, slacks = now = self.weights, self.excess, self.shares, self.slacks
        pull = shares / slacks
        stiffness = pull.sum(axis=0)
        offsets = self.slopes - np.einsum("kt,ktd->td", pull, self.slopes) / stiffness[:, None]
        hessian = objective.hessian(
            weights,
            lambda rows: np.einsum("kt,ktd,kte->tde", pull[:, rows], *[offsets[:, rows]] * 2),
        )
        hessian += np.diag(excess / weights + 1e-15 * hessian.diagonal())
        border = np.sqrt(hessian.diagonal().min() / hessian.diagonal())  # evens out the scales
        even = np.outer(border, border) * hessian / hessian.diagonal().min()
        system = np.block([[even, border[:, None]], [border, 0.0]])
        residual = gradient - excess - (gradient - excess) @ weights

        def direction(for_weights: Vector, for_shares: np.ndarray) -> tuple[np.ndarray, ...]:
            """The move that brings weights × excess and shares × slacks to these targets."""
            push, lift = for_shares / slacks - shares, for_weights / weights - excess
            force = objective.by_expert(np.einsum("kt,ktd->td", push, offsets))
            wanted = border * (lift - residual - force) / hessian.diagonal().min()
            move = border * np.linalg.solve(system, np.append(wanted, 0.0))[:size]
            slide = np.einsum("ktd,td->kt", offsets, objective.shift(move))
            slack_move = push.sum(axis=0) / stiffness - slide
            return move, lift - excess / weights * move, push - pull * slack_move, slack_move

        def moved(moves: tuple[np.ndarray, ...], boldness: float) -> list[np.ndarray]:
            shrinking = max(-(move / value).min() for move, value in zip(moves, now, strict=True))
            step = boldness / max(shrinking, boldness)
            return [value + step * move for move, value in zip(moves, now, strict=True)]

        try:
            guess = direction(np.zeros(size), np.zeros(1))
            ends = moved(guess, 1.0)
            target = ((ends[0] @ ends[1] + np.vdot(ends[2], ends[3])) / apart) ** 3 * apart
            target /= size + shares.size
            ends = moved(
                direction(target - guess[0] * guess[1], target - guess[2] * guess[3]), 0.99
            )
        except np.linalg.LinAlgError:
            return False
        if not all(values.min() > 0 for values in ends):
            return False
        self.weights, self.excess, self.shares, self.slacks = ends
        self.shares /= self.shares.sum(axis=0)
        return True
