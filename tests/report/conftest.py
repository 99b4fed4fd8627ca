import xml.etree.ElementTree as ET

import numpy as np
import pytest

import arena
from arena.report.charts import save

NAMES = (
    "<script>window.ran = 1</script>",
    "<img src=x onerror=window.ran=1>",
    'it\'s "a.b[0]" \\ {{ 7 * 7 }}',
    "constructor",
    "__proto__",
)


class Even:
    def __init__(self, experts):
        self.experts = experts

    def predict(self):
        return np.full(self.experts, 1 / self.experts)

    def update(self, losses):
        pass


class Cheat(Even):
    def predict(self):
        raise RuntimeError("<b>no weights today</b>")


@pytest.fixture(scope="session")
def awkward_names():
    """Each means something to HTML, Vega, Jinja or JavaScript."""
    return NAMES


@pytest.fixture(scope="session")
def motley(tmp_path_factory):
    """A run with awkward names, a forfeit, a skip, a bandit, one expert and negative regret."""
    named = [type(name, (Even,), {}) for name in NAMES]
    tournament = arena.Tournament(
        learners=["ewa", "ftl", "doubling", "exp3", "cover", *named, Cheat],
        adversaries=["bernoulli", "switching(switches=1)"],
        experts=[1, 2],
        rounds=[40, 400],
        seeds=3,
        name="<i>motley&co",
    )
    return tournament.run(tmp_path_factory.mktemp("motley"), workers=1)


@pytest.fixture
def texts(tmp_path):
    """The pieces of text that a chart really draws."""

    def drawn(chart):
        save(chart, tmp_path / "chart.svg")
        return [
            "".join(t.itertext()) for t in ET.parse(tmp_path / "chart.svg").findall(".//{*}text")
        ]

    return drawn
