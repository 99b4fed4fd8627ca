"""The declared bounds, and the sharper ones that depend on the data."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import arena
from arena.game.engine.dealing import GivenForecasts
from plugins.roster import BANDITS, GOLDEN_NAMES, LEARNERS, after, build

SLACK = 1e-9
ADAPTIVE = ["greedy", "spare-lightest", "hit-heaviest", "split-half"]
BOUNDED = [
    name
    for name in dict.fromkeys(GOLDEN_NAMES.values())
    if name not in BANDITS and getattr(build(name, 2, 9), "bound", lambda t: math.inf)(9) < math.inf
]


@st.composite
def tables(draw, sizes=(2, 3, 5)):
    """A few patterns, each repeated, so that long games are as easy to draw as short ones."""
    experts = draw(st.sampled_from(sizes))
    entries = st.sampled_from([0.0, 1.0]) | st.integers(0, 64).map(lambda k: k / 64)
    patterns = arrays(float, st.tuples(st.integers(1, 6), st.just(experts)), elements=entries)
    parts = draw(st.lists(st.tuples(patterns, st.integers(1, 40)), min_size=1, max_size=3))
    return np.vstack([np.tile(pattern, (times, 1)) for pattern, times in parts])


class Game:
    """A game's quantities, under the letters of the docstrings."""

    def __init__(self, name, losses):
        history = arena.play(name, losses)
        self.history, self.p, self.regret = history, history.weights, history.regret
        self.t, self.n = losses.shape
        self.log_n = math.log(self.n)
        self.r = history.paid[:, None] - losses
        self.regrets, self.V = self.r.sum(axis=0), (self.r**2).sum(axis=0)
        self.L = losses.sum(axis=0)
        self.spans = np.ptp(losses, axis=1)
        self.S = self.spans.max()
        low, high, best = losses.min(axis=1).sum(), losses.max(axis=1).sum(), self.L.min()
        self.Q = self.S * (high - best) * (best - low) / (high - low or 1)


def changes(rows):
    return np.diff(rows, axis=0, prepend=0)


@given(tables())
def test_each_declared_bound_holds_after_every_round(table):
    for name in BOUNDED:
        losses = table[:, :2] if name == "cover" else table
        bounds = list(map(build(name, *losses.shape[::-1]).bound, range(1, len(losses) + 1)))
        assert (arena.play(name, losses).regrets <= np.add(bounds, SLACK)).all(), name


@pytest.mark.parametrize("name", BOUNDED)
def test_the_declared_bound_holds_against_adversaries_that_react(name):
    for adversary in ADAPTIVE:
        for experts in (2,) if name == "cover" else (2, 3, 10):
            history = arena.play(name, adversary, experts, 400)
            assert history.regret <= history.bound + SLACK


@given(tables())
def test_ftl_pays_at_most_one_for_each_fall_of_a_leader(losses):
    totals = np.vstack([np.zeros(losses.shape[1]), losses.cumsum(axis=0)])
    leads = totals == totals.min(axis=1, keepdims=True)
    assert arena.play("ftl", losses).regret <= (leads[:-1] & ~leads[1:]).any(axis=1).sum() + SLACK


@given(tables(), st.floats(0.01, 20))
def test_ewa_has_the_small_loss_bound_and_no_negative_regret(losses, eta):
    g = Game(f"ewa(eta={eta})", losses)
    assert g.history.loss <= (eta * g.L.min() + g.log_n) / -math.expm1(-eta) + SLACK
    assert g.regret >= -SLACK


@given(tables())
def test_adahedge_follows_its_gap_the_variance_the_spans_and_the_best_loss(losses):
    g = Game("adahedge", losses)
    assert g.regret - SLACK <= min(
        2 * after("adahedge", losses).gap,
        2 * math.sqrt((g.p * g.r**2).sum() * g.log_n) + g.S * (4 / 3 * g.log_n + 2),
        math.sqrt((g.spans**2).sum() * g.log_n) + g.S * (4 / 3 * g.log_n + 2),
        2 * math.sqrt(g.Q * g.log_n) + g.S * (16 / 3 * g.log_n + 2),
    )


@given(tables())
def test_flipflop_is_never_far_behind_ftl_or_adahedge(losses):
    g = Game("flipflop", losses)
    rest = 35.53 * g.log_n + 5.64 * math.sqrt(g.log_n) + 6.64
    assert g.regret <= 5.64 * arena.play("ftl", losses).regret + 4.64 * g.S + SLACK
    assert g.regret <= 5.64 * math.sqrt(g.Q * g.log_n) + g.S * rest + SLACK


@given(tables(), st.floats(0.01, 0.5))
def test_prod_pays_for_the_squares_of_each_experts_losses(losses, eta):
    g = Game(f"prod(eta={eta})", losses)
    assert (g.regrets <= g.log_n / eta + eta * (losses**2).sum(axis=0) + SLACK).all()


