"""The cell search: play every move from every state, and keep the best state in each cell.

It looks for regret against one expert, the target. A cell is the target's weight and its lead over
the others, both rounded. States that share a cell have much the same future, so the one with the
most regret stands for them all. The rounding adapts, to keep the number of cells steady.
"""

import contextlib
import math
import random
from typing import NamedTuple

import attrs
import numpy as np

from arena.game.engine.options import Options
from arena.game.engine.rules import LearnerLink
from arena.game.match import Match
from arena.game.roles import ENGINE, LEARNER
from arena.native.survey import Survey
from arena.native.traced import TracedLoop
from arena.native.vectors import Vector
from arena.testing.branching import States, branching_learner
from arena.testing.tactics import fixed_plan
from arena.testing.targeting import SPARE_TARGET, aim, targeted_tactics
from arena.testing.timer import Timer

_FEWEST_CELLS = 10
_MOST_IN_TRAIL = 2**22  # cells, over all the rounds
_KEYS = 2**18  # cells whose keys differ by so much count as one
_SCALES = 40  # how many sizes of small losses there are, each 2^(1/4) times the next
_TINY = 1e-300


class Style(NamedTuple):
    """No one way of rounding and judging states suits every learner."""

    tilt: float  # the regret that is worth giving up, to lower the target's log-odds by 1
    uses_leads: bool  # without them, the weights are rounded more finely
    small_rounds: int  # in so many first rounds, small losses are tried too


def style_for(run: int, rng: random.Random) -> Style:
    """Those that suit most learners come first, and the plainest comes back every fourth run."""
    if run < 3 or run % 4 == 0:
        return Style(tilt=1 if run == 2 else 0, uses_leads=run == 1, small_rounds=0)
    if rng.random() < 0.3:
        return Style(tilt=0, uses_leads=True, small_rounds=0)
    tilt = rng.choice((0, 0, 1, 3, 10, 30))
    return Style(tilt, uses_leads=False, small_rounds=rng.choice((0, 0, 20)))


class Swept(NamedTuple):
    plan: np.ndarray
    games: int  # what it cost


@attrs.define(eq=False, kw_only=True)
class _Stepper:
    """Plays one round from each of many states. It is traced, and a method is called row by row."""

    learner: LearnerLink
    states: States
    slots: np.ndarray
    weights: Vector
    losses: Vector
    standing: Vector  # the regret against the target, and its lead
    turn: np.ndarray
    rounds: int
    target: float
    tilt: float
    widest_lead: float  # states beyond it are dropped; infinite if cells ignore the leads
    rounding: Vector  # the size of a cell, and how far its edges are shifted
    opening: np.ndarray  # the losses of the first rounds
    first_slot: np.ndarray  # one number: where the state after the first step is saved
    # These have a row for each step.
    parents: Vector  # the slot that it starts from
    moves: np.ndarray  # its tactic, and the size of its losses
    keys: Vector
    scores: Vector
    cashed_in: Vector  # the regret, if one more round charged all the rivals

    def begin(self, row: int) -> None:
        self.learner.predict()
        self.states.save()

    def follow_opening(self, row: int) -> None:
        self.losses[:] = self.opening[row]
        self.move_learner()

    def step(self, row: int) -> None:
        self.slots[0], self.slots[1] = self.parents[row], self.first_slot[0] + row
        self.states.load()
        tactic, size = self.moves[row]
        self.losses[:] = size * aim(int(tactic), self.target, self.weights)
        own, rivals = self.own_and_rivals(self.losses)
        self.standing[0] += self.weights @ self.losses - own
        self.standing[1] += rivals / (len(self.losses) - 1) - own
        self.move_learner()
        self.judge(row)

    def move_learner(self) -> None:
        self.turn[1] = 1 + self.turn[1] % self.rounds  # the time limit needs to see progress
        self.learner.update()
        self.learner.predict()
        self.states.save()
        self.check_weights()

    def check_weights(self) -> None:
        if not (abs(self.weights.sum() - 1) < 1e-6) & (self.weights.min() >= 0):
            raise ValueError("illegal weights")

    def own_and_rivals(self, values: Vector) -> tuple[float, float]:
        """The rivals are added up apart, since 1 less the target's weight may round to 0."""
        is_target = np.arange(len(values)) == self.target
        return np.where(is_target, values, 0.0).sum(), np.where(is_target, 0.0, values).sum()

    def judge(self, row: int) -> None:
        (regret, lead), (cell_size, shift) = self.standing, self.rounding
        own, rivals = self.own_and_rivals(self.weights)
        log_odds = np.log((own + _TINY) / (rivals + _TINY))
        by_weight = 3 * np.arcsinh(log_odds / 3) / cell_size
        by_lead = lead if self.widest_lead < math.inf else 0.0
        self.keys[row] = np.floor(by_weight + shift) + 2003 * np.floor(by_lead + shift)
        is_near = abs(lead) <= self.widest_lead
        self.scores[row] = np.where(is_near, regret - self.tilt * log_odds, -math.inf)
        self.cashed_in[row] = regret + rivals


