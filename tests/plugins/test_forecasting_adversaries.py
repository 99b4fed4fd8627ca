import numpy as np
import pytest

import arena

LOSSES = ["square", "absolute", "norm", "log", "zero-one", "pinball", "percentage", "portfolio"]


class Cubic:
    def value(self, prediction, outcome):
        return abs(prediction - outcome) ** 3


@pytest.mark.parametrize("adversary", ["random-forecasts", "greedy-forecasts", "contrarian"])
@pytest.mark.parametrize("loss", [*LOSSES, Cubic])
def test_every_loss_is_played_within_the_bound_of_ewa_on_the_losses_seen(adversary, loss):
    history = arena.play("ewa(eta=0.5)", adversary, 4, 50, loss=loss)
    assert np.isfinite(history.losses).all()
    assert 0 <= history.forecasts.min() < history.forecasts.max() <= 1
    if loss != "zero-one":
        assert history.regret <= np.log(4) / 0.5 + 0.5 * (np.ptp(history.losses, 1) ** 2).sum() / 8


@pytest.mark.parametrize(("loss", "ends"), [("log", (0.1, 0.7)), ("norm(1)", (-5, 5))])
def test_random_vectors_keep_to_the_range_and_so_have_a_bound(loss, ends):
    history = arena.play(
        "ewa", "random-forecasts(dimension=3)", 4, 200, loss=loss, gradient=True, outcome_range=ends
    )
    assert history.forecasts.shape == (200, 4, 3)
    assert history.regret_against("mixture") <= history.bound_against("mixture")


@pytest.mark.parametrize("learner", ["ewa", "ftl", "uniform", "adahedge"])
def test_the_contrarian_makes_a_voter_err_in_every_round(learner):
    history = arena.play(learner, "contrarian", 3, 101, loss="zero-one")
    assert history.loss == 101
    assert history.regret >= 101 / 2
    assert history.bound is None


def test_greedy_picks_the_outcome_that_leaves_the_most_regret():
    history = arena.play("ewa", "greedy-forecasts", 5, 40, loss="square")
    paid, totals = 0.0, np.zeros(5)
    for t, (x, forecasts) in enumerate(zip(history.predictions, history.forecasts, strict=True)):
        grid = np.linspace(0, 1, 21)
        most = max(paid + (x - y) ** 2 - min(totals + (forecasts - y) ** 2) for y in grid)
        assert history.regrets[t] == pytest.approx(most)
        paid, totals = paid + history.paid[t], totals + history.losses[t]


def test_a_replayed_table_is_the_same_game_as_the_batch(tmp_path):
    path = tmp_path / "load.csv"
    path.write_text("date,y,a,b\n2024-01-01,3,1,4\n2024-01-02,5,,4\n2024-01-03,,2,7\n")
    replay = f"replay-forecasts({str(path)!r}, target='y')"
    history = arena.play("mlpoly", replay, loss="square", gradient=True, outcome_range=None)
    assert (history.predictions.tolist(), history.expert_names) == ([2.5, 4, 7], ("a", "b"))
    with pytest.raises(arena.BadInput, match="row 2 has 4, outside"):
        arena.play("mlpoly", replay, loss="square")


def test_a_tournament_ranks_learners_under_a_loss(tmp_path):
    tournament = arena.Tournament(
        learners=["uniform", "ewa"],
        adversaries=["greedy-forecasts", "random-forecasts"],
        experts=[4],
        rounds=[200],
        seeds=3,
        loss="absolute",
    )
    results = tournament.run(tmp_path, workers=1)
    for game in results.games:
        alone = arena.play(game.learner, game.adversary, 4, 200, game.seed, loss="absolute")
        assert (game.status, game.regret) == ("ok", alone.regret)
    assert len(results.games) == 12
