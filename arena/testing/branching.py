"""A learner that can be saved in mid-game and put back, so that a search can try many futures."""

import copy
from typing import NamedTuple, Protocol, cast

import attrs
import numpy as np

from arena.game.engine.adapters import CalledLearner, LearnerAdapter, adapter_for
from arena.game.engine.options import Options
from arena.game.engine.rules import LearnerLink
from arena.game.match import Match
from arena.native.contents import fields_of
from arena.native.links import Link
from arena.native.marks import is_compiled
from arena.native.vectors import Vector, filled

_MOST_WORDS, _MOST_SLOTS = 2**23, 2**18
# A round from a saved state takes about as long as this many of the learner's ordinary rounds.
_COST_OF_COPYING, _COST_OF_LEAVING_NATIVE_CODE = 5, 300


class States(Protocol):
    """Its `slots` are two numbers: the slot to load, and the one to save."""

    def load(self) -> None: ...
    def save(self) -> None: ...


@attrs.define(eq=False)
class _SavedWords:
    """Keeps the contents of one array, and `rest` those of further ones. It is traced."""

    slots: np.ndarray
    words: np.ndarray
    saved: np.ndarray  # a row for each slot
    rest: "_SavedWords | None"

    def load(self) -> None:
        self.words[:] = self.saved[self.slots[0]]
        if self.rest is not None:
            self.rest.load()

    def save(self) -> None:
        self.saved[self.slots[1]] = self.words
        if self.rest is not None:
            self.rest.save()


@attrs.define(eq=False)
class _SavedObjects:
    """Keeps whole Python objects. A saved one never plays again, so only loading copies."""

    slots: np.ndarray
    adapter: LearnerAdapter
    standing: Vector
    saved: dict[int, tuple[CalledLearner, Vector, Vector]] = attrs.Factory(dict)

    def load(self) -> None:
        player, self.adapter.weights[:], self.standing[:] = self.saved[self.slots[0]]
        self.adapter.player = copy.deepcopy(player)

    def save(self) -> None:
        adapter = self.adapter
        self.saved[self.slots[1]] = adapter.player, adapter.weights.copy(), self.standing.copy()


class BranchingLearner(NamedTuple):
    """A state is the learner, its `weights`, and the caller's `standing`."""

    moves: LearnerLink
    states: States
    slots: np.ndarray
    weights: Vector
    losses: Vector
    slot_count: int
    cost: int


def branching_learner(match: Match, options: Options, standing: Vector) -> BranchingLearner | None:
    """A fresh one, or None if the learner cannot be copied."""
    weights, losses = filled(match.experts), filled(match.experts)
    adapter = adapter_for(match.build_learner(options), weights, losses)
    moves, states = Link(("predict", "update")), Link(("load", "save"))
    slots = np.zeros(2, np.int64)
    is_native = options.native.get("learner", is_compiled(match.learner.cls))
    moves.connect(adapter, moves.names, is_native)
    if arrays := _words_of(moves, [weights, standing]):
        count, cost = min(_MOST_WORDS // sum(map(len, arrays)), _MOST_SLOTS), 1
        chain = None
        for words in arrays:
            chain = _SavedWords(
                slots, words, np.empty((count or 1, len(words)), words.dtype), chain
            )
        states.connect(chain, states.names, way=True)
    else:
        try:
            copy.deepcopy(adapter.player)
        except Exception:
            return None
        count = _MOST_WORDS // (1000 + 10 * match.experts)  # a guess at the size of an object
        cost = _COST_OF_LEAVING_NATIVE_CODE if is_native else _COST_OF_COPYING
        moves.connect(adapter, moves.names, way=False)
        states.connect(_SavedObjects(slots, adapter, standing), states.names, way=False)
    links = cast(LearnerLink, moves), cast(States, states)
    return BranchingLearner(*links, slots, weights, losses, count, cost)


def _words_of(moves: Link, others: list[Vector]) -> list[np.ndarray] | None:
    """All that a compiled learner can change, and the other arrays, in types that a trace takes."""
    if not moves.native or (fields := fields_of(moves.native)) is None:
        return None
    arrays = {}
    for memory in filter(len, [*(f.memory for f in fields), *(a.data.cast("B") for a in others)]):
        words = np.frombuffer(memory, bool if len(memory) % 8 else np.int64)
        # Only in a traced learner are bytes that make no whole words sure to be booleans.
        if not (words.flags.aligned and (moves.traced or words.dtype == np.int64)):
            return None
        arrays[words.ctypes.data, len(memory)] = words
    return list(arrays.values())
