"""Where numba alone would play another game, a player plays the plain one or is refused."""

import math
import re

import attrs
import numpy as np
import pytest

import arena
from arena.game.engine.options import Options
from arena.game.play import make_match
from arena.players.registry import Registry
from native.programs import compare, compare_traced

STARTS = 8  # two each of ordinary numbers, positive ones, ties with NaN, and a mixture

FAITHFUL = [
    "put(self.b, np.array([max(e, 1.0) for e in losses]))",
    "self.a[1:] += self.a[:-1]",
    "self.m += self.m.T",
    "np.negative(self.a[::-1], self.a)",
    "self.m -= self.m[0]",
    "self.kept = self.m[1] | self.kept += losses",
    "self.b[0] = self.kept[0] | self.kept = np.ascontiguousarray(losses)",
    "self.kept = self.a if self.flag else losses | self.a += 1.0",
    "self.kept = (self.a * 2.0)[::-1]",
    "put(self.b, self.a * 2.0 + self.bumped())",
    "put(self.b, ((losses > 0.1) + (losses > 0.3)) * 1.0)",
    'put(self.k, np.argsort(self.a, kind="stable"))',
    "self.x = self.a.min() | self.y = self.a.max()",
    "self.x = arena.least(self.a) | self.y = arena.largest(self.a)",
    "self.x = spread(self.a, 2.0)",
    "put(self.vector, arena.softmin(self.a, 1.0, np.empty(4)))",
    "self.flag = isinstance(self.y, (int, float))",
    "self.x = 1.0 / losses[3]",
    "self.number = 1.0000001 ** (60000 + self.t)",
    "self.n = depth_of(400 + self.t)",
    "self.n = weighted(self.k, 3) + arena.total(self.c)",
    "self.k[0] = np.full(2, arena.largest(self.k))[1] >> 1",
    "negate(self.b, self.k * 0) | self.x = math.copysign(1.0, self.b[0])",
    "z = 0 | z += losses[0] | put(self.b, row_of(z))",
    "put(self.b, row_of(float(max(losses[0], 1))))",
    "put(self.b, np.full(4, max(losses[0], 1), dtype=np.float64))",
    "put(self.b, losses + self.k * max(losses[0], 1))",
    "put(self.b, np.array([0, 0.5, 1, losses[0]]))",
]
REFUSED_IN_PLAY = {
    "self.n = depth_of(-self.t)": "RecursionError",
    "self.n = weighted(np.arange(4), 2**53 + 1)": "past 2..53",
    "self.n = arena.total(np.full(4, 2**52 + 1))": "past 2..53",
    "put(self.b, losses.clip(0.0, math.nan * self.t))": "cannot use a NaN",
    "self.kept = self.m[:, 0] | self.kept += losses": "view that is not contiguous",
    "self.x = pow(2, -self.t)": "negative power of an integer",
    "self.n = 2 | self.n **= -self.t": "negative power of an integer",
    "put(self.k, np.argsort(losses * 0.0))": "ties in any order",
    "self.n = 2**62 | self.n += self.n": "too large for native code's 64 bits",
    "self.n = 3 ** (40 + self.t)": "too large for native code's 64 bits",
    "put(self.k, (self.k + 9) ** 30)": "past 2..53",
    "self.flag = self.t + 2**53 > 2.0**53": "past 2..53",
    "self.n = int(1e30 * self.t)": "cannot become an integer",
    "self.x = 1.0 / (self.t - 1)": "division by zero",
    "self.x = spread(self.a, 0.0)": "division by zero",
    "self.x = math.log(losses[3])": "math domain error",
    "self.x = math.sin(math.inf * self.t)": "math domain error",
    "self.x = (1e200 * self.t) ** 2": "infinite",
    "self.x = math.exp(1000.0 * self.t)": "infinite",
    "self.x = self.rng.normal(0.0, -1.0)": "parameter of the distribution",
    "self.kept = losses | self.kept[0] = 1.0": "read-only",
    "np.ascontiguousarray(losses)[0] = 1.0": "read-only",
    "blend(self.m.ravel()[1:5], self.m[0], 0.5)": "a part of what it reads",
    "self.a[:3] += self.b[:2]": "does not fit the shape",
    "self.x = self.a[self.k + 20][0]": "out of bounds",
    "self.n = np.bincount(np.arange(4) - 1)[0]": "no negative numbers",
    "self.n = self.rng.integers(self.t, self.t)": "low end must be below",
    "self.x = np.linalg.norm(self.a[::-1])": "reversed view",
    "self.x = [1.0, 2.0][self.t + 1]": "list index out of range",
    "if self.t > 1: |     z = 1.0 | self.x = z": "read before it is given a value",
}
REFUSED_AT_ONCE = {
    "self.kept = np.array([max(e, 1) for e in losses])": "may have an integer",
    "put(self.b, np.clip(self.k, 0.5, 2.5))": "cannot clip integers to floats",
    "z = 0 | if self.flag: |     z = 0.5 | put(self.b, np.full(4, z))": "may have an integer",
    "self.kept = np.full(4, self.y) | self.y = 1": "may have an integer",
    "put(self.b, row_of(x=at_least_one(self.x) * 2))": "may have an integer",
    "u = [0.5] | u.append(1) | d = np.array([u[1], 2]) | d[0] = 0.5": "may have an integer",
    "u = self.k * min(self.x, 1) | u /= 2.0": "may have an integer",
    "self.flag = isinstance(max(self.x, 0), float)": "may have an integer",
    "self.flag = is_even(self.t)": "only by calling itself",
    "self.x = (losses[0] > 0.1) + (losses[1] > 0.1)": "arithmetic of booleans",
    "self.n = ~self.flag": "arithmetic of booleans",
    "self.n = losses[0] > 0.1": "convert it with int",
    "self.x = np.random.random()": "draw from the `rng`",
    "self.n = self.rng.binomial(3, 0.5)": "lacks `binomial`",
    "self.flag = isinstance(self.k[0], int)": "`isinstance` only",
    "self.kept = np.diag(self.m)": "view of a diagonal",
    "self.x = round(self.y, 2)": "use np.round",
    "put(self.b, self.a // 0.1)": "// of floats",
    "self.k += losses": "the array on the left cannot take",
    "self.x = self.c.astype(np.uint8)[0] - 1": "not uint8",
    "for e in {3, 1, 2}: |     self.n = e": "lacks sets",
    "u = [losses] | u[0] = self.a * 2.0 | self.x = u[0][0]": "holds a field's array",
    "u = [0, 0] | u[0] = 0.5 | self.x = u[0]": "this list holds",
    "try: |     self.x = 1.0 / self.y | except Exception: |     pass": "lacks `try`",
}


