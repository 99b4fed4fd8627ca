"""Round t's feedback reaches the learner after its move in round t + delay, and no sooner."""

import json
import shlex

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.game.engine import dealing


def test_the_leader_is_followed_a_round_late():
    weights = arena.play("ftl", [(1, 0), (0, 1), (0, 1)], delay=1).weights
    assert weights.tolist() == [[0.5, 0.5], [0.5, 0.5], [0, 1]]


def spy(method):
    """A learner with other weights in every round, and the list of all that it is asked."""
    calls = []

    def predict(self):
        calls.append("predict")
        share = 1 / (1 + calls.count("predict"))
        return [share, 1 - share]

    def update(self, losses, weights):
        calls.append((losses.tolist(), weights.tolist()))

    def observe(self, expert, loss, weights):
        calls.append((expert, loss, weights.tolist()))

    members = {"predict": predict, method: {"update": update, "observe": observe}[method]}
    return type("Spy", (), members), calls


@pytest.mark.parametrize("method", ["update", "observe"])
@pytest.mark.parametrize("delay", [0, 1, 4, 10, 10**9])
def test_each_rounds_feedback_comes_once_with_the_weights_that_were_played(
    method, delay, monkeypatch
):
    monkeypatch.setattr(dealing, "block_length", lambda experts: 3)  # rounds wait across blocks
    learner, calls = spy(method)
    losses = np.random.default_rng(0).integers(0, 9, (11, 2)) / 8
    game = arena.play(learner, 8 * losses, loss_range=(0, 8), delay=delay)
    expected = []
    for t in range(11):
        expected.append("predict")
        if (s := t - delay) >= 0:
            shown = (
                [losses[s].tolist()]
                if method == "update"
                else [game.drawn[s], losses[s, game.drawn[s]]]
            )
            expected.append((*shown, game.weights[s].tolist()))
    assert calls == expected
    assert game.regret == pytest.approx(8 * ((game.weights * losses).sum() - losses.sum(0).min()))


LEARNERS = ["ewa", "ftl", "adahedge", "mlpoly", "squint", "ogd", "swap", "exp3", "tsallis-inf"]


@given(st.sampled_from(LEARNERS), st.integers(0, 6), st.integers(0, 19), st.integers(0, 99))
def test_no_move_depends_on_losses_that_had_not_arrived(learner, delay, first_changed, seed):
    one, other = np.random.default_rng(seed).random((2, 20, 3))
    other[:first_changed] = one[:first_changed]
    games = [arena.play(learner, losses, seed=seed, delay=delay).weights for losses in (one, other)]
    unaware = first_changed + delay + 1
    np.testing.assert_array_equal(games[0][:unaware], games[1][:unaware])


@given(st.integers(0, 3), st.integers(0, 19), st.booleans(), st.integers(0, 99))
def test_no_forecast_depends_on_an_outcome_that_was_not_known(delay, changed, gradient, seed):
    rng = np.random.default_rng(seed)
    forecasts, outcomes, times = (
        rng.random((20, 3)),
        rng.random(20),
        rng.integers(0, 2, 20).cumsum(),
    )
    forecasts[rng.random((20, 3)) < 0.2] = np.nan
    other = outcomes.copy()
    other[changed] = np.nan if seed % 2 else 5
    options = {"gradient": gradient, "delay": delay, "times": times}
    runs = [arena.forecast(forecasts, each, **options).predictions for each in (outcomes, other)]
    unaware = times <= times[changed] + delay
    np.testing.assert_array_equal(runs[0][unaware], runs[1][unaware])


@pytest.mark.parametrize("loss_range", [(0, 10), (-1, 12)])
@given(st.integers(1, 4), st.integers(0, 99))
def test_a_plain_leader_keeps_its_ties_under_a_range_and_a_delay(loss_range, delay, seed):
    class Leader:
        def __init__(self, experts):
            self.totals = np.zeros(experts)

        def predict(self):
            leaders = self.totals == self.totals.min()
            return leaders / leaders.sum()

        def update(self, losses):
            self.totals += losses

    losses = np.random.default_rng(seed).integers(0, 4, (30, 3))
    known = np.vstack([np.zeros((delay + 1, 3)), losses.cumsum(0)])[:30]
    leads = known == known.min(1, keepdims=True)
    weights = arena.play(Leader, losses, loss_range=loss_range, delay=delay).weights
    np.testing.assert_array_equal(weights, leads / leads.sum(1, keepdims=True))


