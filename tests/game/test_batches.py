"""A game has the same bits alone, with its players traced into the loop, and in any batch."""

import re

import attrs
import numpy as np
import pytest
from scipy import special

import arena
from arena.game import batch
from arena.game.dealers import Dealers
from arena.game.engine import as_trace
from arena.game.engine.dealing import deal_losses
from arena.game.engine.options import USUAL, Options
from arena.game.play import make_match
from arena.game.repeats import histories
from arena.game.settings.linear import LinearRules, LinearSetting
from arena.game.template import LANES, Template
from arena.players.registry import Registry
from plugins.delays import feed, fixed_delay

ROUNDS = 40


@arena.compiled
class Hedge:
    def __init__(self, experts, eta=0.3):
        self.totals, self.eta = np.zeros(experts), eta

    def predict(self):
        return special.softmax(-self.eta * self.totals)

    def update(self, losses):
        self.totals += losses


@arena.compiled
class Varied:
    """It has branches, integers, a matrix, a ring of rows, draws and a root."""

    def __init__(self, experts, rng):
        self.rng, self.round, self.paid = rng, 0, 0
        self.recent, self.products = np.zeros((3, experts)), np.eye(experts)
        self.weights = np.full(experts, 1 / experts)

    def predict(self):
        return self.weights

    def update(self, losses):
        self.recent[self.round % 3] = losses
        self.round += 1
        self.paid += self.weights @ losses
        self.products += np.outer(losses, self.recent.mean(axis=0))
        scores = np.log1p(self.products.T @ self.weights) + special.erf(losses).cumsum() / 50
        if self.paid > self.round / 2:
            scores[self.rng.integers(len(scores))] += self.rng.normal()
        shift = arena.find_root(lambda x: np.exp(x - scores).sum() - 1, -50.0, 50.0)
        self.weights = np.exp(shift - scores)


@arena.compiled
class Thompson:
    def __init__(self, experts, rng):
        self.rng, self.counts = rng, np.ones((2, experts))

    def predict(self):
        return np.eye(self.counts.shape[1])[self.rng.beta(self.counts[1], self.counts[0]).argmin()]

    def observe(self, expert, loss):
        self.counts[int(self.rng.random() < loss), expert] += 1


@arena.compiled
class Noisy:
    def __init__(self, rng):
        self.rng = rng

    def choose(self, weights):
        return np.minimum(weights + self.rng.random(len(weights)), 1)


class Smooth:
    def __init__(self, experts, rng):
        self.experts, self.rng = experts, rng

    def deal(self, count):
        return self.rng.random((count, self.experts))


def match_of(learner, adversary, experts, seed=0, **keys):
    return make_match(Registry(), learner, adversary, experts, ROUNDS, seed, LinearSetting(**keys))


def together(matches):
    """Matches that differ only in their seed share a template, where it serves them."""
    seats = []
    for match in matches:
        template, seeds = seats[-1] if seats else (None, [])
        if template and template.serves_any_seed and template.match.seed != match.seed:
            seats[-1] = batch.Seats(template, np.append(seeds, match.seed))
        else:
            seats.append(batch.Seats(Template(match, USUAL), np.array([match.seed])))
    ((_, record),) = batch.Batch(seats, full=True).blocks()
    return [{name: rows[lane] for name, rows in record.items()} for lane in range(len(matches))]


def assert_same(one, other):
    assert {name: rows.tobytes() for name, rows in one.items()} == {
        name: rows.tobytes() for name, rows in other.items()
    }


