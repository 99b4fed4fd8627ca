"""Writes a player's instructions with the checks that keep them to Python's results."""

from collections.abc import Callable, Sequence

from llvmlite.ir import IRBuilder
from numba import TypingError, types
from numba.core import cgutils, ir
from numba.core.callconv import RETCODE_OK, RETCODE_USEREXC
from numba.core.lowering import Lower

from arena.native.compiler.checks import guards, interrupts, shapes
from arena.native.compiler.checks.arithmetic import Arithmetic, is_arithmetic, require_whole
from arena.native.compiler.checks.operations import Operand, Operation, operation_of, plain_type
from arena.native.compiler.checks.origins import Origins
from arena.native.compiler.codegen import memory
from arena.native.compiler.codegen.aliases import Node, Signature, Type
from arena.native.compiler.codegen.basics import fail_if
from arena.native.compiler.codegen.memory import Memory
from arena.native.compiler.vectorised.kernels import are_whole_fields
from arena.native.emitting.lanes import DOUBLE, INTEGER, Value, keep_apart
from arena.native.layout import READ_ONLY
from arena.native.places import LINES_PER_FILE, is_engine

files: list[str] = []  # those of the current compilation, which places are numbered by
DEEPEST = 500  # Python allows 1,000 frames, those of the game's caller included
_INDEXING = ("operator.getitem", "operator.setitem")


class _PlacingBuilder(IRBuilder):
    """Returns the number of the player's line as the status of any exception that has none yet.

    numba takes every positive status for an exception and hands it up.
    """

    place = RETCODE_USEREXC.constant
    is_recursing = False

    def ret(self, status: Value) -> Value:
        if self.is_recursing:
            interrupts.add_depth(self, -1)
        if status is not RETCODE_OK:
            keep_apart(self)
        has_no_place = self.icmp_signed("==", status, RETCODE_USEREXC)
        return super().ret(self.select(has_no_place, status.type(self.place), status))


def _number_of(place: ir.Loc) -> int:
    if is_engine(place.filename):
        return RETCODE_USEREXC.constant
    if place.filename not in files:
        files.append(place.filename)
    return (files.index(place.filename) + 1) * LINES_PER_FILE + place.line


