"""Random plans, and random changes to a plan. `RowFollower` says what a plan is."""

import random

import numpy as np

from arena.testing.tactics import FIXED, GREEDY, TACTICS
from arena.testing.targeting import HIT_TARGET, SPARE_TARGET, targeted_tactics

SMALLEST = 1e-150  # that scaling makes a loss, so that its square is not 0


def best_expert(losses: np.ndarray) -> int:
    return int(np.einsum("te->e", losses).argmin())  # several times quicker than `sum`


def small_rounds(losses: np.ndarray) -> int:
    """How many rounds come before the first in which two experts are far apart."""
    return int((abs(losses - losses[:, :1]) > 0.5).argmax()) // losses.shape[1]


def _scale(rows: np.ndarray, factor: float) -> None:
    """Multiply the losses that some rows of a plan give, as far as their limits allow."""
    values = rows[:, 1:]
    is_scaled = ((rows[:, :1] == FIXED) | (np.arange(values.shape[1]) == 0)) & (values > 0)
    np.copyto(values, np.minimum(np.maximum(factor * values, SMALLEST), 1), where=is_scaled)


class Mutator:
    """Each change takes a plan and the losses that it gave, and alters the plan in place."""

    def __init__(self, experts: int, rounds: int, rng: random.Random) -> None:
        self.experts, self.rounds, self.rng = experts, rounds, rng
        self._tactics = (*TACTICS.values(), *targeted_tactics(experts))
        self._changes_of_tactics = (
            *(self._rotate, self._rotate, self._stretch, self._stretch, self._repeat),
            *(self._insert, self._insert, self._change_tactic, self._change_tactic),
            *(self._rescale_start, self._rescale_start, self._start_smaller, self._start_growing),
        )
        self._all_changes = (
            *self._changes_of_tactics,
            *(self._redraw, self._adjust, self._adjust, self._relabel, self._squeeze),
        )

    def changed(self, plan: np.ndarray, losses: np.ndarray, keeps_tactics: bool) -> np.ndarray:
        """A new plan. With `keeps_tactics`, no tactic is replaced by fixed losses."""
        plan = plan.copy()
        changes = self._changes_of_tactics if keeps_tactics else self._all_changes
        for change in self.rng.choices(changes, k=self.rng.choice((1, 1, 1, 1, 1, 2, 2, 3))):
            change(plan, losses)
        return plan

    def random_plan(self) -> np.ndarray:
        """Four phases: a start that may be small, a long middle, a straight, and a finish."""
        rng, rounds = self.rng, self.rounds
        start, straight = self._length(rounds) - 1, int(rounds ** rng.uniform(0.5, 1))
        finish = rng.choice((0, rng.randint(0, straight)))
        plan = np.zeros((rounds, 1 + self.experts))
        self._draw_tactics(plan)
        if self.experts > 1 and rng.random() < 0.3:
            plan[::2, 0], plan[1::2, 0] = HIT_TARGET, SPARE_TARGET
        self._draw_tactics(plan[:start])
        plan[rounds - straight :, 0] = rng.choice((GREEDY, *targeted_tactics(self.experts)[:1]))
        self._draw_tactics(plan[rounds - finish :])
        smallest = 0.5 ** rng.choice((0, rng.random(), 20 * rng.random()))
        plan[:, 1] = 1
        plan[:start, 1] = smallest ** np.linspace(1, rng.choice((0, 1)), start)
        return plan

    def _length(self, most: int) -> int:
        """From 1 to `most`: every scale is tried, and the small ones more."""
        return min(int((most + 1) ** self.rng.random() ** 1.5), most)

    def _block(self, length: int = 0) -> slice:
        """Some rounds in a row. The first and last matter most, so they are picked more often."""
        length = length or self._length(self.rounds)
        last = self.rounds - length
        near = self._length(last + 1) - 1
        anywhere = int(self.rng.random() * (last + 1))
        start = self.rng.choice((anywhere, anywhere, anywhere, near, last - near))
        return slice(start, start + length)

    def _frozen(self, plan: np.ndarray, losses: np.ndarray, block: slice) -> np.ndarray:
        """Turn a block's tactics into the losses that they gave, and return a view of those."""
        rows = plan[block]
        np.copyto(rows[:, 1:], losses[block], where=rows[:, :1] != FIXED)
        rows[:, 0] = FIXED
        return rows[:, 1:]

    def _draw_tactics(self, rows: np.ndarray) -> None:
        """One tactic, or two in turn."""
        rows[:, 0] = self.rng.choice(self._tactics)
        if self.rng.random() < 0.25:
            rows[1::2, 0] = self.rng.choice(self._tactics)

    def _tactic(self, rows: np.ndarray, losses: np.ndarray) -> None:
        self._draw_tactics(rows)
        rows[:, 1] = self.rng.choice((1, 1, 1, 1, 1, 0.5, self.rng.random()))
        rows[:, 2:3] = best_expert(losses)  # the target

    def _rotate(self, plan: np.ndarray, losses: np.ndarray) -> None:
        rows = plan[self._block(min(1 + self._length(self.rounds), self.rounds))]
        cut = self._length(len(rows) // 2) * self.rng.choice((1, -1))
        rows[...] = np.concatenate([rows[cut:], rows[:cut]])

    def _make_room(self, plan: np.ndarray) -> slice:
        """Drop some rounds, and play as many others twice. Return where the repeat is."""
        length = self._length(max(self.rounds // 2, 1))
        dropped, doubled = self._block(length), self._block(length)
        if dropped.start < doubled.start:
            plan[dropped.start : doubled.start] = plan[dropped.stop : doubled.stop]
        else:
            plan[doubled.stop : dropped.stop] = plan[doubled.start : dropped.start]
        return doubled

    def _stretch(self, plan: np.ndarray, losses: np.ndarray) -> None:
        self._make_room(plan)

    def _insert(self, plan: np.ndarray, losses: np.ndarray) -> None:
        self._tactic(plan[self._make_room(plan)], losses)

    def _change_tactic(self, plan: np.ndarray, losses: np.ndarray) -> None:
        self._tactic(plan[self._block()], losses)

    def _repeat(self, plan: np.ndarray, losses: np.ndarray) -> None:
        rows = plan[self._block()][:: self.rng.choice((1, -1))]
        period = self.rng.choice((1, 2, 2, self.experts, self._length(len(rows))))
        rows[...] = rows[np.arange(len(rows)) % period]

    def _rescale_start(self, plan: np.ndarray, losses: np.ndarray) -> None:
        """The first rounds set the rates of a learner that adapts to the size of the losses."""
        last = self._length(self.rounds)
        factor = 2 ** self.rng.gauss(0, self.rng.choice((0.1, 0.5, 3)))
        _scale(plan[self.rng.choice((0, last - 1)) : last], factor)

    def _start_smaller(self, plan: np.ndarray, losses: np.ndarray) -> None:
        """Play the first few rounds twice, with smaller losses the first time."""
        length = min(self.rng.choice((1, 2, 2, 3, 4)), self.rounds // 2)
        end = self.rng.randint(2 * length, self.rounds)
        plan[length:end] = plan[: end - length]
        _scale(plan[:length], 0.5 ** (4 * self.rng.random()))

    def _start_growing(self, plan: np.ndarray, losses: np.ndarray) -> None:
        """Start with one tactic whose losses grow by a constant factor, up to full size."""
        length = 1 + int(self.rng.random() ** 2 * self.rounds / 3)
        smallest = max(0.5 ** (length * self.rng.uniform(0, 8)), SMALLEST)
        rest = plan[small_rounds(losses) :]
        # The end stays in place, so the first of these rounds are dropped or played twice.
        rows = np.arange(len(rest) - (self.rounds - length), len(rest))
        plan[length:] = rest[abs(rows) % len(rest)]
        self._tactic(plan[:length], losses)
        plan[:length, 1] = smallest ** np.linspace(1, 0, length)

    def _redraw(self, plan: np.ndarray, losses: np.ndarray) -> None:
        rows = plan[self._block(self.rng.choice((1, 0)))]
        rows[...] = FIXED, *self.rng.choices((0.0, 1.0), k=self.experts)

    def _adjust(self, plan: np.ndarray, losses: np.ndarray) -> None:
        rows = self._frozen(plan, losses, self._block(self.rng.choice((1, 1, 0))))
        cells = rows[:, self.rng.randrange(self.experts)]
        step = self.rng.choice((1, -1)) * 0.5 ** self.rng.randrange(1, 11)
        cells[:] = self.rng.choice((1 - cells, 0.5, np.minimum(np.maximum(cells + step, 0), 1)))

    def _relabel(self, plan: np.ndarray, losses: np.ndarray) -> None:
        block = self._block()
        rows = self._frozen(plan, losses, self.rng.choice((block, slice(block.start, None))))
        one, other = self.rng.randrange(self.experts), self.rng.randrange(self.experts)
        rows[:, [one, other]] = rows[:, [other, one]]

    def _squeeze(self, plan: np.ndarray, losses: np.ndarray) -> None:
        """Pull losses toward 0 or 1: small gaps are what a bandit learner finds hard."""
        rows = self._frozen(plan, losses, self.rng.choice((self._block(), slice(None))))
        end, share = self.rng.choice((0, 1)), self.rng.choice((0, 0.25, 0.5, 0.75, 0.875))
        rows[...] = end + share * (rows - end)