def results_of(programs, folder):
    results = compare([program.split(" | ") for program in programs], folder, STARTS)
    return {" | ".join(result.program): result for result in results}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return results_of(FAITHFUL, folder) | results_of(REFUSED_IN_PLAY, folder)


@pytest.mark.parametrize("program", FAITHFUL)
def test_it_plays_the_plain_game(played, program):
    result = played[program]
    assert (result.fault, result.refusals, result.agreed) == (None, [], STARTS)


@pytest.mark.parametrize("program", REFUSED_IN_PLAY)
def test_it_forfeits_with_the_reason_and_the_line(played, program):
    result = played[program]
    assert (result.fault, result.agreed) == (None, 0)
    assert re.search(rf"failed in round 1: .*{REFUSED_IN_PLAY[program]}", result.refusals[0])


@pytest.mark.parametrize("program", REFUSED_AT_ONCE)
def test_it_does_not_compile_and_the_line_is_quoted(tmp_path, program):
    (refusal,) = results_of([program], tmp_path)[program].refusals
    assert re.search(rf"cannot be compiled: .*{REFUSED_AT_ONCE[program]}.*\n.*line \d+: ", refusal)


@pytest.mark.parametrize("program", [*FAITHFUL, *REFUSED_IN_PLAY, *REFUSED_AT_ONCE])
def test_a_trace_plays_the_plain_game_or_refuses_with_the_line(tmp_path, program):
    (result,) = compare_traced([program.split(" | ")], tmp_path, STARTS)
    assert result.fault is None


def learner_after(cls, native):
    game = make_match(Registry(), cls, [[0.25, 1], [0.5, 0]]).start(Options({"learner": native}))
    game.play(2)
    game.sync()
    return game.learner


class Paying:
    __slots__ = ()

    def predict(self):
        return (0.5, 0.5)

    def update(self, losses):
        self.paid += losses[0]


@attrs.define(eq=False)
class Converting(Paying):
    paid: float = attrs.field(default=0.0, converter=lambda paid: min(paid, 0.5))


@attrs.define(eq=False)
class Validating(Paying):
    paid: float = attrs.field(default=0.0, validator=attrs.validators.le(0.5))


