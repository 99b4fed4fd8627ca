import gzip
import html
import json
import re
import shlex
from base64 import b64decode

import numpy as np
import pytest
import vl_convert

import arena
from arena.report import offline
from arena.report.one_game import GameChoice
from arena.report.page import render


def figures(page):
    packed = re.search('id="packed".*?>(.*?)<', page)[1]
    return json.loads(gzip.decompress(b64decode(packed)))["figures"]


def test_25_learners_and_a_million_rounds_make_a_small_page(tmp_path):
    learners = [f"ewa(eta={k / 1000})" for k in range(1, 26)]
    tournament = arena.Tournament(learners, "bernoulli", 2, 10**6, seeds=1, record="summary")
    page = render(tournament.run(tmp_path, workers=1))
    assert list(figures(page)) == ["scores", "sweep-1", "regret", "growth", "game"]
    assert len(page) < 1_100_000  # of which 900,000 are Vega itself


def test_one_expert_has_no_growth_and_a_run_that_was_all_skipped_gives_the_reason(tmp_path):
    lonely = render(arena.Tournament("ewa", "greedy", 1, 5).run(tmp_path, workers=1))
    assert list(figures(lonely)) == ["scores", "regret", "game"]
    skipped = render(arena.Tournament("cover", "greedy", 3).run(tmp_path, workers=1))
    assert list(figures(skipped)) == ["scores"]
    assert "it plays 2 experts, not 3" in skipped


def test_vega_is_bundled_once_and_again_if_the_kept_copy_is_damaged(tmp_path, monkeypatch):
    bundles = iter(["first", "second"])
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda: next(bundles))
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path))
    in_a_new_process = offline._vega.__wrapped__
    assert [in_a_new_process(), in_a_new_process()] == ["first", "first"]
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert in_a_new_process() == "second"


def commands(page):
    """Each command of a page, with the folder that is named under it."""
    found = re.findall("<pre>(.*?)</pre>\n<small>In the folder <code>(.*?)</code>", page)
    return [(html.unescape(re.sub("</?span>", "", line)), folder) for line, folder in found]


def test_the_game_is_the_hardest_of_its_seeds_unless_another_is_chosen(tmp_path):
    results = arena.Tournament("ewa", "bernoulli", [2, 3], 30, seeds=9).run(tmp_path, workers=1)
    games = sorted((g for g in results.games if g.experts == 3), key=lambda g: -g.regret)
    assert games[0].seed != 0
    assert f"Seed {games[0].seed}, the hardest of 9" in render(results, GameChoice(experts=3))
    page = render(results, GameChoice(experts=3, rounds=30, seed=games[3].seed))
    assert f"3 experts, 30 rounds. Regret {games[3].regret:.6g}" in page
    assert "number 4 by regret of 9 seeds" in page
    with pytest.raises(arena.BadInput, match="seed = 77"):
        render(results, GameChoice(seed=77))


def test_every_command_works_from_the_folder_that_the_page_names(
    tmp_path, monkeypatch, arena_process
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "losses.csv").write_text("a,b\n1,0\n0,1\n0,1\n")
    tournament = arena.Tournament("ewa", 'replay("losses.csv")', name="mine")
    tournament.run("runs/elsewhere", workers=1)
    monkeypatch.chdir("runs")
    found = commands(render(arena.load("elsewhere")))
    assert [line.split()[1] for line, _ in found] == ["report", "play", "run"]
    monkeypatch.chdir(tmp_path)
    for line, folder in found:
        assert folder == str(tmp_path)
        assert arena_process(*shlex.split(line)[1:]).returncode == 0
    again = arena.load("runs/elsewhere")
    assert (again.number, again.spec["name"]) == (1, "mine")
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["elsewhere"]


class Surprise:
    """The expert who says 0 is right four times, and then gives the outcome no chance."""

    def deal_forecasts(self, count):
        return np.tile([0.0, 0.5], (count, 1)), (np.arange(count) > 3) * 1.0


def test_a_curve_that_ends_in_infinite_regret_is_explained(tmp_path):
    tournament = arena.Tournament(["ftl", "ewa(eta=1)"], Surprise, 2, [10, 20], loss="log")
    assert "A curve ends where regret is infinite." in render(tournament.run(tmp_path, workers=1))
