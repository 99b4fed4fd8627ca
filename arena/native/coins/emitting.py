"""Writes the functions that toss coins. Each has these arguments first:

    generators   four words for each game: its state's high and low halves, and its increment's
    games        how many there are
    stride       the bytes from one game's coins to the next game's

The rest are those of its method in `_Writer`, after `generator`.
"""

from collections.abc import Callable, Sequence

from llvmlite import binding as llvm
from llvmlite import ir

from arena.native.coins.pcg import DRAWS_AT_ONCE, jump
from arena.native.emitting.lanes import Value, Values, count_up
from arena.native.object_code import ObjectCode, target_machine

Wide = tuple[Value, Value]  # the high and low halves of numbers modulo 2¹²⁸
_BYTE, _WORD, _WIDE = ir.IntType(8), ir.IntType(64), ir.IntType(128)
_WORDS = ir.VectorType(_WORD, DRAWS_AT_ONCE)


def compile_coins() -> ObjectCode:
    module, machine = ir.Module(), target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for name, write, more in (
        ("advance", _Writer.advance, 0),
        ("toss_fair", _Writer.toss_fair, 1),
        ("toss_biased", _Writer.toss_biased, 3),
    ):
        signature = ir.FunctionType(ir.VoidType(), [_WORD] * (4 + more))
        _Writer(ir.Function(module, signature, f"arena_{name}")).for_each_game(write)
    return ObjectCode(machine.emit_object(llvm.parse_assembly(str(module))), needs_numba=False)


class _Writer(ir.IRBuilder):
    """Addresses are integers."""

    def __init__(self, function: ir.Function) -> None:
        super().__init__(function.append_basic_block())

    def for_each_game(self, write: Callable[..., None]) -> None:
        generators, games, stride, first, *rest = self.function.args

        def one_game(game: Value, _: Values) -> Values:
            own = self.add(first, self.mul(game, stride))
            write(self, self.add(generators, self.mul(game, _WORD(32))), own, *rest)
            return []

        count_up(self, games, [], one_game)
        self.ret_void()

    def advance(self, generator: Value, multiples: Value) -> None:
        """`multiples` is a `jump`, in the form of a generator."""

        def wide(address: Value, at: int) -> Value:
            high, low = (self.zext(self._word(address, at + half), _WIDE) for half in (0, 1))
            return self.or_(self.shl(high, _WIDE(64)), low)

        state = self.add(*(self.mul(wide(generator, at), wide(multiples, at)) for at in (0, 2)))
        self._store(self.trunc(self.lshr(state, _WIDE(64)), _WORD), generator)
        self._store(self.trunc(state, _WORD), self.add(generator, _WORD(8)))

    def toss_fair(self, generator: Value, coins: Value, count: Value) -> None:
        """Each draw gives 64 coins, in the order of `np.unpackbits`."""
        eight, all_64 = ir.VectorType(_BYTE, 8), ir.VectorType(_BYTE, 64)
        each_8_times = ir.VectorType(ir.IntType(32), 64)([at // 8 for at in range(64)])

        def use(index: Value, draws: Value, _: Values) -> Values:
            for lane in range(DRAWS_AT_ONCE):
                own = self.bitcast(self.extract_element(draws, _WORD(lane)), eight)
                repeated = self.shuffle_vector(own, own, each_8_times)
                bits = self.and_(repeated, all_64([128 >> at % 8 for at in range(64)]))
                at = self.add(coins, self.mul(self.add(index, _WORD(lane)), _WORD(64)))
                self._store(self.zext(self.icmp_unsigned("!=", bits, all_64(None)), all_64), at)
            return []

        self._draw(generator, count, [], use)

    def toss_biased(
        self, generator: Value, coins: Value, count: Value, limits: Value, period: Value
    ) -> None:
        """A coin is 1 if its draw's first 53 bits are below its limit.

        The limits repeat after `period`, and go on for one vector more.
        """

        def use(index: Value, draws: Value, carried: Values) -> Values:
            own = self._load(_WORDS, self.add(limits, self.mul(carried[0], _WORD(8))))
            are_heads = self.icmp_signed("<", self.lshr(draws, _WORDS(11)), own)
            as_bytes = self.zext(are_heads, ir.VectorType(_BYTE, DRAWS_AT_ONCE))
            self._store(as_bytes, self.add(coins, index))
            later = self.add(carried[0], _WORD(DRAWS_AT_ONCE))
            is_within = self.icmp_unsigned("<", later, period)
            return [self.select(is_within, later, self.sub(later, period))]

        self._draw(generator, count, [_WORD(0)], use)

    def _draw(
        self, generator: Value, count: Value, start: Values, use: Callable[..., Values]
    ) -> None:
        """A loop over its next draws, a vector at a time. The generator is left as it is."""
        words = [self._spread(self._word(generator, at)) for at in range(4)]
        state, increment, zero = (words[0], words[1]), (words[2], words[3]), _wide([0])
        powers, sums = zip(*(jump(lane + 1) for lane in range(DRAWS_AT_ONCE)), strict=True)
        first = self._times(state, _wide(powers), self._times(increment, _wide(sums), zero))
        step = self._times(increment, _wide(sums[-1:]), zero)
        name, signature = f"llvm.fshr.v{DRAWS_AT_ONCE}i64", ir.FunctionType(_WORDS, [_WORDS] * 3)
        rotate = self.module.globals.get(name) or ir.Function(self.module, signature, name)

        def turn(index: Value, carried: Values) -> Values:
            high, low, *others = carried
            folded = self.xor(high, low)
            draws = self.call(rotate, [folded, folded, self.lshr(high, _WORDS(58))])
            return [*self._times((high, low), _wide(powers[-1:]), step), *use(index, draws, others)]

        count_up(self, count, [*first, *start], turn, step=DRAWS_AT_ONCE)

    def _times(self, one: Wide, other: Wide, plus: Wide) -> Wide:
        """Vector units give only the low half of a product, so the high is made of quarters."""
        add, mul = self.add, self.mul

        def upper(words: Value) -> Value:
            return self.lshr(words, _WORDS(32))

        def lower(words: Value) -> Value:
            return self.and_(words, _WORDS(2**32 - 1))

        a, b, c, d = upper(one[1]), lower(one[1]), upper(other[1]), lower(other[1])
        middle = add(mul(a, d), upper(mul(b, d)))
        high = add(add(mul(a, c), upper(middle)), upper(add(mul(b, c), lower(middle))))
        high = add(add(high, plus[0]), add(mul(one[0], other[1]), mul(one[1], other[0])))
        low = add(mul(one[1], other[1]), plus[1])
        return add(high, self.zext(self.icmp_unsigned("<", low, plus[1]), _WORDS)), low

    def _spread(self, word: Value) -> Value:
        first = self.insert_element(_WORDS(None), word, _WORD(0))
        return self.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), DRAWS_AT_ONCE)(None))

    def _word(self, address: Value, at: int) -> Value:
        return self._load(_WORD, self.add(address, _WORD(8 * at)))

    def _load(self, kind: Value, address: Value) -> Value:
        return self.load(self.inttoptr(address, kind.as_pointer()), align=8)

    def _store(self, value: Value, address: Value) -> None:
        self.store(value, self.inttoptr(address, value.type.as_pointer()), align=1)


def _wide(numbers: Sequence[int]) -> Wide:
    """A number for each lane, or one for all."""
    halves = [divmod(numbers[lane % len(numbers)], 2**64) for lane in range(DRAWS_AT_ONCE)]
    return _WORDS([high for high, _ in halves]), _WORDS([low for _, low in halves])