class PlayerLower(Lower):
    def setup_function(self, description: Node) -> None:
        super().setup_function(description)
        self.builder = _PlacingBuilder(self.entry_block)
        self._origins = Origins(self.func_ir, self.fndesc.typemap)
        self._while_loops = interrupts.while_loops(self.func_ir.blocks)
        self._turns = cgutils.alloca_once_value(self.builder, INTEGER(0))
        self._replaced: dict[str, Value] = {}  # operands that this instruction reads from a copy

    def pre_block(self, block: Node) -> None:
        super().pre_block(block)
        if any(block is start for start in self._while_loops):
            interrupts.poll(self.context, self.builder, self._turns)

    def loadvar(self, name: str) -> Value:
        return self._replaced[name] if name in self._replaced else super().loadvar(name)

    def lower_inst(self, step: Node) -> None:
        self.builder.place = _number_of(step.loc)
        operation, copies = operation_of(step, self.func_ir, self.fndesc.typemap), []
        if operation:
            self._check(operation)
            copies = self._separate(operation)
        elif isinstance(step, ir.SetAttr):
            self._check_kept(step.value.name)
        super().lower_inst(step)
        self._replaced.clear()
        for copy in copies:
            memory.free(self.builder, copy)

    def lower_assign(self, kind: Type, step: Node) -> Value:
        operation = operation_of(step, self.func_ir, self.fndesc.typemap)
        if operation and is_arithmetic(operation):
            return self._lower_arithmetic(kind, step, operation)
        value = super().lower_assign(kind, step)
        self._replaced.clear()  # the target may be one of those operands
        if isinstance(kind, types.Array) and isinstance(step.value, ir.Global | ir.FreeVar):
            return Memory(self.builder, kind, value).tagged(READ_ONLY)
        return value

    def _lower_call_RecursiveCall(self, callee: Type, call: Node, signature: Signature) -> Value:
        builder = self.builder
        builder.is_recursing = True
        is_deep = builder.icmp_signed(">=", interrupts.add_depth(builder, 1), INTEGER(DEEPEST))
        fail_if(builder, is_deep, RecursionError, f"native code recurses {DEEPEST} deep at most")
        result = super()._lower_call_RecursiveCall(callee, call, signature)
        builder.is_recursing = False
        interrupts.add_depth(builder, -1)
        if any(name.startswith(".numba.unresolved") for name in self.module.globals):
            reason = "a function can recurse only by calling itself, with the same types"
            raise TypingError(reason, loc=call.loc)
        return result

    def _lower_arithmetic(self, kind: Type, step: Node, operation: Operation) -> Value:
        values = [self._load(operand) for operand in operation.operands]
        is_numpys = self._origins.is_numpys(operation)
        arithmetic = Arithmetic(self.context, self.builder, operation, values, is_numpys)
        arithmetic.check_operands()
        if operation.name in ("operator.pow", "math.pow") and kind == types.float64:
            result = arithmetic.float_power()
        else:
            result = super().lower_assign(kind, step)
        arithmetic.check_result(self.context.cast(self.builder, result, kind, operation.result))
        return result

    def _load(self, operand: Operand) -> Value:
        value, kind = self.loadvar(operand.variable), self.typeof(operand.variable)
        if isinstance(kind, types.BoundFunction):
            return value
        return self.context.cast(self.builder, value, kind, operand.kind)

    def _memory(self, operand: Operand) -> Memory:
        return Memory(self.builder, operand.kind, self._load(operand))

    def _run(self, guard: Callable[..., None], operands: Sequence[Operand | float]) -> None:
        kinds = [x.kind if isinstance(x, Operand) else types.float64 for x in operands]
        values = [self._load(x) if isinstance(x, Operand) else DOUBLE(x) for x in operands]
        self.context.compile_internal(self.builder, guard, types.none(*kinds), values)

    def _check(self, operation: Operation) -> None:
        name, operands = operation.name, operation.operands
        for guard, checked in guards.guards_for(operation):
            self._run(guard, checked)
        if name in ("np.argsort", "array.argsort") and not self._is_stable(operation):
            self._run(guards.no_ties, operation.everything[:1])
        is_indexing = name in _INDEXING and isinstance(operands[0].kind, types.Array)
        if is_indexing and len(operands) > 1 and shapes.has_array(operands[1].kind):
            array, index = self._memory(operands[0]), operands[1]
            shapes.require_indices(self.context, array, index.kind, self._load(index))
        if not (target := operation.written):
            return
        self._memory(target).require_writable()
        stores_number = name in ("operator.setitem", "array.fill")
        if stores_number and (target.kind.dtype, operands[-1].kind) == (types.int64, types.float64):
            require_whole(self.builder, self._load(operands[-1]))
        if operation.ufunc or name.endswith((".clip", ".round")):
            for source in _other_arrays(operation):
                shapes.require_broadcast(self._memory(source), self._memory(target))

    def _is_stable(self, operation: Operation) -> bool:
        kinds = [self.typeof(operand.variable) for operand in operation.everything]
        return any(getattr(kind, "literal_value", "") in ("stable", "mergesort") for kind in kinds)

    def _separate(self, operation: Operation) -> list[Value]:
        """NumPy reads all its operands before it writes, so copy those that the target overlaps."""
        target, copies = operation.written, []
        if target is None:
            return []
        for source in _other_arrays(operation):
            if operation.ufunc and are_whole_fields(source.kind, target.kind):
                continue
            written, read = self._memory(target), self._memory(source)
            clashes = read.overlaps(written)
            if operation.ufunc:
                clashes = self.builder.and_(clashes, self.builder.not_(read.is_same(written)))
            value, copy = read.copied_if(clashes)
            declared = self.typeof(source.variable)
            if not isinstance(declared, types.BoundFunction):
                value = self.context.cast(self.builder, value, source.kind, declared)
            self._replaced[source.variable] = value
            copies.append(copy)
        return copies

    def _check_kept(self, variable: str) -> None:
        """A field holds contiguous arrays only, and a copy of a view would not follow its base."""
        kind = plain_type(self.typeof(variable))
        may_have_gaps = isinstance(kind, types.Array) and kind.layout != "C"
        if not may_have_gaps or self._origins.is_new(variable):
            return
        kept, builder = self._memory(Operand(variable, kind)), self.builder
        can_be_kept = builder.or_(kept.is_contiguous(), kept.has_tag(READ_ONLY))
        message = "a field cannot hold a view that is not contiguous: keep a .copy() of it"
        fail_if(builder, builder.not_(can_be_kept), ValueError, message)


def _other_arrays(operation: Operation) -> list[Operand]:
    arrays = {x.variable: x for x in operation.everything if isinstance(x.kind, types.Array)}
    return [operand for operand in arrays.values() if operand != operation.written]
