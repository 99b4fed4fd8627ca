import json
import math
import shutil
import sqlite3
import tracemalloc
from collections import namedtuple

import attrs
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.game.summaries import Summaries
from arena.tournament.store.records import checkpoints

SMALL = arena.Tournament(["ewa", "ftl"], ["bernoulli", "greedy"], [2, 5], 150, seeds=3)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return SMALL.run(tmp_path_factory.mktemp("small"), workers=2)


def test_each_stored_history_is_the_game_that_play_gives(stored):
    results = arena.load(stored.folder)
    assert len(results.games) == 2 * 2 * (3 + 1)
    for game in results.games:
        history, again = results.history(game), arena.play(*game[:5])
        for name in ("weights", "losses", "paid", "regrets"):
            np.testing.assert_array_equal(getattr(history, name), getattr(again, name))
        assert (game.regret, history.bound) == (again.regret, again.bound)
        assert game.loss == pytest.approx((history.weights * history.losses).sum())


def test_numpy_and_sqlite_alone_read_a_run(stored):
    database = sqlite3.connect(stored.folder / "index.sqlite")
    rows = database.execute("SELECT folder, row, dealt_row, regret FROM games").fetchall()
    database.close()
    assert len(rows) == 16
    for folder, row, dealt_row, regret in rows:
        weights = np.load(stored.folder / "games" / folder / "weights.npy")[row]
        losses = np.load(stored.folder / "games" / folder / "losses.npy")[dealt_row]
        assert (weights * losses).sum() - losses.sum(axis=0).min() == pytest.approx(regret)


def test_a_dealt_sequence_is_stored_once_for_all_learners(stored):
    sequences = sum(len(np.load(path)) for path in stored.folder.glob("games/*/losses.npy"))
    assert sequences == 2 * (3 + 2)  # at each size: one for each seed, and greedy's two


def test_results_depend_on_neither_order_nor_company_nor_workers(stored, tmp_path):
    other = attrs.evolve(
        SMALL, learners=["adahedge", "ftl", "ewa"], adversaries=["greedy", "bernoulli"], seeds=5
    )
    assert set(stored.games) < set(other.run(tmp_path, workers=1).games)


def test_seeds_differ_from_each_other_and_with_the_master_seed(stored, tmp_path):
    other = attrs.evolve(SMALL, seed=1).run(tmp_path)
    games = [g for g in stored.games + other.games if g[:3] == ("ewa", "bernoulli", 5)]
    assert len({game.regret for game in games}) == 6
    assert {game.seed for game in other.games if game.adversary == "greedy"} == {0}
    assert arena.play(*games[-1][:5]).regret == games[-1].regret


def test_only_what_is_new_is_played_and_the_earlier_run_stays(stored, tmp_path):
    folder = shutil.copytree(stored.folder, tmp_path / "run")
    assert SMALL.run(folder).played == 0
    more = attrs.evolve(SMALL, learners=["ewa", "ftl", "uniform"], seeds=4).run(folder)
    assert (more.number, more.played) == (2, 2 * 2 * 1 + 2 * (4 + 1))
    assert arena.load(folder, run=1).games == stored.games
    assert all(more.history(game).regret == game.regret for game in more.games)


def test_what_an_interrupted_run_left_is_removed_and_nothing_else(stored, tmp_path):
    folder = shutil.copytree(stored.folder, tmp_path / "run")
    (folder / "games" / "my-notes").mkdir()
    kept = set(folder.glob("games/*"))
    (folder / "games" / "0123456789abcdef").mkdir()
    SMALL.run(folder, workers=1)
    assert set(folder.glob("games/*")) == kept


PLUGIN = """
import numpy as np, arena
from shares import first_share

class Fixed:
    def predict(self): return np.array([first_share(), 1 - first_share()])
    def update(self, losses): pass

@arena.hookimpl
def arena_learners(): return {"fixed": Fixed}
"""


def test_an_edited_helper_or_data_file_is_never_served_old_results(tmp_path, arena_process):
    (tmp_path / "mine.py").write_text(PLUGIN)
    command = ["run", "--learner", "fixed", "--adversary", "replay('l.csv')", "--plugin", "mine.py"]
    for share, loss, regret in [(0.25, 1, 0.5), (0.125, 1, 0.25), (0.125, 0.5, 0.125)]:
        (tmp_path / "shares.py").write_text(f"def first_share(): return {share}")
        (tmp_path / "l.csv").write_text(f"a,b\n{loss},0\n{loss},0\n")
        printed = json.loads(arena_process(*command, "--json").stdout)
        assert [cell["regret"] for cell in printed["cells"]] == [regret]
    (tmp_path / "mine.py").write_text("raise SystemExit('this must never run')")
    first = arena.load(tmp_path / "runs" / "tournament", run=1)
    assert first.history(first.games[0]).regret == 0.5


