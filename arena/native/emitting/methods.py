"""Writes each method of a program as `intp arena_NAME(intp *table)`, which gives 0 if it fails."""

import contextlib
import functools
import itertools
import operator
from collections.abc import Iterator, Sequence

from llvmlite import binding as llvm
from llvmlite import ir

from arena.native.emitting import listing as table
from arena.native.emitting.guards import Guard, guards_of
from arena.native.emitting.lanes import (
    INTEGER,
    ZERO,
    Builder,
    Lanes,
    Value,
    Values,
    call_at,
    count_up,
    either,
    loop,
)
from arena.native.emitting.listing import Listing, is_literal
from arena.native.emitting.memory import Memory
from arena.native.emitting.schedule import Schedule, Sweep
from arena.native.emitting.sweeps import Sweeper
from arena.native.emitting.turns import take_turns
from arena.native.object_code import ObjectCode, target_machine
from arena.native.tracing.graph import BOOL, FLOAT, STEPS, Node, inputs_first, size_of
from arena.native.tracing.program import Block, Store
from arena.native.vectors import CACHE_LINE

_ENTRY = ir.FunctionType(INTEGER, [INTEGER.as_pointer()])


def compile_listing(listing: Listing) -> ObjectCode:
    """It has one more entry, `scratch_size`, for the bytes that its methods need to work in."""
    module, failures, sizes = ir.Module(), itertools.count(1), []
    for name, blocks in listing.program.methods.items():
        method = _entry(module, f"arena_{name}")
        if listing.program.takes_turn:
            method = _for_each_table(method)
        attributes = method.function.attributes
        attributes.add("noinline")  # llvmlite writes the alignment only beside another attribute
        attributes.alignstack = CACHE_LINE  # so that no vector on the stack straddles two
        sizes.append(_Method(method, listing, failures).write(blocks))
    _entry(module, "arena_scratch_size").ret(INTEGER(max(sizes)))
    machine = target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return ObjectCode(machine.emit_object(_optimised(module, machine)), needs_numba=False)


