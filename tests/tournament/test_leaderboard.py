"""The leaderboard's rules, on made-up results whose right ranking is plain."""

import csv
import json
import math

import numpy as np
import pytest
import scipy.stats

from arena.game.comparators import Comparator
from arena.report.leaderboards import FORMATS
from arena.tournament.leaderboard import rank
from arena.tournament.ranking import half_width
from arena.tournament.records import Cell, GameRecord

UNIT = math.sqrt(100 * math.log(2) / 2)


def board(regrets, seeds=1, **about):
    """Keys are (learner, adversary[, experts[, rounds]]); a value may be (status, blame)."""
    games = {}
    for key, value in regrets.items():
        key = (*key, *(2, 100)[len(key) - 2 :])
        feedback = "bandit" if key[0].startswith("bandit") else "full"
        cell = Cell(*key, is_random=isinstance(value, np.ndarray), feedback=feedback)
        cell = cell._replace(**{"scale": 1.0, **about})
        if isinstance(value, tuple):
            games[cell] = [GameRecord(*key, 0, None, value[0], blame=value[1])]
        else:
            games[cell] = [GameRecord(*key, s, r, "ok") for s, r in enumerate(np.atleast_1d(value))]
    return rank(games, {"seeds": seeds, "loss": None}, Comparator())


def ranks(rows):
    return {row[1]: row.rank for row in rows}


def test_the_worst_score_decides_and_negative_regret_counts():
    result = board(
        {("a", "x"): -4, ("a", "y"): 6, ("b", "x"): 5, ("b", "y"): 5}, scale=2.0, bound=8
    )
    assert ranks(result) == {"b": 1, "a": 2}
    assert result[1][2:4] == pytest.approx((3 / UNIT, 0.5 / UNIT))
    assert (result[1].worst_adversary, result[1].bound_used) == ("y", 0.75)
    assert ranks(result.adversaries) == {"y": 1, "x": 2}
    assert result.adversaries[1].least == pytest.approx(-2 / UNIT)


def test_noise_shares_a_rank_and_a_steady_margin_does_not():
    luck, noise = np.random.default_rng(0).normal(size=(2, 30))
    result = board({("a", "x"): luck, ("b", "x"): luck + noise, ("c", "x"): luck - 0.9}, seeds=30)
    assert ranks(result) == {"c": 1, "a": 2, "b": 2}
    low, high = scipy.stats.ttest_1samp(luck / UNIT, 0).confidence_interval()
    assert result[0].worst_interval == pytest.approx((high - low) / 2)


@pytest.mark.parametrize("seeds", [2, 3, 5, 20, 100, 10**6])
@pytest.mark.parametrize("risk", [0.05, 1e-4])
def test_intervals_are_students(seeds, risk):
    samples = np.arange(seeds) % 2.0
    low, high = scipy.stats.ttest_1samp(samples, 0).confidence_interval(1 - risk)
    assert half_width(samples, risk) == pytest.approx((high - low) / 2, rel=1e-4)


def test_two_seeds_do_not_tie_learners_that_are_far_apart():
    coins = {(f"l{n}", "coins"): np.array([3.0, 4.0]) for n in range(20)}
    result = board(coins | {(f"l{n}", "x"): 50 * (n + 1) for n in range(20)}, seeds=2)
    assert [row.rank for row in result] == list(range(1, 21))


def test_the_worst_column_is_that_of_the_worst_mean_not_the_worst_game():
    (row,) = board({("a", "x"): np.array([-9.0, 9.0]), ("a", "y"): np.array([1.0, 3.0])}, seeds=2)
    assert (row.worst_adversary, row.worst) == ("y", pytest.approx(2 / UNIT))


def test_the_risk_of_a_false_difference_is_spread_over_all_pairs():
    swing = np.resize([-1.0, 1.0], 30)  # with the margin 0.42, t = 2.26 and p = 0.03
    close = {("a", "x"): 0 * swing, ("b", "x"): swing + 0.42}
    assert ranks(board(close, seeds=30)) == {"a": 1, "b": 2}
    assert ranks(board(close | {("c", "x"): swing + 9}, seeds=30)) == {"a": 1, "b": 1, "c": 3}


def test_a_rank_is_shared_only_if_none_of_its_holders_is_better():
    swing = np.resize([-9.0, 9.0], 30)
    result = board({("a", "x"): 0 * swing, ("b", "x"): swing + 1, ("c", "x"): 0 * swing + 2}, 30)
    assert ranks(result) == {"a": 1, "b": 1, "c": 3}


def test_a_learner_is_better_only_if_it_is_so_in_every_column():
    swing = np.resize([-9.0, 9.0], 30)
    cells = {("a", "x"): 0.0, ("a", "y"): swing + 1, ("b", "x"): 2.0, ("b", "y"): 0 * swing}
    assert ranks(board(cells, seeds=30)) == {"a": 1, "b": 1}


def test_rounding_is_no_difference():
    assert ranks(board({("a", "x"): 0.3, ("b", "x"): 0.3 + 1e-15})) == {"a": 1, "b": 1}


@pytest.mark.parametrize(("is_random", "used"), [(False, 0.75), (True, 0.5)])
def test_a_bound_is_on_every_game_unless_the_learner_is_random(is_random, used):
    (row,) = board({("a", "x"): np.array([2.0, 6.0])}, 2, bound=8, learner_is_random=is_random)
    assert row.bound_used == used


