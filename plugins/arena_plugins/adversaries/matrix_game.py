"""Two learners play a zero-sum game, and their averages approach its equilibrium."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.adversaries.replay import ReadingOptions, read_once, reading_options


def read_matrix(file: str, **options: Any) -> Any:
    table = read_once(file, header=None, keep_derived=True, **options)
    if np.isnan(table.values).any():
        place = table.place(*np.argwhere(np.isnan(table.values))[0])
        raise arena.BadInput(f"{place} is blank, and every entry must be a number")
    return table


@functools.cache
def _names_weights(update: Callable[..., None]) -> bool:
    """Whether a class's `update` names `weights`, after `self` and the losses."""
    return "weights" in list(inspect.signature(update).parameters)[2:]


@attrs.define(eq=False)
class MatrixGame(ReadingOptions):
    """A second learner plays the other side of the zero-sum game in a CSV or Excel file.

    The learner's experts are the rows, and an entry is what the row pays the column. The second
    `learner` weighs the columns, at the same time. The gap of the two average strategies is at most
    the sum of the two regrets, divided by T (Freund and Schapire, 1999). `equilibrium` in
    `arena_plugins.adversaries.matrix_game` gives the strategies and the gap. A game's delay does
    not apply to the second learner.
    """

    file: str
    loss_range: tuple[float, float] | None
    learner: Callable[..., Any] = "rm-plus"  # type: ignore[assignment]
    matrix: Any = attrs.field(init=False)
    ends: tuple[float, float] = attrs.field(init=False)
    opponent: Any = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.matrix = read_matrix(self.file, **reading_options(self))
        low, high = self.ends = self.matrix.values.min(), self.matrix.values.max()
        if self.loss_range and not self.loss_range[0] <= low <= high <= self.loss_range[1]:
            raise ValueError(
                f"the entries of {self.file} run from {low:g} to {high:g}. Declare that range, "
                f"with loss_range=({low}, {high}) or --loss-range={low},{high}"
            )
        self.opponent = self.learner(experts=len(self.matrix.names))
        if not hasattr(self.opponent, "update"):
            raise ValueError("the second learner sees every loss, so it cannot be a bandit learner")

    @property
    def size(self) -> tuple[int, None]:
        return len(self.matrix), None

    @property
    def notes(self) -> tuple[str, ...]:
        rows, columns = self.matrix.values.shape
        return *self.matrix.notes, f"Read a game of {rows} × {columns}, in which the row pays."

    def choose(self, weights: Vector) -> Vector:
        matrix, (low, high) = self.matrix.values, self.ends
        columns = np.array(self.opponent.predict(), float)
        if not (abs(columns.sum() - 1) <= 1e-9 and columns.min() >= 0):
            raise ValueError(f"the second learner's weights are not a distribution: {columns}")
        losses = (matrix @ columns).clip(low, high)
        width = high - low if high > low else 1.0
        column_losses = ((high - weights @ matrix) / width).clip(0, 1)
        if _names_weights(type(self.opponent).update):
            columns.flags.writeable = False
            self.opponent.update(column_losses, weights=columns)
        else:
            self.opponent.update(column_losses)
        return losses


@attrs.frozen(eq=False)
class Equilibrium:
    """A strategy for each side. The value of the game lies from `lower` to `upper`."""

    rows: Vector
    columns: Vector
    lower: float  # what `columns` wins at least
    upper: float  # what `rows` pays at most

    @property
    def value(self) -> float:
        return (self.lower + self.upper) / 2

    @property
    def gap(self) -> float:
        return self.upper - self.lower


def equilibrium(history: "arena.History", file: str, **options: Any) -> Equilibrium:
    """The average strategies of a game against `matrix-game(file)`, read with the same options.

    A history holds the columns' weights only through the losses that they gave. Where several
    strategies give the same average losses they are equally good, and this returns one of them.
    """
    from scipy.optimize import nnls

    matrix = read_matrix(str(file), **options).values
    if len(matrix) != history.experts:
        raise arena.BadInput(f"{file} has {len(matrix)} rows, not the game's {history.experts}")
    differences = (matrix - history.losses.mean(axis=0)[:, None]) / (np.ptp(matrix) or 1)
    system = np.vstack([np.ones(matrix.shape[1]), differences])
    wanted = np.append(1.0, np.zeros(len(matrix)))  # the weights sum to 1, and give those losses
    columns, residual = nnls(system, wanted, maxiter=30 * matrix.shape[1])
    if residual > 1e-6:
        raise arena.BadInput(f"this game's losses did not come from the matrix in {file}")
    rows, columns = history.weights.mean(axis=0), columns / columns.sum()
    return Equilibrium(rows, columns, float((matrix @ columns).min()), float((rows @ matrix).max()))