def _optimised(module: ir.Module, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    """By the few passes that this code needs, since each costs time."""
    parsed = llvm.parse_assembly(str(module))
    passes = llvm.create_new_module_pass_manager()
    passes.add_sccp_pass()  # which works out the positions, so that the next can use them
    passes.add_sroa_pass()  # which puts variables into registers
    passes.add_instruction_combine_pass()  # which tidies up after that
    passes.run(parsed, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return parsed


def _entry(module: ir.Module, name: str) -> Builder:
    return ir.IRBuilder(ir.Function(module, _ENTRY, name).append_basic_block())


def _for_each_table(builder: Builder) -> Builder:
    """Make this function call a new one for each table of a chain, and return that one."""
    inner = _entry(builder.module, f"{builder.function.name}_for_one_table")
    inner.function.linkage = "internal"

    def one_table(carried: Values) -> tuple[Value, Values]:
        words = carried[0]
        status = builder.call(inner.function, [words])
        following = builder.load(builder.gep(words, [INTEGER(table.NEXT)]))
        goes_on = builder.and_(*(builder.icmp_signed("!=", x, ZERO) for x in (status, following)))
        return goes_on, (builder.inttoptr(following, words.type), status)

    _, status = loop(builder, [*builder.function.args, ZERO], one_table)
    builder.ret(status)
    return inner


class _Method:
    def __init__(self, builder: Builder, listing: Listing, failures: Iterator[int]) -> None:
        self._listing, self._games, self._failures = listing, listing.games, failures
        self._builder, self._memory = builder, Memory(builder, listing)
        self._lanes = Lanes(builder, self._games)
        self._sweeper = Sweeper(self._memory)
        self._numbers = self._sweeper.numbers

    def write(self, blocks: list[Block]) -> int:
        """Return the size of the scratch memory."""
        nodes = list(inputs_first(root for block in blocks for root in block.roots))
        for node in nodes:  # what no turn changes is computed before the first
            is_fixed = node.is_constant or (node.operation == "load" and node.detail[1] is None)
            follows = node.inputs and all(source in self._numbers for source in node.inputs)
            if is_fixed or (follows and not node.shape and node.operation not in STEPS):
                self._step(node)
                if node.dtype == BOOL and node.inputs:
                    self._numbers[node] = self._lanes.pinned(self._numbers[node])

        def turn(index: Value) -> dict[int, Value]:
            turns = (node for node in nodes if node.operation == "turn")
            self._numbers.update(dict.fromkeys(turns, self._lanes.spread(index)))
            summarised: dict[int, Value] = {}
            with contextlib.ExitStack() as branches:
                for block in blocks:
                    with self._sweeper.forgetting():
                        summarised |= self._block(block)
                        if block.goes_on:
                            goes_on = self._lanes.any(self._numbers[block.goes_on])
                            branches.enter_context(self._builder.if_then(goes_on))
            return summarised

        if self._listing.program.takes_turn:
            self._memory.copy_small_fields()
            take_turns(self._memory, turn)
        else:
            turn(ZERO)
        self._return(1)
        return self._memory.scratch_size

    def _block(self, block: Block) -> dict[int, Value]:
        """Return the numbers for the streams that are summarised, in place of storing them."""
        builder, memory = self._builder, self._memory
        summarised = self._listing.summary or ()
        self._run(block.roots, [store for store in block.stores if store.place not in summarised])
        conditions = [self._numbers[condition] for condition in block.failures]
        if conditions:
            numbers = [next(self._failures) for _ in conditions]
            has_failed = self._lanes.any(functools.reduce(builder.or_, conditions))
            with builder.if_then(has_failed, likely=False):
                first = ZERO
                for number, condition in zip(numbers[::-1], conditions[::-1], strict=True):
                    first = builder.select(self._lanes.any(condition), INTEGER(number), first)
                self._fail(first)
        if block.call:
            entry = self._listing.entries[block.call]
            status = call_at(builder, memory.word(entry), INTEGER, memory.word(entry + 1))
            with builder.if_then(builder.icmp_signed("==", status, ZERO), likely=False):
                self._fail(INTEGER(table.CALL_FAILED))
        return {s.place: self._numbers[s.value] for s in block.stores if s.place in summarised}

    def _fail(self, number: Value) -> None:
        self._builder.store(number, self._memory.slot(INTEGER(table.FAILURE)))
        self._return(0)

    def _return(self, status: int) -> None:
        self._memory.write_back()
        self._builder.ret(INTEGER(status))

    def _run(self, roots: Sequence[Node], stores: Sequence[Store]) -> None:
        known = {*self._numbers, *self._sweeper.homes}
        steps = Schedule(roots, stores, known, guards_of(roots, known, self._games)).steps
        for guard, alike in itertools.groupby(steps, operator.itemgetter(0)):
            with self._skipping(guard) if guard else contextlib.nullcontext():
                for _, step in alike:
                    if isinstance(step, Sweep):
                        self._sweeper.sweep(step)
                    else:
                        self._step(step)

    @contextlib.contextmanager
    def _skipping(self, guard: Guard) -> Iterator[None]:
        """Go round what is written within unless some game needs it. Its numbers are then zeros."""
        builder, numbers = self._builder, self._numbers
        holding = (numbers[x] if answer else builder.not_(numbers[x]) for x, answer in guard)
        is_needed = self._lanes.any(functools.reduce(builder.and_, holding))
        before, known = builder.block, len(numbers)
        with builder.if_then(is_needed):
            yield
            within = builder.block

        def or_zero(value: Value) -> Value:
            if isinstance(value, list):  # the results of a loop
                return list(map(or_zero, value))
            return either(builder, (value, within), (ir.Constant(value.type, None), before))

        for node in list(numbers)[known:]:
            numbers[node] = or_zero(numbers[node])

    def _step(self, node: Node) -> None:
        steps = {"cumsum": self._cumsum, "draw": self._draw, "repeat": self._repeat}
        if node.operation in steps:
            steps[node.operation](node)
        elif node.is_constant and is_literal(node):
            self._numbers[node] = self._lanes.constant(node.detail)
        elif node.operation == "result":
            self._numbers[node] = self._numbers[node.inputs[0]][node.detail]
        elif node.operation != "after":
            self._sweeper.number(node)

    def _cumsum(self, node: Node) -> None:
        source, result = self._sweeper.home_of(node.inputs[0]), self._memory.room_for(node)

        def add(at: Value, total: Values) -> Values:
            following = [self._lanes.apply("add", *total, *source.load(at, 1))]
            result.store(at, following)
            return following

        zero = self._lanes.constant(-0.0 if node.dtype == FLOAT else 0)
        count_up(self._builder, INTEGER(size_of(node)), [zero], add)
        self._sweeper.homes[node] = result

    def _draw(self, node: Node) -> None:
        """One call for each element of each game that gets this far."""
        builder, result = self._builder, self._memory.room_for(node)
        _, is_reached, routine, *parameters = node.inputs
        generators = INTEGER(self._listing.entries[node.detail[0]])

        def draw(index: Value, _: Values) -> Values:
            game = builder.urem(index, INTEGER(self._games))

            def own(source: Node) -> Value:
                if not source.shape:
                    return builder.extract_element(self._numbers[source], game)
                cells = self._sweeper.home_of(source)
                return builder.load(cells.pointer(index, cells.stored))

            with builder.if_then(own(is_reached)):
                bits = builder.load(self._memory.slot(builder.add(generators, game)))
                drawn = call_at(builder, own(routine), result.stored, bits, *map(own, parameters))
                builder.store(drawn, result.pointer(index, result.stored))
            return []

        count_up(builder, INTEGER(size_of(node) * self._games), [], draw)
        if node.shape:
            self._sweeper.homes[node] = result
        else:
            (self._numbers[node],) = result.load(ZERO, 1)

    def _repeat(self, node: Node) -> None:
        """A game that is done keeps its values, while the others go on."""
        builder, (carried, following, is_done) = self._builder, node.detail
        lanes, numbers = self._lanes, self._numbers

        def turn(values: Values) -> tuple[Value, Values]:
            was_done, *held = values
            with self._sweeper.forgetting():  # another loop may have the same nodes in its body
                numbers.update(zip(carried, held, strict=True))
                self._run([*following, is_done], [])
                pairs = zip(held, following, strict=True)
                results = [builder.select(was_done, old, numbers[new]) for old, new in pairs]
                done = builder.or_(was_done, numbers[is_done])
            return lanes.any(builder.not_(done)), (done, *results)

        start = [lanes.constant(False), *(numbers[x] for x in node.inputs[: len(carried)])]
        _, *numbers[node] = loop(builder, start, turn)