@attrs.define(eq=False, on_setattr=lambda owner, field, value: 2 * value)
class Hooked(Paying):
    paid: float = 0.0


@attrs.frozen(eq=False)
class Frozen(Paying):
    paid: float = 0.0


class Intercepting(Paying):
    def __init__(self):
        self.paid = 0.0

    def __setattr__(self, name, value):
        super().__setattr__(name, min(value, 0.5))


class Setting(Paying):
    def __init__(self):
        self.held = 0.0

    @property
    def paid(self):
        return self.held

    @paid.setter
    def paid(self, value):
        self.held = min(value, 0.5)


@attrs.define(eq=False)
class Huge(Paying):
    paid: int = 2**63


@attrs.define(eq=False)
class Single(Paying):
    paid: object = attrs.Factory(lambda: np.float32(0.1))


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (Converting, "skip its converter"),
        (Validating, "skip its validator"),
        (Hooked, "skip its `on_setattr` hook"),
        (Frozen, "skip the class's `__setattr__`"),
        (Intercepting, "skip the class's `__setattr__`"),
        (Setting, "skip a property's setter"),
        (Huge, "too large for native code's 64 bits"),
        (Single, "holds a float32"),
    ],
)
@pytest.mark.parametrize("way", ["trace", "numba"])
def test_a_field_that_native_code_would_treat_otherwise_is_refused(cls, reason, way):
    line = r"\n  test_differences.py, line \d+: self.paid \+= losses"
    with pytest.raises(arena.Forfeit, match=f"cannot be compiled: .*{reason}.*{line}"):
        learner_after(cls, way)


def test_a_converter_on_a_field_that_no_move_assigns_is_no_obstacle():
    @attrs.define(eq=False)
    class Rated(Paying):
        rate: float = attrs.field(default=1, converter=float)
        paid: float = 0.0

    assert learner_after(Rated, native=True).paid == 0.75


def test_cached_code_is_not_used_once_a_field_has_a_converter():
    def variant(converter):
        field = attrs.field(default=0.0, converter=converter)
        return attrs.make_class(
            "Variant", {"paid": field}, (Paying,), on_setattr=attrs.setters.convert
        )

    assert learner_after(variant(None), native=True).paid == 0.75
    with pytest.raises(arena.Forfeit, match="skip its converter"):
        learner_after(variant(math.sqrt), native=True)


def test_fields_that_share_a_part_of_their_memory_are_read_before_they_are_written():
    class Sliding(Paying):
        def __init__(self):
            self.whole = np.arange(1.0, 13.0)
            self.early, self.late = self.whole[:-1], self.whole[1:]

        def update(self, losses):
            self.late += self.early

    plain, native = (learner_after(Sliding, native).whole for native in (False, True))
    np.testing.assert_array_equal(native, plain)


@attrs.define(eq=False)
class Filling(Paying):
    start: float = attrs.field(default=0, init=False)
    paid: float = 0.0

    def update(self, losses):
        values = np.full(2, self.start)
        values[0] = losses[0]
        self.paid += values[0]


@attrs.define(eq=False)
class FillingFloats(Filling):
    start: float = 0.0


def test_a_field_for_floats_that_starts_as_an_integer_does_not_decide_a_dtype():
    with pytest.raises(arena.Forfeit, match=r"may have an integer.*\n.*values.* = "):
        learner_after(Filling, "numba")
    assert learner_after(Filling, "trace").paid == learner_after(Filling, False).paid == 0
    assert learner_after(FillingFloats, native=True).paid == 0.75


SHARED = np.ones(4)


class ReadingShared(Paying):
    def __init__(self):
        self.part, self.paid = SHARED[:2], 0.0

    def update(self, losses):
        self.paid += self.part[0] + SHARED[0]


class WritingShared(ReadingShared):
    def update(self, losses):
        self.part[0] = 2.0
        self.paid += SHARED[0]


def test_a_field_that_points_into_a_global_array_can_be_read_but_not_written():
    assert learner_after(ReadingShared, native=True).paid == 4
    with pytest.raises(arena.Forfeit, match=r"read-only.*\n.*self.part\[0\] = 2.0"):
        learner_after(WritingShared, native=True)


def test_a_global_array_that_the_moves_do_not_read_can_be_written_through_a_field(monkeypatch):
    monkeypatch.setitem(globals(), "part", part := np.zeros(2))

    class Writing(Paying):
        def __init__(self):
            self.part = part

        def update(self, losses):
            self.part += losses

    learner_after(Writing, native=True)
    assert part.tolist() == [0.75, 1]
