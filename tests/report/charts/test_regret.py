import xml.etree.ElementTree as ET

import numpy as np
import pytest
from scipy import stats

import arena
from arena.report.charts import growth, plot_results, plot_scores, regret, save
from arena.report.charts.comparators import Measure
from arena.report.charts.style import as_spec


def rows_of(chart):
    return next(iter(as_spec(chart)["datasets"].values()))


def test_a_curve_is_the_mean_over_the_seeds_with_student_s_interval(motley):
    [cell] = regret.choose(motley, "ewa", "bernoulli", experts=2, rounds=40)
    regrets = np.array([motley.history(game).regrets for game in motley.games_of(cell)])
    curve = regret.curve(motley, cell)
    np.testing.assert_allclose(curve.y, [0, *regrets.mean(axis=0)])
    np.testing.assert_allclose(curve.margin[1:], stats.t.ppf(0.975, 2) * stats.sem(regrets))
    assert curve.bound[-1] == pytest.approx(np.sqrt(40 * np.log(2) / 2))


class Spike:
    """Uniform play has a regret of 1/2 after round 123,456, and of 0 from the next round on."""

    def __init__(self):
        self.dealt = 0

    def deal(self, count):
        self.dealt += count
        return np.arange(self.dealt - count, self.dealt)[:, None] == [123_455, 123_456]


def test_a_peak_of_one_round_in_a_million_is_drawn_from_the_summary(tmp_path):
    tournament = arena.Tournament("uniform", Spike, experts=2, rounds=10**6, record="summary")
    [row] = [row for row in rows_of(tournament.run(tmp_path, workers=1).plot()) if row["name"]]
    assert set(row["y"]) == {0}
    assert (row["peak_x"], row["peak_to"]) == ([125_000], [0.5])


def test_every_name_is_drawn_as_it_was_given(motley, texts, awkward_names):
    assert set(awkward_names) <= set(texts(motley.plot(learners=awkward_names)))
    assert {"constructor", "forfeit", "exp3 (bandit)"} <= set(texts(plot_scores(motley)))


def test_of_many_learners_the_first_five_are_drawn_unless_others_are_named(motley):
    def picked(chart):
        [own] = [param for param in as_spec(chart)["params"] if param["name"] == "picked"]
        return [entry["name"] for entry in own["value"]]

    assert picked(motley.plot()) == [row.learner for row in motley.leaderboard()[:5]]
    assert picked(motley.plot(learners="FTL")) == ["ftl"]


def colours_in(chart, path):
    """The colour of each entry of the legend, as it is drawn."""
    save(chart, path)
    groups = ET.parse(path).findall(".//{*}g")
    names = [g[0].text for g in groups if "role-legend-label" in g.get("class", "")]
    fills = [g[0].get("fill") for g in groups if "role-legend-symbol" in g.get("class", "")]
    return dict(zip(names, fills, strict=True))


def test_a_saved_chart_lists_only_the_learners_shown_each_in_its_own_colour(motley, tmp_path):
    legend, path = regret.legend_of(motley.leaderboard()), tmp_path / "a.svg"
    first = [row.learner for row in motley.leaderboard()[:5]]
    assert colours_in(motley.plot(), path) == {name: legend.colour(name) for name in first}
    assert colours_in(motley.plot(learners="cover"), path) == {"cover": legend.colour("cover")}


def test_ten_learners_that_are_all_drawn_have_ten_colours(motley, tmp_path):
    learners = {cell.learner for cell in regret.played(motley)}
    colours = colours_in(motley.plot(learners=learners), tmp_path / "a.svg")
    assert len(set(colours.values())) == len(learners) == 10


@pytest.mark.parametrize("sweep", ["ewa(eta=grid(0.1, 1))", "ogd(anytime=grid(True, False))"])
def test_a_logarithmic_sweep_reaches_an_interval_that_goes_below_zero(tmp_path, texts, sweep):
    results = arena.Tournament(sweep, "bernoulli", 2, 100, seeds=2).run(tmp_path / "r", workers=1)
    assert any(0 < row.regret < row.regret_interval for row in results.leaderboard().cells)
    assert "0" in texts(results.plot(y="regret", log=True))


