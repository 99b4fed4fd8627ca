"""Plays one learner from the start again and again, as cheaply as it allows."""

import contextlib
import copy
from collections.abc import Sequence

import attrs
import numpy as np

from arena.errors import Forfeit
from arena.game.engine.adapters import read_only
from arena.game.engine.dealing import GivenLosses
from arena.game.engine.loop import Loop
from arena.game.engine.options import Options
from arena.game.game import SUMMARY_COLUMNS, Game, Record
from arena.game.history import History
from arena.game.match import Match
from arena.game.roles import LEARNER
from arena.game.setting import Setting
from arena.game.settings.linear import LinearSetting
from arena.game.template import LANES
from arena.native.lockstep import Lockstep, Member, row_addresses
from arena.native.marks import Untraceable
from arena.native.programs import program_for
from arena.native.survey import ARRAY, GENERATOR, Survey
from arena.native.vectors import Vector
from arena.players.player import Player
from arena.testing.tactics import PlanFollower, RowFollower

_USUAL_ROWS = 1000  # a shorter plan is padded, so that games of any such length share one trace
# Past these, a game is as quick alone as in a lane. The first two count numbers.
_LARGEST_PLAN, _LARGEST_STATE, _MOST_EXPERTS = 2**17, 2**14, 20


def dealt(
    learner: Player,
    losses: np.ndarray,
    seed: int = 0,
    setting: Setting = LinearSetting(),  # noqa: B008
) -> Match:
    """The game in which the learner meets these losses, and their length is its horizon."""
    dealer = Player("adversary", "given losses", GivenLosses, {"losses": losses})
    return Match(learner, dealer, losses.shape[1], len(losses), seed, setting)


def given_losses(match: Match) -> np.ndarray | None:
    """The losses of a game that `dealt` made."""
    return match.adversary.parameters["losses"] if match.adversary.cls is GivenLosses else None


class ForfeitOn(Forfeit):
    """A forfeit, with the losses that led to it."""

    def __init__(self, forfeit: Forfeit, losses: np.ndarray, seed: int) -> None:
        super().__init__(str(forfeit), forfeit.role, forfeit.round)
        self.losses, self.seed = losses, seed


class Rematch:
    """Plays up to `width` plans at a call. A game has the same bits alone and in a vector lane."""

    def __init__(self, match: Match, options: Options) -> None:
        self._match = match
        self._options = attrs.evolve(options, native={**options.native, "adversary": True})
        self._plan = np.zeros((max(match.rounds, _USUAL_ROWS), 1 + match.experts))
        self._alone = self._against(PlanFollower, plan=read_only(self._plan))
        self._start()
        self.width = LANES if self._suits_lanes() else 1
        self._records = {
            name: np.empty((self.width, *rows.shape)) for name, rows in self._record.items()
        }
        self._lanes: _Lanes | None = None

    def _suits_lanes(self) -> bool:
        if not (self._game.is_traced and (learner := self._game.links[LEARNER].traced)):
            return False
        state = sum(field.value.size for field in learner.survey.fields if field.kind == ARRAY)
        state += self._match.setting.delay * self._match.experts
        is_small = self._plan.size <= _LARGEST_PLAN and state <= _LARGEST_STATE
        return is_small and self._match.experts <= _MOST_EXPERTS

    def _against(self, cls: type, **parameters: object) -> Match:
        return attrs.evolve(
            self._match, adversary=Player("adversary", "the attack", cls, parameters)
        )

    def _start(self) -> None:
        self._game = self._alone.start(self._options)
        self._record = self._game.blank_record(self._match.rounds)
        self._record["losses"][...] = 0  # a forfeit is replayed from these
        self._game.record_into(self._record)
        # A compiled learner's game is rewound, and a plain learner is built afresh.
        self._rewind = self._game.snapshot() if self._game.links[LEARNER].native else self._start
        self._is_fresh = True

    def compile_lanes(self) -> None:
        """From now on, play the plans of a call together, where that is possible."""
        if self.width > 1 and not self._lanes:
            with contextlib.suppress(Untraceable):  # it may be too long for one trace
                self._lanes = _Lanes(self._against(RowFollower).start(self._options), self._records)

    def play(self, plans: Sequence[np.ndarray]) -> list[History]:
        """The histories' arrays are valid until the next call."""
        if not (self._lanes and self._lanes.play(plans)):
            for lane, plan in enumerate(plans):
                for name, rows in self._play_alone(plan).items():
                    self._records[name][lane] = rows
        match = self._match
        return [
            History(
                learner=match.learner.label,
                adversary="attack",
                setting=match.setting,
                seed=match.seed,
                **{name: tables[lane] for name, tables in self._records.items()},
            )
            for lane in range(len(plans))
        ]

    def _play_alone(self, plan: np.ndarray) -> Record:
        if not self._is_fresh:
            self._rewind()
        self._plan[: len(plan)], self._is_fresh = plan, False
        try:
            self._game.run()
        except Forfeit as forfeit:
            losses = self._record["losses"].copy()
            losses[forfeit.round :] = 0
            raise ForfeitOn(forfeit, losses, self._match.seed) from forfeit
        return self._record


@attrs.define(eq=False)
class _PlannedLoop:
    """The game's own loop, with the plan as one more stream, so that each lane has its own."""

    loop: Loop
    row: Vector  # the adversary's
    plan: np.ndarray

    def play(self, row: int) -> None:
        self.row[:] = self.plan[row]
        self.loop.play_in_trace(row)


class _Lanes:
    """Copies of one game at round 0. Each column of `records` has a table for each lane."""

    def __init__(self, game: Game, records: Record) -> None:
        rounds = records["paid"].shape[1]
        self._plans = np.zeros((LANES, rounds, 1 + game.experts))
        tables = {"plan": self._plans}
        for name, columns in records.items():
            is_flat = name in SUMMARY_COLUMNS
            tables[f"{name}_record"] = columns if is_flat else columns.reshape(LANES, rounds, -1)
        streams = dict.fromkeys(game.rules.streams) | {name: t[0] for name, t in tables.items()}
        loop = _PlannedLoop(game.loop, game.adversary.row, self._plans[0])
        surveyed = Survey(loop, ["play"], streams, through_links=True)
        code = program_for(surveyed).in_lanes(LANES, frozenset())
        generators = {at: f.value for at, f in enumerate(surveyed.fields) if f.kind == GENERATOR}
        members = [Member(surveyed, copy.deepcopy(generators)) for _ in range(LANES)]
        self._lockstep = Lockstep(code, members)
        self._rewind = self._lockstep.snapshot()
        # Later runs find the streams where this one points them.
        self._lockstep.run(1, {name: row_addresses(each) for name, each in tables.items()})

    def play(self, plans: Sequence[np.ndarray]) -> bool:
        """Whether all went well. If not, a game that is played alone says who failed and when."""
        for lane, plan in enumerate(plans):
            self._plans[lane] = plan
        self._rewind()
        return self._lockstep.run(len(plans[0]), {})