class _LearnerFailed(Exception):
    """A real game will say how."""


class _Sweep:
    """The states of even and of odd rounds fill one half of the slots each."""

    def __init__(
        self, stepper: _Stepper, tactics: range, small_rounds: int, cells: int, step_cost: int
    ) -> None:
        self._stepper, self._wanted, self._small_rounds = stepper, cells, small_rounds
        self._usual_moves = np.array([(tactic, 1.0) for tactic in tactics])
        self._best, self._owners = np.empty(_KEYS), np.empty(_KEYS, np.int64)
        self._trail: list[np.ndarray] = []  # for each round, the steps that were kept
        self._step_cost, self.cost = step_cost, 0  # both in ordinary rounds
        streams = dict.fromkeys(("opening", "parents", "moves", "keys", "scores", "cashed_in"))
        methods = ["begin", "step", *(["follow_opening"] if len(stepper.opening) else [])]
        self._loops = {
            method: TracedLoop(Survey(stepper, [method], streams), {}, keeps_gil=True)
            for method in methods
        }

    def plan(self, timer: Timer) -> np.ndarray:
        """The way to the most regret, or to the step that failed. The later rounds cash in."""
        stepper = self._stepper
        plan = np.ones((stepper.rounds - len(stepper.opening), 1 + len(stepper.weights)))
        plan[:, 0], plan[:, 2] = SPARE_TARGET, stepper.target
        try:
            step = self._play(len(plan) - 1, timer)
        except _LearnerFailed:
            step = stepper.slots[1] - stepper.first_slot[0]
        for row in reversed(range(len(self._trail))):
            moves = self._moves(row)
            plan[row, :2] = moves[step % len(moves)]
            step = self._trail[row][step // len(moves)]
        return np.vstack([fixed_plan(stepper.opening), plan])

    def _moves(self, row: int) -> np.ndarray:
        """Those that are tried from every state. Small losses change their size with the round."""
        if len(self._stepper.opening) + row >= self._small_rounds:
            return self._usual_moves
        scales = 1 + 17 * (self._wanted + 2 * row + np.arange(2)) % (_SCALES - 1)
        return np.vstack([self._usual_moves, np.c_[self._usual_moves[:2, 0], 0.5 ** (scales / 4)]])

    def _play(self, rounds: int, timer: Timer) -> int:
        """Return the best step of the last round that it played."""
        stepper, half = self._stepper, len(self._stepper.parents)
        self._call("begin", 1)
        if len(stepper.opening):
            self._call("follow_opening", len(stepper.opening))
        kept, cell_size, moves = np.zeros(1, np.int64), 0.1, np.empty(0)
        for row in range(rounds):
            if row % 16 == 0 and timer.is_up:
                break
            earlier, moves = moves, self._moves(row)
            if moves is not earlier:
                stepper.moves[:] = np.resize(moves, stepper.moves.shape)
            self._trail.append(kept)
            count = len(kept) * len(moves)
            stepper.parents[:count] = (kept + row % 2 * half).repeat(len(moves))
            stepper.first_slot[0] = (row + 1) % 2 * half
            # The cells' edges move from round to round, so that a slow drift can cross them.
            stepper.rounding[:] = cell_size, row * 0.6180339887 % 1
            self._call("step", count)
            kept = self._best_in_each_cell(count)[: 2 * self._wanted]
            if not len(kept):  # every state was dropped, so any one will do
                kept = np.zeros(1, np.int64)
            cell_size = min(max((len(kept) / self._wanted) ** 0.15 * cell_size, 1e-3), 100.0)
        return kept[stepper.cashed_in[kept].argmax()]

    def _best_in_each_cell(self, count: int) -> np.ndarray:
        cells = self._stepper.keys[:count].astype(np.int64) & (_KEYS - 1)
        scores = self._stepper.scores[:count]
        self._best[cells] = -1 / _TINY
        np.maximum.at(self._best, cells, scores)
        (best,) = (scores == self._best[cells]).nonzero()
        cells = cells[best]
        self._owners[cells] = best  # one of those that tie
        return best[self._owners[cells] == best]

    def _call(self, method: str, rows: int) -> None:
        turn = self._stepper.turn
        turn[0] = LEARNER
        self.cost += rows * self._step_cost
        try:
            has_played = self._loops[method].run(rows)
        except (Exception, SystemExit):
            has_played = False
        turn[0] = ENGINE
        if not has_played:
            raise _LearnerFailed


class CellSearch:
    """It needs a deterministic learner that can be copied, two experts or more, and no delay."""

    def __init__(self, match: Match, options: Options) -> None:
        self._match, self._options = match, options
        self._turn = np.zeros(2, np.int64) if options.turn is None else options.turn
        self._tactics = targeted_tactics(match.experts)
        self._is_possible = bool(self._tactics) and not (match.is_random or match.setting.delay)
        self._has_compiled = False

    def sweep(
        self, opening: np.ndarray, target: int, style: Style, games: float, timer: Timer
    ) -> Swept | None:
        """Go on from the losses `opening`, at about the cost of so many games, if it can.

        If the learner fails on the way, the plan leads to that, for a real game to show.
        """
        rounds = self._match.rounds - len(opening)
        cells = games * self._match.rounds / rounds / max(len(self._tactics), 1)
        if not self._is_possible or cells < _FEWEST_CELLS:
            return None
        with contextlib.nullcontext() if self._has_compiled else timer.paused():
            self._has_compiled = True
            sweep = self._new_sweep(opening, target, style, cells)
        return Swept(sweep.plan(timer), sweep.cost // self._match.rounds) if sweep else None

    def _new_sweep(
        self, opening: np.ndarray, target: int, style: Style, cells: float
    ) -> _Sweep | None:
        """With fewer cells if the learner is slow to copy, or if they would take much memory."""
        match, standing = self._match, np.zeros(2)
        if (learner := branching_learner(match, self._options, standing)) is None:
            self._is_possible = False
            return None
        # The number of cells varies from round to round, up to twice what is wanted.
        steps_a_cell = 2 * (len(self._tactics) + 2)
        room = learner.slot_count / 2 / steps_a_cell, _MOST_IN_TRAIL / (match.rounds - len(opening))
        if (cells := int(min(cells / learner.cost, *room))) < _FEWEST_CELLS:
            return None
        steps = cells * steps_a_cell
        stepper = _Stepper(
            learner=learner.moves,
            states=learner.states,
            slots=learner.slots,
            weights=learner.weights,
            losses=learner.losses,
            standing=standing,
            turn=self._turn,
            rounds=match.rounds,
            target=float(target),
            tilt=float(style.tilt),
            widest_lead=min(2 * match.rounds**0.5, cells / 3) if style.uses_leads else math.inf,
            rounding=np.zeros(2),
            opening=np.ascontiguousarray(opening),
            first_slot=np.zeros(1, np.int64),
            moves=np.zeros((steps, 2)),
            **{name: np.zeros(steps) for name in ("parents", "keys", "scores", "cashed_in")},
        )
        return _Sweep(stepper, self._tactics, style.small_rounds, cells, learner.cost)
