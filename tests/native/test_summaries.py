"""A loop's code may summarise two streams, and reads a stream of bytes a tile at a time."""

import itertools

import attrs
import numpy as np
import pytest

from arena.native.emitting.listing import Summary
from arena.native.lockstep import Lockstep, Member, row_addresses
from arena.native.programs import program_for
from arena.native.survey import Survey


@attrs.define(eq=False)
class Walk:
    steps: np.ndarray
    scales: np.ndarray
    places: np.ndarray = attrs.Factory(lambda: np.empty(1))
    costs: np.ndarray = attrs.Factory(lambda: np.empty(1))
    place: float = 0.0

    def step(self, turn):
        self.place += (self.steps[turn] - 128) @ self.scales
        self.places[turn], self.costs[turn] = self.place, self.place / 3


@pytest.mark.parametrize(("lanes", "width"), [(1, 3), (8, 1), (8, 3), (8, 19)])
def test_a_summary_has_each_stretchs_last_lowest_and_highest_and_the_total(lanes, width):
    games, ends, cuts = 11, np.array([1, 2, 9, 40, 41, 111]), [0, 5, 9, 111]
    steps = np.random.default_rng(0).integers(256, size=(games, 111, width), dtype=np.uint8)
    walk = Walk(steps[0], np.arange(1.0, width + 1))
    surveyed = Survey(walk, ["step"], dict.fromkeys(["steps", "places", "costs"]))
    code = program_for(surveyed).in_lanes(lanes, frozenset(), Summary("places", "costs"))
    lockstep = Lockstep(code, [Member(surveyed, {})] * games)
    curves, totals = np.empty((games, 3, len(ends))), np.zeros(games)
    curves[:, 1], curves[:, 2] = np.inf, -np.inf
    for start, stop in itertools.pairwise(cuts):
        first, last = ends.searchsorted([start + 1, stop])
        lockstep.set_stretches(np.minimum(ends[first : last + 1], stop) - start, len(ends))
        tables = {"steps": steps[:, start:], "places": curves[:, :, first:], "costs": totals}
        assert lockstep.run(stop - start, {name: row_addresses(x) for name, x in tables.items()})

    places = np.cumsum((steps - 128.0) @ walk.scales, axis=1)
    stretches = np.split(places, ends[:-1], axis=1)
    expected = [[part[:, -1], part.min(axis=1), part.max(axis=1)] for part in stretches]
    assert (curves == np.transpose(expected)).all()
    blocks = np.split(places / 3, cuts[1:-1], axis=1)
    assert (totals == sum(block.cumsum(axis=1)[:, -1] for block in blocks)).all()
