"""The leaderboard's rules, on made-up results whose right ranking is plain."""

import csv
import itertools
import json
import math
import sys
import threading

import numpy as np
import pytest
import scipy.stats

import arena
from arena.game.comparators import ComparatorTitle
from arena.report.leaderboards import FORMATS
from arena.tournament.ranking.intervals import half_width, student_quantile
from arena.tournament.ranking.leaderboard import rank
from arena.tournament.store.cell_games import CellGames
from arena.tournament.store.records import Cell, GameRecord

UNIT = math.sqrt(100 * math.log(2) / 2)

EXPERT = ComparatorTitle("expert", "the best expert")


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
    return ranked(games, seeds)


def ranked(games, seeds=1):
    games = {cell: CellGames.from_records(own) for cell, own in games.items()}
    return rank(games, {"seeds": seeds, "loss": None, "delay": 0}, EXPERT)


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


@pytest.mark.parametrize("samples", [2, 3, 5, 20, 1000, 2_000_000])
def test_students_quantile_is_scipys(samples):
    risks = np.array([0.25, 0.05, 1e-3, 1e-12])
    ours = [student_quantile(samples, risk) for risk in risks]
    np.testing.assert_allclose(ours, scipy.stats.t.isf(risks / 2, samples - 1), 1e-12)


def test_noise_shares_a_rank_and_a_steady_margin_does_not():
    luck, noise = np.random.default_rng(0).normal(size=(2, 30))
    result = board({("a", "x"): luck, ("b", "x"): luck + noise, ("c", "x"): luck - 0.9}, seeds=30)
    assert ranks(result) == {"c": 1, "a": 2, "b": 2}
    low, high = scipy.stats.ttest_1samp(luck / UNIT, 0).confidence_interval()
    assert result[0].worst_interval == pytest.approx((high - low) / 2)


@pytest.mark.parametrize("seeds", [2, 3, 5, 20, 100, 10**6])
def test_intervals_are_students(seeds):
    samples = np.arange(seeds) % 2.0
    expected = scipy.stats.t.isf(0.025, seeds - 1) * scipy.stats.sem(samples)
    assert half_width(samples) == pytest.approx(expected)


def test_two_seeds_do_not_tie_learners_that_are_far_apart():
    coins = {(f"l{n}", "coins"): np.array([3.0, 3.5]) for n in range(20)}
    result = board(coins | {(f"l{n}", "x"): 50 * (n + 1) for n in range(20)}, seeds=2)
    assert [row.rank for row in result] == list(range(1, 21))


def test_the_worst_column_is_that_of_the_worst_mean_not_the_worst_game():
    (row,) = board({("a", "x"): np.array([-9.0, 9.0]), ("a", "y"): np.array([1.0, 3.0])}, seeds=2)
    assert (row.worst_adversary, row.worst) == ("y", pytest.approx(2 / UNIT))


def test_the_risk_of_a_false_difference_is_spread_over_the_learners():
    swing = np.resize([-1.0, 1.0], 30)  # with the margin 0.75, t = 4.04
    close = {("a", "x"): 0 * swing, ("b", "x"): swing + 0.75}
    assert ranks(board(close, seeds=30)) == {"a": 1, "b": 2}
    crowd = {(f"c{n}", "x"): swing + 99 for n in range(20)}
    assert [row.rank for row in board(close | crowd, seeds=30)] == [1, 1] + [3] * 20


def test_a_rank_starts_only_where_all_above_beat_all_below():
    swing = np.resize([-9.0, 9.0], 30)  # b may be as good as a, or as bad as c
    cells = {("a", "x"): 0 * swing, ("b", "x"): swing + 1, ("c", "x"): 0 * swing + 2}
    result = board(cells | {("d", "x"): 0 * swing + 40}, 30)
    assert ranks(result) == {"a": 1, "b": 1, "c": 1, "d": 4}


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
def test_a_column_counts_for_those_that_played_it_and_a_note_names_the_others(setback):
    result = board(
        {("a", "x"): 1, ("a", "y"): 50, ("b", "x"): 2, ("b", "y"): (setback, "adversary")}
    )
    assert ranks(result) == {"b": 1, "a": 2}
    assert result[1].worst == pytest.approx(50 / UNIT)
    assert "Games against y are missing for b," in result.export("text")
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