@pytest.mark.parametrize(
    ("learner", "adversary", "experts", "keys"),
    [
        *((Hedge, "bernoulli", experts, {}) for experts in (1, 2, 15, 23, 47)),
        (Hedge, Noisy, 9, {}),
        (Varied, Smooth, 3, {}),
        (Varied, Smooth, 19, {}),
        (Thompson, "bernoulli", 5, {}),
        (Thompson, Noisy, 18, {}),
        (Hedge, "bernoulli", 1, {"delay": ROUNDS}),
        (Varied, Smooth, 3, {"delay": 1}),
        (Thompson, Noisy, 2, {"delay": 13, "loss_range": (-1, 2)}),
        (Hedge, Noisy, 2, {"loss_range": (-1, 2)}),
    ],
)
def test_a_game_has_the_same_bits_however_it_is_played(
    learner, adversary, experts, keys, monkeypatch
):
    matches = [match_of(learner, adversary, experts, seed, **keys) for seed in range(LANES + 1)]
    assert Template(matches[0], USUAL).lanes > 0
    alone = [match.start().play(ROUNDS) for match in matches]
    plain = matches[0].start(Options({"learner": False, "adversary": False})).play(ROUNDS)
    for name, rows in plain.items():
        np.testing.assert_allclose(alone[0][name], rows, 1e-11, 1e-12)
    for one, other in zip(alone, together(matches), strict=True):
        assert_same(one, other)
    assert_same(alone[3], together(matches[3:4])[0])
    monkeypatch.setattr(as_trace, "ROUNDS_TO_REPAY", ROUNDS // 2)  # so it changes over in mid-game
    game = matches[0].start()
    parts = game.play(ROUNDS // 4), game.play(ROUNDS - ROUNDS // 4)
    if adversary != "bernoulli":  # whose coins depend on how they are dealt
        assert_same(alone[0], {name: np.concatenate([p[name] for p in parts]) for name in plain})


@arena.compiled
class Matching(Hedge):
    def predict(self):
        return arena.normalise(np.maximum(self.totals, 0))

    def update(self, losses, weights):
        self.totals += weights @ losses - losses


@arena.compiled
class Exp3:
    __init__, predict = Hedge.__init__, Hedge.predict

    def observe(self, expert, loss, weights):
        self.totals[expert] += loss / weights[expert]


@pytest.mark.parametrize("delay", [1, 6, ROUNDS - 2, 10 * ROUNDS])
@pytest.mark.parametrize(("learner", "experts"), [(Matching, 17), (Exp3, 3)])
def test_late_feedback_comes_with_the_weights_and_the_draw_of_its_own_round(
    learner, experts, delay
):
    matches = [match_of(learner, Smooth, experts, seed, delay=delay) for seed in range(3)]
    for record in together(matches):
        reference, drawn = learner(experts), record.get("drawn", np.zeros(ROUNDS)).astype(int)
        for weights, arriving in zip(record["weights"], fixed_delay(ROUNDS, delay), strict=True):
            np.testing.assert_allclose(weights, reference.predict(), 1e-9, 1e-12)
            for t in arriving:
                feed(reference, record["losses"][t], record["weights"][t], drawn[t])


@arena.compiled
class Leader(Hedge):
    def predict(self):
        return arena.normalise(1.0 * (self.totals == self.totals.min()))


class Whole(Smooth):
    def deal(self, count):
        return self.rng.integers(0, 3, (count, self.experts))


@pytest.mark.parametrize("delay", [0, 2])
def test_each_lane_keeps_its_leaders_ties_under_a_range_as_numbas_loop_does(delay, monkeypatch):
    matches = [
        match_of(Leader, Whole, 3, seed, loss_range=(0, 10), delay=delay) for seed in range(9)
    ]
    records = together(matches)
    monkeypatch.setattr(LinearRules, "can_be_traced", lambda self: False)
    for match, record in zip(matches, records, strict=True):
        known = np.pad(record["losses"].cumsum(0), ((delay + 1, 0), (0, 0)))[:ROUNDS]
        np.testing.assert_array_equal(record["weights"] > 0, known == known.min(1, keepdims=True))
        assert_same(match.start().play(ROUNDS), record)


@arena.compiled
class Wavering(Leader):
    def predict(self):
        return Hedge.predict(self) if self.totals.min() > 2 else Leader.predict(self)


def test_a_rewound_game_forgets_the_rounds_that_wait_and_that_its_ties_had_ended(monkeypatch):
    monkeypatch.setattr(as_trace, "ROUNDS_TO_REPAY", 1.5 * ROUNDS)
    game = match_of(Wavering, Noisy, 3, loss_range=(0, 3), delay=2).start()
    rewind, first = game.snapshot(), [game.play(ROUNDS), game.play(ROUNDS)]
    assert not game.feeder.ties.sums.size
    rewind()
    for record in first:
        assert_same(record, game.play(ROUNDS))


class Scripted:
    def __init__(self, rng):
        self.rng, self.calls, self.kept = rng, 0, None


def keeps(self, count):
    earlier, self.kept = self.kept, self.rng.random((count, 3)) < 0.5
    return self.kept if earlier is None else earlier


def forgives(self, count):
    try:
        chance = self.rng.beta(1, 1)
    except Exception:
        chance = 0.5
    return self.rng.random((count, 3)) < chance


def warms_up(self, count):
    self.calls += 1
    return self.rng.random((count, 3)) < 1 / self.calls


def turns_away(self, count):
    self.calls += 1
    return self.rng.random((count, 3)) < (0.5 if self.calls < 3 else self.rng.random())


@pytest.mark.parametrize(
    ("deal", "is_only_coins"),
    [
        (lambda self, n: arena.fair_coins(self.rng, n, 3), True),
        (lambda self, n: (np.arange(3) / 2 > self.rng.random(size=(n, 3))).astype(int), True),
        (lambda self, n: self.rng.random((n, 3)) < np.float32([[0.1]] * n), True),
        (warms_up, True),
        (lambda self, n: self.rng.random((n, 3)) > 0.2, False),
        (lambda self, n: self.rng.random((n, 3)) < (0.9 if self.rng.random() else 0), False),
        (lambda self, n: (self.rng.random(7), self.rng.random((n, 3)) < 0.5)[1], False),
        (lambda self, n: (self.rng.random((3, n)) < 0.5).T, False),
        (turns_away, False),
        (keeps, False),
        (forgives, False),
    ],
)
def test_each_seed_is_dealt_what_its_own_dealer_deals(deal, is_only_coins):
    dealer = type("Dealer", (Scripted,), {"deal": deal})
    matches = [match_of(Hedge, dealer, 3, seed) for seed in (0, 5, 10**18)]
    seeds = np.array([match.seed for match in matches])
    dealers = Dealers(Template(matches[0], USUAL), seeds, lambda: None)
    alone = [match.build_adversary() for match in matches]
    for _ in range(3):
        (dealt,) = (block for block in dealers.deal(ROUNDS).values() if block.size)
        np.testing.assert_array_equal(dealt, [deal_losses(one, ROUNDS, 3) for one in alone])
    assert dealers.are_alike == is_only_coins
    assert dealers[2].calls == alone[2].calls


def test_lanes_can_differ_in_their_parameters():
    matches = [match_of((Hedge, {"eta": eta}), Noisy, 4) for eta in np.linspace(0.1, 9, 8).tolist()]
    for match, record in zip(matches, together(matches), strict=True):
        assert_same(match.start().play(ROUNDS), record)


@arena.compiled
class Slipping(Hedge):
    def predict(self):
        return super().predict() * (1 + (self.totals[0] > self.eta))


def test_a_batch_stops_if_one_game_breaks_a_rule():
    matches = [match_of((Slipping, {"eta": eta}), "bernoulli", 2) for eta in [50.0] * 7 + [3.0]]
    with pytest.raises(batch.Apart):
        together(matches)
    assert len(together(matches[:4])) == 4


@arena.compiled
@attrs.define(eq=False)
class Overcharging:
    raises: bool
    round: int = 0

    def choose(self, weights):
        self.round += 1
        if self.raises and self.round == 7:
            raise KeyError("no more")
        return weights * (1 + 9 * (self.round == 7))


@pytest.mark.parametrize("rounds_to_repay", [1, 1000])
@pytest.mark.parametrize(
    ("learner", "adversary", "message", "role"),
    [
        ((Slipping, {"eta": 2.5}), [[1, 0]] * 9, "round 4: its weights sum to 2,", "learner"),
        (
            Hedge,
            (Overcharging, {"raises": False}),
            "round 7: the loss of expert 0 is 5",
            "adversary",
        ),
        (Hedge, (Overcharging, {"raises": True}), r"round 7: KeyError.*\n.*, line", "adversary"),
    ],
)
def test_a_trace_blames_the_right_player_in_the_right_round(
    learner, adversary, message, role, rounds_to_repay, monkeypatch
):
    monkeypatch.setattr(as_trace, "ROUNDS_TO_REPAY", rounds_to_repay)
    with pytest.raises(arena.Forfeit, match=message) as caught:
        arena.play(learner, adversary)
    assert caught.value.role == role


@arena.compiled
class Fussy(Hedge):
    def update(self, losses):
        if losses[0] == losses[1]:  # as in a row of the rings that no round has filled
            raise ValueError("a tie")
        self.totals += losses


@pytest.mark.parametrize("rounds_to_repay", [1, 1000])
def test_late_feedback_fails_in_the_round_in_which_it_arrives(rounds_to_repay, monkeypatch):
    monkeypatch.setattr(as_trace, "ROUNDS_TO_REPAY", rounds_to_repay)
    losses = [[1, 0], [1, 1], *[[0, 1]] * 3]
    assert len(arena.play(Fussy, losses, delay=4).weights) == 5
    with pytest.raises(arena.Forfeit, match="Fussy failed in round 5: ValueError: a tie"):
        arena.play(Fussy, losses, delay=3)


@arena.compiled
class Unsteady(Thompson):
    def predict(self):
        return super().predict() * (1 + (self.rng.random() < 5e-4))


@pytest.mark.parametrize("learner", [Thompson, Unsteady])
def test_repeats_of_a_match_are_the_games_that_it_plays_alone(learner):
    match = match_of(learner, np.random.default_rng(0).random((ROUNDS, 3)), 3)
    seeds = range(5, 200)
    games = histories(match, seeds, USUAL)
    for seed in seeds:
        try:
            alone = attrs.evolve(match, seed=seed).play()
        except arena.Forfeit as forfeit:
            with pytest.raises(arena.Forfeit, match=re.escape(str(forfeit))):
                next(games)
            break
        game = next(games)
        assert game.seed == seed
        assert (game.drawn == alone.drawn).all()
        assert (game.guarantee.played.counts == alone.guarantee.played.counts).all()
    assert 25 < seed < 199 if learner is Unsteady else seed == 199


@arena.compiled
class Claiming(Hedge):
    def by_length(self):
        return len(self.totals) + self.totals.size + self.totals.shape[0] + self.eta

    def by_contents(self):
        return len(self.totals) + self.totals.min()

    def by_a_part(self):
        return len(self.totals[self.totals > 0]) + self.totals.nonzero()[0].size

    def by_a_helper(self):
        return len(self.totals) * self.by_contents()


@pytest.mark.parametrize("claim", ["by_length", "by_contents", "by_a_part", "by_a_helper"])
def test_a_claim_may_move_with_the_game_unless_it_asks_only_for_an_arrays_size(claim):
    template = Template(match_of(Claiming, Noisy, 3), USUAL)
    trace = template.trace({"paid_record": np.empty(1), "regrets_record": np.empty(1)})
    assert template.may_change(trace, [claim]) == (claim != "by_length")