def test_rows_that_share_a_time_wait_together_for_the_delay():
    class Timed:
        times = property(lambda self: [0, 0, 1, 2, 3])

        def deal(self, count):
            return np.array([(0, 1), (1, 0), (1, 0), (0, 0), (0, 0)])

    weights = arena.play("ftl", Timed, 2, 5, delay=1).weights
    assert weights[:, 1].tolist() == [0.5, 0.5, 0.5, 0.5, 1]


def test_an_adversary_sees_each_move_at_once():
    game = arena.play("ewa", "hit-heaviest", rounds=30, delay=5)
    np.testing.assert_array_equal(game.losses.argmax(1), game.weights.round(9).argmax(1))


@arena.compiled
@attrs.define(eq=False)
class Matching:
    experts: int
    regrets: arena.Vector = arena.per_expert()

    def predict(self):
        return arena.normalise(np.maximum(self.regrets, 0))

    def update(self, losses, weights):
        self.regrets += (weights * losses).sum() - losses


def test_a_compiled_learner_gets_the_played_weights_too():
    losses = np.random.default_rng(0).random((40, 3))
    weights = arena.play(Matching, losses, delay=3).weights
    regrets = ((weights * losses).sum(1, keepdims=True) - losses).cumsum(0)
    expected = [arena.normalise(np.maximum(known, 0)) for known in regrets[:-4]]
    np.testing.assert_allclose(weights[4:], expected)
    arena.testing.check_learner(Matching, effort=0.05, delay=2)


def test_no_bound_applies_and_a_delay_is_a_whole_number():
    assert arena.play("ewa", "greedy", delay=1).bound is None
    assert (
        arena.forecast([[0, 1]] * 2, [1, 1], "ewa", outcome_range=(0, 1), times=[1, 1]).bound
        is None
    )
    for delay in (-1, 1.5, "7d"):
        with pytest.raises(arena.BadInput, match="delay must be"):
            arena.play("ewa", "greedy", delay=delay)


def test_a_tournament_stores_and_replays_delayed_games(write, arena_process, tmp_path):
    players = 'learners = ["ewa", "exp3"]\nadversaries = ["bernoulli"]'
    write({"t.toml": f"{players}\nrounds = 50\nexperts = 2\nseeds = 2\ndelay = 3"})
    assert arena_process("run", "t.toml", "--delay=0").returncode == 0  # these must not be reused
    for record in ("full", "summary"):
        tournament = arena.Tournament.from_file(tmp_path / "t.toml", record=record)
        results = tournament.run(tmp_path / "runs/t", workers=1)
        for game in results.games:
            history, again = results.history(game), arena.play(*game[:5], delay=3)
            np.testing.assert_array_equal(history.weights, again.weights)
            assert (game.regret, history.bound) == (again.regret, None)
    replayed = arena_process(*shlex.split(results.replay_command(game))[1:], "--json")
    assert json.loads(replayed.stdout)["regret"] == game.regret


def test_the_attack_finds_the_worst_delayed_game_and_says_how_to_replay_it(arena_process):
    done = arena_process("attack", "ewa(eta=1)", "--rounds=6", "--delay=2", "--games=300")
    assert (done.returncode, "no bound" in done.stdout) == (0, True)
    line = shlex.split(done.stdout.rpartition("Replay it: arena ")[2])
    every_game = (np.arange(2**12)[:, None] >> np.arange(12) & 1).reshape(-1, 6, 2)
    known = np.pad(every_game.cumsum(1), ((0, 0), (3, 0), (0, 0)))[:, :6]
    weights = np.exp(-known) / np.exp(-known).sum(2, keepdims=True)
    worst = ((weights * every_game).sum((1, 2)) - every_game.sum(1).min(1)).max()
    assert json.loads(arena_process(*line, "--json").stdout)["regret"] >= worst - 1e-9


def test_check_finds_a_learner_that_needs_its_feedback_at_once(write, arena_process, tmp_path):
    source = """import arena
class Hasty:
    def __init__(self, experts): self.even, self.asked = [1 / experts] * experts, 0
    def predict(self):
        self.asked += 1
        return self.even if self.asked < 2 else [2] * len(self.even)
    def update(self, losses): self.asked = 0
@arena.hookimpl
def arena_learners(): return {"hasty": Hasty}"""
    write({"mine.py": source})
    line = ["check", "mine.py", "--only=legal", "--effort=0.02"]
    arena.testing.check_learner("hasty", only="legal", effort=0.02, plugins=[tmp_path / "mine.py"])
    done = arena_process(*line, "--delay=1")
    assert (done.returncode, "delay=1" in done.stdout) == (1, True)