def some_split(rows):
    return len({row.rank for row in rows}) > 1


NOISES = {
    "normal": lambda rng, seeds: rng.normal(size=seeds),
    "coins": lambda rng, seeds: rng.choice([-50.0, 50.0], size=seeds),
    "skewed": lambda rng, seeds: rng.exponential(size=seeds) - 1,
    "unequal": lambda rng, seeds: rng.normal(0, 10 ** rng.uniform(-2, 2), size=seeds),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("learners", "seeds"), [(2, 2), (2, 3), (27, 5), (5, 20), (2, 100)])
def test_equal_learners_are_split_on_at_most_one_board_in_twenty(noise, learners, seeds):
    rng = np.random.default_rng(0)
    boards = (
        board({(f"l{n}", "x"): NOISES[noise](rng, seeds) for n in range(learners)}, seeds)
        for _ in range(100)
    )
    assert sum(map(some_split, boards)) <= 5


@pytest.mark.parametrize("scale", [1.0, None])
@pytest.mark.parametrize("seeds", [3, 20])
def test_the_risk_holds_over_many_cells_and_for_adversaries(scale, seeds):
    rng = np.random.default_rng(0)
    pairings = list(itertools.product("abc", "stuvwxyz"))
    boards = [
        board({key: rng.normal(size=seeds) for key in pairings}, seeds, scale=scale)
        for _ in range(100)
    ]
    assert sum(map(some_split, boards)) <= 5
    assert sum(some_split(result.adversaries) for result in boards) <= 5


def test_the_risk_holds_although_the_worst_column_is_chosen_from_the_data():
    rng, splits = np.random.default_rng(0), 0
    for _ in range(100):
        sure = {("sure", f"x{n}"): 0.0 for n in range(12)}
        noisy = {("noisy", f"x{n}"): rng.normal(size=30) for n in range(12)}
        splits += some_split(board(sure | noisy, 30))
    assert splits <= 5


def test_a_better_learner_does_not_part_two_equal_ones():
    rng, splits = np.random.default_rng(0), 0
    for _ in range(100):
        means = {"better": -1.0, "a": 0.0, "b": 0.0}
        places = ranks(board({(n, "x"): rng.normal(m, size=20) for n, m in means.items()}, 20))
        splits += places["a"] != places["b"]
    assert splits <= 5


def test_a_margin_of_two_standard_deviations_splits_at_twenty_seeds():
    rng = np.random.default_rng(0)
    boards = (board({("a", "x"): 0.0, ("b", "x"): rng.normal(2, size=20)}, 20) for _ in range(50))
    assert all(map(some_split, boards))


@pytest.mark.parametrize(("seeds", "splits"), [(5, False), (6, True)])
def test_a_steady_margin_needs_as_many_seeds_as_the_sign_test(seeds, splits):
    assert (scipy.stats.binomtest(seeds, seeds).pvalue <= 0.05) == splits
    result = board({("a", "x"): np.zeros(seeds), ("b", "x"): np.ones(seeds)}, seeds)
    assert some_split(result) == splits


def test_one_infinite_regret_does_not_tie_the_others():
    noise = np.random.default_rng(0).normal(size=20)
    lost = np.full(20, math.inf)
    result = board({("a", "x"): noise, ("b", "x"): noise + 1, ("c", "x"): lost}, 20, scale=None)
    assert ranks(result) == {"a": 1, "b": 2, "c": 3}


def lines_run(job):
    lines = 0

    def trace(frame, event, argument):
        nonlocal lines
        lines += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        job()
    finally:
        sys.settrace(before)
    return lines


@pytest.mark.parametrize("scale", [1.0, None])
@pytest.mark.parametrize("step", [0, 1e-6])
def test_the_work_of_ranking_and_printing_grows_as_the_learners_do(scale, step):
    def work(learners):
        noise = np.random.default_rng(0).normal(size=(learners, 20))
        cells = {(f"l{n}", "x"): noise[n] for n in range(learners)}
        cells |= {(f"l{n}", "y"): 9 + n * step for n in range(learners)}
        return lines_run(lambda: board(cells, 20, scale=scale, bound=99).export("text"))

    assert work(400) < 4.4 * work(100)