def shifting_regret(history, rounds):
    """Against one switch between two experts, by trying each round for it."""
    before = np.r_[[[0, 0]], history.losses[:rounds].cumsum(axis=0)]
    return history.paid[:rounds].sum() - (before + (before[-1] - before)[:, ::-1]).min()


@pytest.mark.parametrize("against", ["shifting(switches=1)", "swap"])
def test_curves_are_against_the_comparator_of_the_leaderboard(tmp_path, against):
    learners, adversaries = ["ewa", "ftl", "doubling", "uniform"], ["bernoulli", "greedy"]
    tournament = arena.Tournament(
        learners, adversaries, 2, 60, seeds=2, against=against, record="summary"
    )
    results = tournament.run(tmp_path, workers=1)

    def expected(history, rounds):
        if against != "swap":
            return shifting_regret(history, rounds)
        weights, losses = history.weights[:rounds], history.losses[:rounds]
        return history.paid[:rounds].sum() - (weights.T @ losses).min(axis=1).sum()

    chart = results.plot()
    rows = {(row["name"], row["panel"]): row for row in rows_of(chart)}
    for cell in results.cells:
        row, games = rows[cell[:2]], [*map(results.history, results.games_of(cell))]
        means = [np.mean([expected(history, t) for history in games]) for t in row["x"]]
        assert row["y"] == pytest.approx(means, rel=1e-5, abs=1e-9)
    assert results.leaderboard().against.description in " ".join(chart.title["text"])


def test_the_titles_name_the_loss_and_the_delay(tmp_path):
    tournament = arena.Tournament("ewa", "random-forecasts", 2, 9, 2, loss="square", delay=3)
    results = tournament.run(tmp_path, workers=1)
    for chart in (results.plot(), plot_scores(results)):
        assert "under square loss at delay 3" in " ".join(chart.title["text"])
    assert "square loss, delay 3." in results.history(results.games[0]).plot().title["subtitle"][0]


def test_without_the_players_code_the_curves_say_that_they_are_against_the_best_expert(tmp_path):
    arena.Tournament("ewa", Spike, 2, 9, against="swap", record="summary").run(tmp_path, workers=1)
    title = arena.load(tmp_path).plot().title
    assert title["text"] == ["Regret against the best expert, 2 experts"]
    assert "needs the code of Spike" in " ".join(title["subtitle"])


@pytest.mark.parametrize(
    ("choice", "message"),
    [({"learners": "ewq"}, "Did you mean ewa"), ({"rounds": 7}, "choices are 40, 400")],
)
def test_a_choice_that_the_run_lacks_is_refused_with_the_alternatives(motley, choice, message):
    with pytest.raises(arena.BadInput, match=message):
        plot_results(motley, **choice)


def test_the_heat_map_has_each_pairing_s_score_at_its_worst_size(motley):
    shown = {
        (row["learner"], row["adversary"]): row["shown"] for row in rows_of(plot_scores(motley))
    }
    games = [g for g in motley.games if g[:3] == ("ftl", "bernoulli", 2)]
    scores = [
        np.mean([g.regret for g in games if g.rounds == t]) / np.sqrt(t * np.log(2) / 2)
        for t in (40, 400)
    ]
    assert shown["ftl", "bernoulli"] == f"{max(scores):.2f}"
    assert shown["Cheat", "bernoulli"] == "forfeit"


def test_growth_is_the_worst_mean_regret_at_each_horizon_and_may_be_negative(tmp_path, texts):
    adversaries = ["switching(switches=1)"]
    tournament = arena.Tournament(["doubling", "ftl"], adversaries, experts=2, rounds=[100, 1000])
    results = tournament.run(tmp_path / "run", workers=1)
    board = results.leaderboard()
    curves = growth.curves(Measure(results), board)
    assert (curves[0].name, curves[0].x) == ("doubling", [100, 1000])
    assert curves[0].y[0] == pytest.approx(-28.07, abs=0.005)
    assert {"−10", "0", "100"} <= set(texts(growth.chart(curves, regret.legend_of(board), "T")))