@given(tables(), st.floats(0.01, 5), st.floats(0.001, 1), st.integers(0, 6))
def test_fixed_share_tracks_any_number_of_switches(losses, eta, alpha, switches):
    history = arena.play(f"fixed-share(eta={eta}, alpha={alpha})", losses)
    against = f"shifting(switches={switches})"
    assert history.regret_against(against) <= history.bound_against(against) + SLACK


@given(tables(), st.floats(0.01, 20))
def test_optimistic_hedge_pays_only_for_change(losses, eta):
    g = Game(f"optimistic-hedge(eta={eta})", losses)
    assert (
        g.regret <= g.log_n / eta + eta / 8 * (np.ptp(changes(losses), axis=1) ** 2).sum() + SLACK
    )


@given(tables(), st.sampled_from(["swap", "swap(eta=0.3)", "swap(eta=5)"]))
def test_swap_bounds_the_swap_regret(losses, name):
    history = arena.play(name, losses)
    assert history.regret_against("swap") <= history.bound_against("swap") + SLACK


@given(tables(), st.sampled_from(["regret-matching", "rm-plus"]))
def test_regret_matching_follows_the_sum_of_squared_regrets(losses, name):
    g = Game(name, losses)
    assert g.regret <= math.sqrt(g.V.sum()) + SLACK


@given(tables())
def test_predictive_rm_plus_follows_the_changes_in_regret(losses):
    g = Game("predictive-rm-plus", losses)
    assert g.regret <= np.linalg.norm(changes(g.r)) + SLACK


@given(tables())
def test_adanormalhedge_follows_each_experts_own_clock(losses):
    g = Game("adanormalhedge", losses)
    sizes = np.abs(g.r).sum(axis=0)
    b = 1 + 1.5 * (1 + np.log1p(sizes)).mean()
    assert (g.regrets <= np.sqrt(3 * sizes * math.log(g.n * b)) + SLACK).all()


@given(tables())
def test_squint_follows_each_experts_variance(losses):
    g = Game("squint", losses)
    size = g.n * (0.5 + math.log1p(g.t))
    bounds = np.sqrt(2 * g.V) * (1 + math.sqrt(2 * math.log(size))) + 5 * math.log1p(2 * size)
    assert (g.regrets <= bounds + SLACK).all()


@given(tables())
def test_mlpoly_follows_each_experts_variance(losses):
    g = Game("mlpoly(scale_free=False)", losses)
    assert (g.regrets <= np.sqrt(g.n * (1 + math.log1p(g.t)) * (1 + g.V)) + SLACK).all()


@given(tables())
def test_mlprod_follows_each_experts_variance(losses):
    g = Game("mlprod", losses)
    c = 3 * g.log_n + math.log1p(g.n / (2 * math.e) * (1 + math.log1p(g.t)))
    assert (g.regrets <= c * np.sqrt((1 + g.V) / g.log_n) + 2 * c + SLACK).all()


@given(tables(), st.floats(0.01, 0.5))
def test_boa_at_a_fixed_rate_follows_each_experts_variance(losses, eta):
    g = Game(f"boa(eta={eta})", losses)
    assert (g.regrets <= g.log_n / eta + eta * g.V + SLACK).all()


@given(tables(sizes=(3, 4, 7)))
def test_the_newton_step_has_logarithmic_regret_against_the_best_mixture(table):
    forecasts, outcomes = table[:, 1:], table[:, 0]
    rounds, experts = forecasts.shape
    dealer = GivenForecasts, {"forecasts": forecasts, "outcomes": outcomes}
    history = arena.play("ons", dealer, experts, rounds, loss="square", gradient=True)
    gradients = 2 * (history.predictions - outcomes)[:, None] * forecasts
    log_det = np.linalg.slogdet(np.eye(experts) + gradients.T @ gradients / 2)[1]
    assert history.regret_against("mixture") <= log_det + 0.5 + SLACK
    assert log_det <= experts * math.log1p(2 * rounds)


@pytest.mark.parametrize("name", BANDITS)
@pytest.mark.parametrize("adversary", ["gap(gap=0.3)", "loop-then-straight"])
def test_a_bandit_learners_mean_regret_is_within_its_bound(name, adversary):
    games = [arena.play(name, adversary, 5, 4000, seed) for seed in range(20)]
    assert np.mean([game.regret for game in games]) <= games[0].bound


def test_exp3_ix_is_rarely_past_its_bound_on_the_drawn_losses():
    experts, rounds, chance = 3, 4000, 0.05
    bound = 2 * math.sqrt(2 * experts * rounds * math.log(experts))
    bound += (math.sqrt(2 * experts * rounds / math.log(experts)) + 1) * math.log(2 / chance)
    games = [arena.play("exp3-ix", "gap(gap=0.5)", experts, rounds, seed) for seed in range(40)]
    regrets = [g.losses[range(rounds), g.drawn].sum() - g.losses.sum(axis=0).min() for g in games]
    assert np.mean(np.greater(regrets, bound)) <= chance


def test_only_a_few_learners_lack_a_bound_in_t_alone():
    unbounded = set(LEARNERS) - set(BOUNDED) - set(BANDITS)
    assert unbounded == {"ftl", "normalhedge", "mlpoly", "boa", "ons"}