def test_a_cell_that_lacks_seeds_is_not_ranked_on():
    result = board({("a", "x"): 1, ("a", "y"): np.array([50.0, 50.0])}, seeds=3)
    assert [cell.status for cell in result.cells] == ["ok", "unfinished"]
    assert result[0].worst == pytest.approx(1 / UNIT)


def test_a_size_that_nobody_fits_costs_nobody_a_rank():
    assert ranks(board({("a", "x", 2): 1, ("a", "x", 3): ("skipped", "learner")})) == {"a": 1}


def test_games_of_one_expert_do_not_count_against_an_adversary():
    result = board({("a", "x", 1): 0.0, ("a", "x", 2): 3.0})
    assert result.adversaries[0].least == pytest.approx(3 / UNIT)


def test_a_forfeit_ranks_last_and_has_no_mean():
    result = board(
        {("a", "x"): -9, ("a", "y"): ("forfeit", "learner"), ("b", "x"): 5, ("b", "y"): 7}
    )
    assert [(row.rank, row.learner, row.mean) for row in result][1] == (2, "a", None)
    assert result[0].worst == pytest.approx(7 / UNIT)


@pytest.mark.parametrize("setback", ["forfeit", "skipped"])
def test_a_column_that_not_everyone_played_is_shown_but_not_ranked_on(setback):
    result = board(
        {("a", "x"): 1, ("a", "y"): 50, ("b", "x"): 2, ("b", "y"): (setback, "adversary")}
    )
    assert ranks(result) == {"a": 1, "b": 2}
    assert f"{50 / UNIT:.2f}*" in result.export("text")
    assert ranks(result.adversaries) == {"x": 1, "y": 2 if setback == "forfeit" else None}


def test_a_learner_that_fits_only_some_sizes_is_listed_apart():
    misfit = {("a", "x", 2): 1, ("a", "x", 3): ("skipped", "learner")}
    result = board(misfit | {("b", "x", 2): 2, ("b", "x", 3): 9})
    assert ranks(result) == {"b": 1, "a": None}
    assert result[0].worst == pytest.approx(9 / math.sqrt(100 * math.log(3) / 2))


def test_with_no_range_ranks_within_cells_are_averaged():
    regrets = {"a": (1, 1, 1e9), "b": (2, 2, 0), "c": (2, 3, 1)}
    cells = {(name, "xyz"[at]): r for name, row in regrets.items() for at, r in enumerate(row)}
    result = board(cells, scale=None)
    assert [row.learner for row in result] == ["a", "b", "c"]
    assert [row.mean for row in result] == pytest.approx([5 / 3, 5.5 / 3, 7.5 / 3])


def test_the_two_kinds_of_feedback_are_ranked_apart_and_labelled():
    result = board({("a", "x"): 1, ("bandit", "x"): 9})
    assert ranks(result) == {"a": 1, "bandit": 1}
    assert "with bandit feedback" in result.export("text")


def test_growth_is_the_exponent_of_the_horizon():
    powers = {"root": 0.5, "line": 1}
    cells = {(n, "x", 2, t): 3 * t**power for n, power in powers.items() for t in (10, 100, 1000)}
    assert {row.learner: row.growth for row in board(cells)} == pytest.approx(powers)


def test_growth_follows_the_size_whose_score_is_worst():
    cells = {("a", "x", 2, t): t**0.5 for t in (10, 100)}
    cells |= {("a", "x", 2**100, t): 20.0 for t in (10, 100)}  # worth 2 with two experts
    assert board(cells)[0].growth == pytest.approx(0.5)


@pytest.mark.parametrize("format", FORMATS)
def test_one_expert_scores_zero_in_every_format(format):
    result = board({("a", "x", 1): 0.0, ("b", "x", 1): 0.0}, bound=0.0)
    assert [(row.rank, row.worst) for row in result] == [(1, 0), (1, 0)]
    assert "nan" not in result.export(format).lower()


def test_infinite_regret_ranks_last_and_stays_valid_json():
    result = board({("a", "x"): math.inf, ("b", "x"): 1.0, ("c", "x"): math.inf}, scale=None)
    assert ranks(result) == {"b": 1, "a": 2, "c": 2}
    assert json.loads(result.export("json"))["cells"][0]["regret"] == "inf"


def test_names_stay_text_in_every_export():
    name = "=1+1 <b>|\\input_&\x1b[2J"
    result = board({(name, "x"): 1})
    assert next(csv.DictReader(result.export("csv").splitlines()))["learner"] == "'" + name
    assert "<b>" not in result.export("html")
    assert r"\<b\>\|\\input\_" in result.export("markdown")
    assert r"\textbackslash{}input\_\&" in result.export("latex")
    assert "\x1b" not in result.export("text")


def test_a_wide_board_fits_eighty_columns_and_loses_no_name(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    adversaries = [f"adversary-number-{n}" for n in range(12)]
    text = board({("l" * 70, name): np.arange(3.0) for name in adversaries}, seeds=3).export("text")
    assert max(map(len, text.splitlines())) <= 80
    assert all(text.count(name + " ") + text.count(name + "\n") >= 2 for name in adversaries)
