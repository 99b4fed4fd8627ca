"""Games' regret curves and total losses, in constant space."""

import numpy as np

LAST, LOWEST, HIGHEST = range(3)


class Summaries:
    """`curves` has, for each game and stretch up to a checkpoint: the last regret, lowest, highest.

    The native loop fills them in just as `add` does, and so sums each block round by round.
    """

    def __init__(self, games: int, checkpoints: np.ndarray) -> None:
        self.curves, self.paid = np.empty((games, 3, len(checkpoints))), np.zeros(games)
        self._checkpoints, self._played = checkpoints, 0
        self.ends, self.points = checkpoints[:0], self.curves[:, :, :0]

    def begin_block(self, rounds: int) -> None:
        """Set `points` to its stretches, and `ends` to the rounds of it at which they end."""
        before, self._played = self._played, self._played + rounds
        first, last = self._checkpoints.searchsorted([before + 1, self._played])
        self.ends = np.minimum(self._checkpoints[first : last + 1] - before, rounds)
        self.points = self.curves[:, :, first : last + 1]
        if before == (self._checkpoints[first - 1] if first else 0):
            self.points[:, LOWEST, 0], self.points[:, HIGHEST, 0] = np.inf, -np.inf

    def add(self, games: np.ndarray | slice, regrets: np.ndarray, paid: np.ndarray) -> None:
        """The block's rounds, in a row for each of these games."""
        points, ends = self.points, self.ends
        points[games, LAST] = last = regrets[:, ends - 1] if len(ends) < ends[-1] else regrets
        for row, extreme in (LOWEST, np.minimum), (HIGHEST, np.maximum):
            earlier, found = points[games, row, 0].copy(), last
            if len(ends) < ends[-1]:
                found = extreme.reduceat(regrets, np.append(0, ends[:-1]), axis=1)
            points[games, row] = found
            points[games, row, 0] = extreme(earlier, found[:, 0])
        totals = paid.cumsum(axis=1)[:, -1]
        self.paid[games] += np.nancumsum(paid, axis=1)[:, -1] if np.isnan(totals).any() else totals

    def extend(self, regrets: np.ndarray, paid: np.ndarray) -> None:
        """By the next block of a single game."""
        self.begin_block(len(regrets))
        self.add(slice(None), regrets[None], paid[None])


def curve_of(regrets: np.ndarray, checkpoints: np.ndarray) -> np.ndarray:
    summaries = Summaries(1, checkpoints)
    summaries.extend(regrets, np.zeros(1))
    return summaries.curves[0]