def test_games_on_a_file_that_changes_in_mid_run_are_not_stored(tmp_path):
    (table := tmp_path / "l.csv").write_text("a,b\n1,0\n1,0\n")

    class Editor:
        def predict(self):
            return [0.5, 0.5]

        def update(self, losses):
            table.write_text("a,b\n0.5,0\n0.5,0\n")

    with pytest.raises(arena.BadInput, match="changed during the run"):
        arena.Tournament([Editor], [f"replay('{table}')"]).run(tmp_path / "out", workers=1)
    assert arena.load(tmp_path / "out").games == []


def test_a_class_that_pickle_cannot_name_plays_and_replays(tmp_path):
    rate = 0.3

    class Noisy:
        def __init__(self, experts, rng):
            self.totals, self.rng = np.zeros(experts), rng

        def predict(self):
            noise = self.rng.random(len(self.totals))
            return arena.softmin(self.totals + noise, rate, np.empty(len(noise)))

        def update(self, losses):
            self.totals += losses

    tournament = arena.Tournament([Noisy], ["alternating"], 3, 50, seeds=4, record="summary")
    results = tournament.run(tmp_path, workers=2)
    expected = [arena.play(Noisy, "alternating", 3, 50, seed).regret for seed in range(4)]
    assert [game.regret for game in results.games] == expected
    assert {path.name for path in tmp_path.glob("games/*/*")} == {"curves.npy"}
    game = results.games[2]
    assert results.history(game).regret == expected[2]
    with pytest.raises(arena.BadInput, match="needs the code of Noisy"):
        arena.load(tmp_path).history(game)
    assert arena.load(tmp_path, plugins=[Noisy]).history(game).regret == expected[2]
    assert eval(results.replay_command(game)).regret == expected[2]
    assert eval(results.command.partition(".run(")[0]) == tournament
    rate = 0.4
    with pytest.raises(arena.BadInput, match="no longer plays as it was recorded"):
        results.history(game)


def test_a_game_of_many_blocks_is_stored_whole(tmp_path):
    results = arena.Tournament(["ewa", "ftl"], ["bernoulli"], 3, 40_000, seeds=2).run(tmp_path)
    for game in results.games:
        history = results.history(game)
        regrets = (history.weights * history.losses).sum(1).cumsum() - history.losses.cumsum(0).min(
            1
        )
        np.testing.assert_allclose(history.regrets, regrets, atol=1e-7)
    curves = results.curves(results.cells[-1])
    np.testing.assert_array_equal(
        curves[-1, 0], history.regrets[results.checkpoints(results.cells[-1]) - 1]
    )


def test_fifty_seeds_take_the_memory_of_five(tmp_path):
    class Gauge:
        """Deals 0.8 MB a game, and notes how large its worker is."""

        def __init__(self, rng, notes):
            self.rng, self.notes = rng, notes

        def deal(self, count):
            with open(self.notes, "a") as file:  # noqa: PTH123
                print(psutil.Process().memory_info().rss, file=file)
            return self.rng.random((count, 50))

    def peaks(seeds):
        notes = tmp_path / f"{seeds}.txt"
        gauge = Gauge, {"notes": str(notes)}
        tracemalloc.start()
        try:
            arena.Tournament(learners, [gauge], 50, 2000, seeds).run(tmp_path / "out", workers=1)
            return np.array([tracemalloc.get_traced_memory()[1], np.loadtxt(notes).max()])
        finally:
            tracemalloc.stop()
            shutil.rmtree(tmp_path / "out")

    learners = ["ewa", "ftl"]
    for learner in learners:
        arena.play(learner, "bernoulli")  # so that no worker has to compile
    few = peaks(5)
    assert (peaks(50) - few < 5e6).all()  # the 45 more seeds have 108 MB of histories


@given(st.integers(1, 950), st.integers(1, 120), st.booleans())
def test_a_curve_keeps_every_peak_however_the_blocks_fall(rounds, block, early):
    games, ends = np.random.default_rng(rounds).normal(size=(2, rounds)), checkpoints(rounds, early)
    curves = Summaries(2, ends)
    for start in range(0, rounds, block):
        curves.begin_block((own := games[:, start : start + block]).shape[1])
        curves.add(np.arange(2), own, own)
    for regrets, points in zip(games, curves.curves, strict=True):
        stretches = np.split(regrets, ends[:-1])
        assert points.T.tolist() == [[s[-1], s.min(), s.max()] for s in stretches]