FATES = [
    ("skipped", "adversary"),
    ("skipped", "learner"),
    ("skipped", "engine"),
    ("forfeit", "adversary"),
    ("forfeit", "learner"),
    np.array([1.0, 2.0]),  # unfinished
]


def random_cells(rng, learners, adversaries, trouble):
    cells = {}
    for key in itertools.product(learners, adversaries, (2, 3)):
        if rng.random() < trouble:
            cells[key] = FATES[rng.integers(len(FATES))]
        else:
            cells[key] = rng.normal(size=3) if key[1] == "x" else rng.normal()
    return cells


@pytest.mark.parametrize("seed", range(40))
def test_an_entrant_leaves_the_scores_of_the_other_learners_alone(seed):
    rng = np.random.default_rng(seed)
    cells = random_cells(rng, "abcd", "xyz", trouble=0.15)
    after = board(random_cells(rng, ["new"], "xyz", trouble=0.4) | cells, seeds=3)
    before = {row.learner: row[2:] for row in board(cells, seeds=3)}
    assert {row.learner: row[2:] for row in after if row.learner != "new"} == before


@pytest.mark.parametrize("seed", range(20))
def test_an_entrant_leaves_the_scores_of_the_other_adversaries_alone(seed):
    rng = np.random.default_rng(seed)
    cells = random_cells(rng, "abcd", "xyz", trouble=0.1)
    after = board(cells | random_cells(rng, "abcd", ["new"], trouble=0.4), seeds=3).adversaries
    before = {row.adversary: row[2:] for row in board(cells, seeds=3).adversaries}
    assert {row.adversary: row[2:] for row in after if row.adversary != "new"} == before


def test_a_learner_with_games_still_to_play_is_listed_apart():
    cells = {("a", "x"): 1, ("a", "y"): np.full(3, 9.0), ("b", "x"): 0, ("b", "y"): np.zeros(2)}
    assert ranks(board(cells, seeds=3)) == {"a": 1, "b": None}


def test_one_cell_with_no_range_does_not_turn_the_other_scores_into_ranks():
    cells = [Cell(name, "x", 2, 100, scale=1.0) for name in "ab"] + [Cell("b", "y", 2, 100)]
    games = {cell: [GameRecord(*cell[:4], 0, 3.0, "ok")] for cell in cells}
    unfit = GameRecord("a", "y", 2, 100, 0, None, "skipped", blame="learner")
    result = ranked(games | {Cell(*unfit[:4]): [unfit]})
    assert [row[:3] for row in result] == [(1, name, pytest.approx(3 / UNIT)) for name in "ab"]
    assert "no range is known" in result.export("text")


def test_with_no_range_a_cell_that_one_learner_missed_still_counts_for_the_others():
    cells = {("a", "x"): 1, ("b", "x"): 1, ("c", "x"): 1, ("a", "y"): 9, ("b", "y"): 0}
    result = board(cells | {("c", "y"): ("skipped", "adversary")}, scale=None)
    assert ranks(result) == {"b": 1, "c": 2, "a": 3}


def test_a_learner_that_cannot_be_copied_is_listed_apart(tmp_path):
    class Locked:
        def __init__(self, experts):
            self.experts, self.lock = experts, threading.Lock()

        def predict(self):
            return np.full(self.experts, 1 / self.experts)

        def update(self, losses):
            pass

    def rows(*entrants):
        tournament = arena.Tournament(["ewa", "ftl", *entrants], ["gap", "rollout"], 2, 30, seeds=2)
        return tournament.run(tmp_path, workers=1).leaderboard()

    before, after = rows(), rows(Locked)
    assert after[:2] == before[:2]
    assert after[2][:2] == (None, "Locked")
    assert None not in ranks(after.adversaries).values()


def test_the_mark_on_an_adversary_that_reads_the_learner_is_explained():
    text = board({("a", "x"): 1}, looks_inside=True).export("text")
    assert "† Looks inside the learner." in text
