"""Several statements on arrays of many sizes, which a trace fuses and reorders, give plain results.

For a longer search, set ARENA_PROGRAMS and ARENA_SEED as for `test_generated.py`.
"""

import os
import random
import re

import numpy as np
import pytest

import arena
from arena.game import batch
from arena.game.engine.options import Options
from arena.game.play import make_match
from arena.game.template import Template
from arena.players.registry import Registry
from native.programs import load

PROGRAMS = int(os.environ.get("ARENA_PROGRAMS", "12"))
SEED = int(os.environ.get("ARENA_SEED", "0"))
ROUNDS, TRACED = 4, Options({"learner": "trace"})
HEAD = """\
import numpy as np

import arena


class Player:
    def __init__(self, experts, rng, program=0):
        self.rng, self.n, self.program, self.t = rng, experts, program, 0
        self.a, self.b, self.old = (rng.random(experts) for _ in range(3))
        self.m, self.ring = rng.random((experts, experts)), rng.random((3, experts))
        self.x = rng.random()

    def predict(self):
        return arena.softmin(self.a + self.b + self.old + self.m.sum(0) + self.ring[0], 0.01)

    def update(self, losses):
        self.t += 1
        u0, z0 = self.a * 1.0, self.x
"""
# A vector, a number, a matrix, an index, a condition and a statement. Each keeps numbers modest.
# The last vector has a side that is costly enough to get a branch, in a batch too.
# No row is given a bare column of its own matrix, since NumPy then reads what it has just written.
RULES = {
    "v": """self.a; self.b; self.old; losses; u0; self.ring[1]; self.ring[self.t % 3]; self.m[{i}]
        self.m[:, {i}]; {v}[::-1]; ({v} + {v}) / 2; np.tanh({v} * {x}); {m} @ {v} / self.n
        {v} @ {m} / self.n; {m}.mean(axis=0); {m}.max(axis=1); np.where({v} > 0.37, {v}, {x})
        np.roll({v}, 1); {v}.cumsum() / self.n; np.diag({m}) * 1.0; self.rng.random(self.n)
        ({v} if {c} else {v}); np.eye(self.n)[{i}]; {v} - {v}.mean(); np.minimum({v}, {v})
        (np.sin(np.log(1 + np.exp(np.cos({v})))) if {c} else {v})""",
    "x": """self.x; z0; 0.3; {v}[{i}]; {v}.mean(); {v}.min(); {m}.max(); {m}[{i}, {i}]
        ({x} if {c} else {x}); ({x} - {x}) / 2; self.rng.random(); max({x}, {x})
        ({v})[1:].sum() / self.n; arena.find_root(lambda s: (s - self.a * z0).sum(), -1e6, 1e6)""",
    "m": """self.m; self.m; ({m}).T; np.outer(np.tanh({v}), {v}); ({m} + {v}) / 2
        ({m} - ({v})[:, None]) / 2""",
    "i": "0; -1; self.t % self.n; (losses + self.old * 1e-3).argmax(); self.rng.integers(self.n)",
    "c": "{x} > 0.41; self.t % 2 == 0; ({v} > 0.93).any(); {c} and {c}",
    "s": """self.a += {v} / 2; self.b[:] = {v}; self.old = ({v}).copy(); u0 = {v} * 1.0; u0 -= {v}
        z0 = {x}; self.x = {x}; self.a[{i}] = {x}; self.b[{i}] += {x}; self.m[{i}] = 1 * {v}
        self.m[:, {i}] = 1 * {v}; self.m[:] = {m}; self.m -= {m} / 2; self.ring[self.t % 3] = {v}
        self.a[1:] = ({v})[:-1]; self.b[{v} > 0.53] = {x}; if {c}: self.a[{i}] = {x}
        self.a[:], self.b[:] = self.b.copy(), self.a.copy(); if {c}: self.ring[0] = {v}
        if {c}: self.old = {v} * 1.0; if {c}: self.b += {v} / 2; if {c}: self.m[:] = {m}""",
}
CHOICES = {kind: re.split(r"\s*[;\n]\s*", rules) for kind, rules in RULES.items()}


def written(kind, dice, depth):
    choices = [rule for rule in CHOICES[kind] if depth > 0 or "{" not in rule]
    rule = dice.choice(choices)
    return re.sub(r"{(\w)}", lambda part: f"({written(part[1], dice, depth - 1)})", rule)


@pytest.mark.parametrize("number", range(PROGRAMS))
def test_a_trace_gives_the_plain_fields_and_a_batch_the_same_bits(number, tmp_path):
    dice = random.Random(f"{SEED} {number}")
    program = [written("s", dice, 3) for _ in range(6)]
    experts = dice.choice([2, 3, 9, 20, 37])
    cls, _ = load([program], tmp_path, HEAD)
    losses = np.random.default_rng(number).random((ROUNDS, experts))
    matches = [make_match(Registry(), cls, losses, seed=seed) for seed in range(4)]
    try:
        templates = [Template(match, TRACED) for match in matches]
    except arena.Forfeit as refusal:
        assert re.search("two names|more than", str(refusal))
        return
    seats = [batch.Seats(each, np.array([each.match.seed])) for each in templates]
    together = batch.Batch(seats, full=True)
    weights = {}
    for games, record in together.blocks():
        weights |= dict(zip(games.tolist(), record["weights"], strict=True))
    game, plain = matches[3].start(TRACED), matches[3].start()
    assert game.play(ROUNDS)["weights"].tobytes() == weights[3].tobytes(), program
    game.sync()
    plain.play(ROUNDS)
    for name in ("a", "b", "old", "m", "ring", "x"):
        found, expected = getattr(game.learner, name), getattr(plain.learner, name)
        np.testing.assert_allclose(found, expected, 1e-9, 1e-9, err_msg=f"{name}: {program}")
