"""Traced exponentials and logarithms are right to the last bits, and code fits its size."""

import math
import sys

import attrs
import numpy as np
import pytest

import arena
from arena.native.marks import Untraceable
from arena.native.traced import TracedObject

DICE = np.random.default_rng(0)
SPECIAL = [0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan, 5e-324, sys.float_info.max]
EXPONENTS = [*SPECIAL, *DICE.normal(0, 3, 500), *np.linspace(-750, -700, 99), 709.78, 709.79]
POSITIVE = [*SPECIAL, *np.exp(DICE.uniform(-744, 709, 500)), *DICE.uniform(0.5, 2, 500)]


class Applying:
    def __init__(self, name, values):
        self.name, self.values, self.results = name, np.array(values), np.zeros(len(values))

    def run(self):
        functions = {"exp": np.exp, "exp2": np.exp2, "log": np.log, "log1p": np.log1p}
        functions["sort"] = np.sort
        self.results[:] = functions[self.name](self.values)


def traced(name, values):
    target = Applying(name, values)
    native = TracedObject(target, ["run"])
    assert native.caller("run")()
    return target.results


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("exp", EXPONENTS),
        ("exp2", [*EXPONENTS, -1074.0, -1074.5, -1076.0, 1023.9, 1024.0]),
        ("log", POSITIVE),
        ("log1p", [*POSITIVE, *DICE.uniform(-1, 0, 99), *np.logspace(-30, -1, 30)]),
    ],
)
def test_it_is_within_two_last_bits_of_numpys_and_the_same_at_any_width(name, values):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(values)
    found = traced(name, values)
    np.testing.assert_allclose(found, expected, rtol=2 * sys.float_info.epsilon, atol=5e-324)
    in_threes = [traced(name, values[at : at + 3]) for at in range(0, len(values), 3)]
    np.testing.assert_array_equal(np.concatenate(in_threes), found)


@pytest.mark.parametrize("length", [1, 2, 7, 16, 37])
def test_sorting_gives_numpys_order_with_ties_and_nans(length):
    for _ in range(20):
        values = DICE.choice(EXPONENTS[:30], length)
        np.testing.assert_array_equal(traced("sort", values), np.sort(values))


class Sharing(Applying):
    def run(self):
        sizes = np.abs(self.values)
        self.results[:] = sizes / sizes.sum()
        self.values[0] = sizes.sum()


@pytest.mark.parametrize("scale", [0.0, 1e-315, 1e-30, 1e-9, 1.0, 1e9, 1e300, math.inf, math.nan])
def test_shares_of_a_sum_are_rounded_as_quotients_are(scale):
    sizes = scale * np.exp(DICE.uniform(-30, 0, 5003))
    sizes[::7] = 0
    target = Sharing("", sizes)
    assert TracedObject(target, ["run"]).caller("run")()
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(target.results, sizes / target.values[0])


@arena.compiled
class Constant:
    def __init__(self, experts):
        self.weights = np.full(experts, 1 / experts)

    def predict(self):
        return self.weights

    def update(self, losses):
        pass


def test_code_that_only_copies_an_array_is_not_shared_between_sizes():
    for experts in (2, 5, 3):
        history = arena.play(Constant, "bernoulli", experts, 2)
        np.testing.assert_array_equal(history.weights, np.full((2, experts), 1 / experts))


SIZES = [1, 2]


@attrs.define
class Asking:
    rate: float = 1.0
    answers: np.ndarray = attrs.field(factory=lambda: np.zeros(4), eq=False)

    def types(self):
        dtype = self.answers.dtype
        self.answers[:] = [
            dtype == np.float64,
            dtype == np.int64,
            SIZES == [1, 2],
            len([*SIZES, 3]),
        ]

    def grow(self):
        SIZES.append(3)


@attrs.define
class Pair:
    one: Asking
    other: Asking
    are_equal: bool = False

    def compare(self):
        self.are_equal = self.one == self.other


def test_a_trace_compares_dtypes_and_global_lists_as_python_does():
    target = Asking()
    native = TracedObject(target, ["types"])
    assert native.caller("types")()
    assert target.answers.tolist() == [1, 0, 1, 3]


@pytest.mark.parametrize(
    ("target", "method", "reason"),
    [(Asking(), "grow", "changes a list"), (Pair(Asking(), Asking()), "compare", "compares only")],
)
def test_a_trace_refuses_what_its_stand_ins_would_get_wrong(target, method, reason):
    with pytest.raises(Untraceable, match=reason):
        TracedObject(target, [method])
    assert SIZES == [1, 2]
