"""A trace gives NumPy's median, and its reductions that skip NaN."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.native.marks import Untraceable
from arena.native.traced import TracedObject

ODD_ONES = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, 1.0, 5e-324, 1e300])
NUMBERS = st.one_of(ODD_ONES, st.integers(-9, 9).map(float))


class Reducing:
    def __init__(self, values):
        self.values, self.results = np.array(values), np.zeros(6)

    def run(self):
        v = self.values
        middles = np.median(v), np.nanmedian(v)
        self.results[:] = [*middles, np.nanmin(v), np.nanmax(v), np.nansum(v), np.nanmean(v)]


@pytest.mark.parametrize("length", [1, 2, 9])
@settings(max_examples=200)
@given(data=st.data())
def test_they_are_numpys(length, data):
    values = data.draw(st.lists(NUMBERS, min_size=length, max_size=length))
    plain, traced = Reducing(values), Reducing(values)
    with warnings.catch_warnings(action="ignore"):
        plain.run()
    assert TracedObject(traced, ["run"]).caller("run")()
    np.testing.assert_array_equal(traced.results[:4], plain.results[:4])
    np.testing.assert_allclose(traced.results[4:], plain.results[4:], atol=1e-300)


class Pair(NamedTuple):
    low: float
    high: float


class PrintingPair(NamedTuple):
    low: float
    high: float

    def show(self):
        print(self)


class Pairing:
    def __init__(self):
        self.values, self.width = np.array([3.0, 1.0, 7.0]), 0.0

    def run(self):
        pair = Pair(self.values.min(), high=self.values.max())
        self.width = pair.high - pair.low

    def run_with_a_method(self):
        PrintingPair(0.0, 1.0).show()


def test_a_trace_makes_a_named_tuple_unless_that_has_methods():
    target = Pairing()
    traced = TracedObject(target, ["run"])
    traced.caller("run")()
    traced.sync()
    assert target.width == 6
    with pytest.raises(Untraceable, match="it makes a PrintingPair"):
        TracedObject(target, ["run_with_a_method"])
