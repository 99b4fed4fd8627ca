"""Whatever a compiled player does, it must do what the same class does in plain Python."""

import math
import sys

import attrs
import numba
import numpy as np
import pytest

import arena
from arena.game.engine.options import Options
from arena.game.play import make_match
from arena.players.registry import Registry

LOSSES = np.random.default_rng(0).random((40, 3))


def weights_of(cls, native):
    match = make_match(Registry(), cls, LOSSES)
    return match.play(Options(native={"learner": native})).weights


@numba.njit
def halved(x):
    return x / 2


def blend(a, b, share=0.5):
    return share * a + (1 - share) * b


@attrs.define(eq=False)
class Inner:
    experts: int
    totals: np.ndarray = arena.per_expert()
    seen: float = 0

    def add(self, losses):
        self.totals += losses
        self.seen += halved(losses[0])


@attrs.define(eq=False)
class Kitchen:
    """Uses every kind of field, and every way to assign one."""

    STEP = 0.25

    experts: int
    rng: np.random.Generator
    mode: str = "soft"
    cap: float | None = None
    notes: list = attrs.Factory(list)
    odd: bool = False
    inner: Inner = attrs.Factory(lambda self: Inner(self.experts), takes_self=True)
    a: np.ndarray = arena.per_expert(1)
    b: np.ndarray = arena.per_expert()
    last: np.ndarray = arena.per_expert()
    queue: np.ndarray = arena.per_expert()
    table: np.ndarray = attrs.Factory(lambda: np.zeros((2, 3)))

    @property
    def rate(self):
        return self.STEP * (2 if self.odd else 1) if self.mode == "soft" else math.inf

    def predict(self):
        scores = (
            blend(self.inner.totals, self.a, share=0.3) + self.last + self.table[1] + self.queue
        )
        weights = np.exp(-self.rate * scores * (1 + self.inner.seen))
        return weights / weights.sum()

    def update(self, losses):
        self.inner.add(losses)
        old = self.a
        self.a = self.b + self.last
        self.b = old
        self.a, self.b = self.b, self.a
        self.last = losses
        self.queue[1:] = self.queue[:-1]
        self.queue[0] = self.rng.random() if self.cap is None else self.cap
        self.cap = 0.5 if self.odd else None
        self.table[1, 2] += losses[1]
        self.odd = not self.odd


def test_every_kind_of_field_behaves_as_in_plain_python():
    np.testing.assert_allclose(weights_of(Kitchen, True), weights_of(Kitchen, False), atol=1e-13)


def test_the_python_object_catches_up_with_its_native_object():
    games = [
        make_match(Registry(), Kitchen, LOSSES).start(Options(native={"learner": native}))
        for native in (True, False)
    ]
    for game in games:
        game.play(39)
        game.sync()
    native, plain = (game.learner for game in games)
    assert (native.odd, native.cap) == (plain.odd, plain.cap) == (True, None)
    assert native.inner.seen == pytest.approx(LOSSES[:39, 0].sum() / 2)
    for name in ("a", "b", "last", "table"):
        np.testing.assert_allclose(getattr(native, name), getattr(plain, name))


@attrs.define(eq=False)
class Even:
    experts: int
    weights: np.ndarray = arena.per_expert()
    total = 0

    def predict(self):
        return arena.normalise(self.weights)


@attrs.define(eq=False)
class Truncating(Even):
    paid: object = 0

    def update(self, losses):
        self.paid += losses[0]


@attrs.define(eq=False)
class Unready(Even):
    last: float = attrs.field(init=False)

    def update(self, losses):
        self.last = losses[0]


class Scribbling(Even):
    def update(self, losses):
        losses -= 1.0


class Formatting(Even):
    def update(self, losses):
        np.testing.assert_equal(losses, losses)


class Overrunning(Even):
    def update(self, losses):
        self.weights[self.experts] = 0.0


class Raising(Even):
    def update(self, losses):
        if losses[0] == LOSSES[4, 0]:
            raise ValueError("too large")


class Halving(Even):
    def update(self, losses):
        self.weights[0] = 2**-self.experts


class Meddler:
    def apply(self, owner, losses):
        owner.weights = losses


@attrs.define(eq=False)
class Delegating(Even):
    rule: Meddler = attrs.Factory(Meddler)

    def update(self, losses):
        self.rule.apply(self, losses)


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (Truncating, r"`paid` holds a value of type int64, not float64.*\n.*self.paid \+= "),
        (Scribbling, r"read-only.*\n.*line \d+: losses -= 1.0"),
        (Formatting, r"lacks `numpy.testing.assert_equal`.*\n.*line \d+: np.testing"),
        (Unready, r"Unready has no method `last`, and a field needs a first value\n.*self.last = "),
        (Halving, "a negative power of an integer"),
        (Delegating, "only an object's own methods can give its field another array"),
        (Overrunning, "failed in round 1: IndexError"),
        (Raising, r"failed in round 5: ValueError: too large\n  test_compiled_players.py, line"),
    ],
)
def test_a_fault_in_native_code_gets_a_short_message(cls, message):
    with pytest.raises(arena.Forfeit, match=message) as caught:
        weights_of(cls, "numba")
    assert len(str(caught.value).splitlines()) <= 2


RATE = 1.0


def rate():
    return RATE


@arena.compiled
@attrs.define(eq=False)
class Dependent(Even):
    totals: np.ndarray = arena.per_expert()

    def predict(self):
        return arena.softmin(self.totals, rate(), self.weights)

    def update(self, losses):
        self.totals += losses


def test_a_constant_behind_a_helper_is_never_stale(monkeypatch):
    for value in (1.0, 2.0):
        monkeypatch.setattr(sys.modules[__name__], "RATE", value)
        weights = arena.play(Dependent, [[0, 1], [0, 0]]).weights[1]
        assert weights[0] == pytest.approx(1 / (1 + math.exp(-value)))


def test_code_that_a_notebook_reloads_in_place_is_never_stale(monkeypatch):
    assert arena.play(Dependent, [[0, 1], [0, 0]]).weights[1, 0] > 0.5
    monkeypatch.setattr(rate, "__code__", (lambda: 0.0).__code__)
    assert arena.play(Dependent, [[0, 1], [0, 0]]).weights[1, 0] == 0.5


def test_an_attribute_of_the_instance_hides_that_of_the_class():
    class Shadowing(Even):
        boost = 1.0

        def __init__(self, experts):
            super().__init__(experts)
            self.boost = 3.0

        def update(self, losses):
            self.weights[0] *= self.boost

    assert weights_of(Shadowing, True)[1] == pytest.approx([0.6, 0.2, 0.2])
