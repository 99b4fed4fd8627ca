import gzip
import json
import re
from base64 import b64decode

import numpy as np

import arena
from arena.report.page import render


def figures(page):
    packed = re.search('id="packed".*?>(.*?)<', page)[1]
    return json.loads(gzip.decompress(b64decode(packed)))["figures"]


def test_25_learners_and_a_million_rounds_make_a_small_page(tmp_path):
    learners = [f"ewa(eta={k / 1000})" for k in range(1, 26)]
    tournament = arena.Tournament(learners, "bernoulli", 2, 10**6, seeds=1, record="summary")
    page = render(tournament.run(tmp_path, workers=1))
    assert list(figures(page)) == ["scores", "regret", "growth", "game"]
    assert len(page) < 1_100_000  # of which 900,000 are Vega itself


def test_one_expert_has_no_growth_and_a_run_that_was_all_skipped_gives_the_reason(tmp_path):
    lonely = render(arena.Tournament("ewa", "greedy", 1, 5).run(tmp_path, workers=1))
    assert list(figures(lonely)) == ["scores", "regret", "game"]
    skipped = render(arena.Tournament("cover", "greedy", 3).run(tmp_path, workers=1))
    assert list(figures(skipped)) == ["scores"]
    assert "it plays 2 experts, not 3" in skipped


class Surprise:
    """The expert who says 0 is right four times, and then gives the outcome no chance."""

    def deal_forecasts(self, count):
        return np.tile([0.0, 0.5], (count, 1)), (np.arange(count) > 3) * 1.0


def test_a_curve_that_ends_in_infinite_regret_is_explained(tmp_path):
    tournament = arena.Tournament(["ftl", "ewa(eta=1)"], Surprise, 2, [10, 20], loss="log")
    assert "A curve ends where regret is infinite." in render(tournament.run(tmp_path, workers=1))
