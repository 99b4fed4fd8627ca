"""Stored games are found by their cell's key, so it must follow all that decides them."""

from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import arena
from arena.tournament.keys import game_seeds
from arena.tournament.roster import Roster
from arena.tournament.running.schedule import cells_of, keyed, worth_batching
from arena.tournament.running.seating import Seating
from arena.tournament.running.steps import Steps
from arena.tournament.store.records import Cell, StoredGames

TOURNAMENT = arena.Tournament(["a"], ["x"])
CELL = Cell("a", "x", 2, 100)


def key(cell=CELL, learner="1", adversary="2", loss="3", comparator="4", **changes):
    fingerprints = {"learner": {"a": learner}, "adversary": {"x": adversary}, "loss": {"l": loss}}
    fingerprints["comparator"] = {"c": comparator}
    return keyed(cell, attrs.evolve(TOURNAMENT, **changes), fingerprints).key


def test_every_rule_size_and_player_changes_the_key():
    keys = [
        key(),
        *(key(CELL._replace(**{size: 7})) for size in ("experts", "rounds")),
        *(key(**{role: "edited"}) for role in ("learner", "adversary", "loss", "comparator")),
        *(
            key(**{name: ends})
            for name in ("loss_range", "outcome_range")
            for ends in (None, (0, 2))
        ),
        key(gradient=True),
        key(record="summary"),
    ]
    assert len(set(keys)) == len(keys)


def test_company_seeds_and_limits_do_not():
    assert key(learners=["a", "b"], seeds=99, seed=3, time_limit=1, name="other") == key()


def test_a_job_knows_which_games_are_left_when_its_seeds_lie_far_apart():
    last = game_seeds(2**32 - 1, 3)  # and a cell in which nobody is random has the seed 0
    seeds = {CELL._replace(key=str(at)): last if at % 2 else [0] for at in range(8)}
    steps = Steps.of_cells(seeds)
    for cell, own in seeds.items():
        done = StoredGames(cell.key, own[len(own) // 2], 1, "ok")
        left = [step for step in steps if step != (cell, done.seed)]
        assert list(steps[steps.places_without([done])]) == left


@arena.compiled
class Swept:
    def __init__(self, eta=1.0, window=1): ...
    def predict(self): ...
    def update(self, losses): ...


@pytest.mark.parametrize(
    ("learner", "adversary", "seeds", "is_batched"),
    [
        ("ewa", "bernoulli(p=linspace(0.1, 0.9, 40))", 20, True),
        ((Swept, {"eta": arena.grid(np.linspace(0.1, 1, 40))}), "bernoulli", 20, True),
        ((Swept, {"eta": arena.grid(np.linspace(0.1, 1, 400))}), "bernoulli", 2, False),
        ((Swept, {"window": arena.grid(*range(40))}), "bernoulli", 20, False),
        ("ewa", "bernoulli", 20, False),
    ],
)
def test_a_sweep_is_batched_if_its_cells_share_their_code(learner, adversary, seeds, is_batched):
    tournament = arena.Tournament([learner], [adversary], 2, 100, seeds)
    roster = Roster.of(tournament)
    cells = [cell._replace(key=str(cell)) for cell in cells_of(tournament, roster)]
    batched = worth_batching(dict.fromkeys(cells, np.arange(seeds)), roster)
    assert len(batched) == is_batched * len(cells)


def test_a_batch_keeps_its_size_when_a_job_ends_in_the_middle_of_a_seed():
    seeds = {CELL._replace(key=str(at)): np.arange(100 + (at == 0)) for at in range(64)}
    players = SimpleNamespace(parent=SimpleNamespace(status=np.zeros(1)), templates={}, delay=0)
    stretches = Seating(players, set(), False, False).stretches(Steps.of_cells(seeds))
    assert [own.stop - own.start for own in stretches] == [2048, 2048, 2048, 4 * 64 + 1]