@pytest.mark.parametrize("rounds", [1, 100, 101, 2000, 123_457, 10**10])
def test_checkpoints_suit_a_linear_axis_and_a_logarithmic_one(rounds):
    ends = checkpoints(rounds, early=True)
    assert (ends[0], ends[-1]) == (1, rounds)
    assert len(ends) <= 200
    assert (np.diff(ends) <= -(-rounds // 100)).all()
    assert (ends[1:] <= 1.5 * ends[:-1] + 1).all()


def test_a_damaged_history_is_never_returned(stored, tmp_path):
    folder = shutil.copytree(stored.folder, tmp_path / "run")
    for path in folder.glob("games/*/regrets.npy"):
        np.save(path, np.zeros_like(np.load(path)))
    with pytest.raises(arena.BadInput, match="is damaged"):
        arena.load(folder).history(stored.games[0])


def test_a_later_format_is_refused(stored, tmp_path):
    folder = shutil.copytree(stored.folder, tmp_path / "run")
    database = sqlite3.connect(folder / "index.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(arena.BadInput, match="a later arena wrote it"):
        arena.load(folder)


def test_another_comparator_gives_the_same_in_play_and_afterwards(stored, tmp_path):
    in_play = attrs.evolve(SMALL, against="per-round", record="summary").run(tmp_path)
    assert in_play.leaderboard().cells == stored.leaderboard("per-round").cells
    history = stored.history(stored.games[0])
    assert in_play.games[0].regret == pytest.approx(history.loss - history.losses.min(1).sum())
    assert all(row.bound_used is None for row in in_play.leaderboard())


def test_histories_that_do_not_fit_are_refused_with_the_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10**9))
    with pytest.raises(arena.BadInput, match=r'needs 17\.60 GB.*1\.00 GB are free.*"summary"'):
        arena.Tournament(["ewa"], ["greedy"], 10, 10**8).run(tmp_path)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learners": ["ewa", "ewa"]}, "two players have the label ewa"),
        ({"learners": ["ewa(eta=-1)"]}, "eta must be from 0 to inf"),
        ({"learners": []}, "needs learners"),
        ({"experts": 2.7}, "experts must be a whole number, not 2.7"),
        ({"experts": 10**7}, "experts must be from 1 to 1,000,000"),
        ({"rounds": 10**11}, "rounds must be from 1 to"),
        ({"seeds": 10**6}, "past the limit of 2,000,000"),
        ({"gradient": "false"}, "gradient must be true or false"),
        ({"loss_range": (1, 1)}, "from low to high"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(keys, message, tmp_path):
    with pytest.raises(arena.BadInput, match=message):
        attrs.evolve(SMALL, **keys).run(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_finds_its_data_beside_itself_and_forgives_spelling(tmp_path):
    (tmp_path / "l.csv").write_text("day,a,b\n2024-01-01,-3,5\n2024-01-02,5,-3\n")
    text = (
        "\ufeffLearners = 'FTL'\r\nadversaries = ['replay(\"l.csv\")']\r\nloss-range = [-3, 5]\r\n"
    )
    (tmp_path / "mine.toml").write_bytes(text.encode())
    (game,) = arena.Tournament.from_file(tmp_path / "mine.toml").run(tmp_path / "out").games
    assert (game.experts, game.rounds, game.regret) == (2, 2, (1 + 5) - 2)


def test_the_real_table_gives_the_published_regrets(shared, tmp_path):
    learners = ["uniform", "ftl", "ewa", "doubling", "adahedge"]
    table = f"replay('{shared / 'data' / 'regional_errors.csv'}')"
    games = arena.Tournament(learners, [table]).run(tmp_path).games
    expected = [21.604380, 0.197897, 8.747610, 10.838074, 0.249850]
    assert [game.regret for game in games] == pytest.approx(expected, abs=5e-7)


def test_fair_coins_cost_every_learner_the_same_exact_amount(tmp_path):
    learners = ["uniform", "ftl", "ewa", "adahedge"]
    board = arena.Tournament(learners, ["bernoulli"], 2, 20, seeds=400).run(tmp_path).leaderboard()
    # With two experts the regret is half the mean distance of a lazy walk from zero.
    exact = sum(math.comb(40, k) * abs(k - 20) for k in range(41)) / 2**40 / 2
    for cell in board.cells:
        assert abs(cell.regret - exact) < 2 * cell.regret_interval < 0.4
    assert [row.rank for row in board] == [1, 1, 1, 1]
