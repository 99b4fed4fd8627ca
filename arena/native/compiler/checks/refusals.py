"""Refuses, once the types are known, what numba would run with another result than Python's."""

import numpy as np
from numba import TypingError, types
from numba.core import ir, ir_utils
from numba.core.extending import _Intrinsic

from arena.native.compiler.checks import integers
from arena.native.compiler.checks.operations import (
    Operation,
    attribute_name,
    dtype_of,
    operation_of,
    plain_type,
)
from arena.native.compiler.checks.origins import Origins
from arena.native.compiler.checks.shapes import index_parts
from arena.native.compiler.checks.supported import ATTRIBUTES, FUNCTIONS
from arena.native.compiler.checks.unbound import guard_unbound
from arena.native.compiler.codegen.aliases import Compilation, Node, Type
from arena.native.declarations import setter_of
from arena.native.places import is_engine

_USUAL = (types.boolean, types.int64, types.float64)
_LOGIC = ("operator.and_", "operator.or_", "operator.xor")
_TAKE_ANY_DTYPE = {
    *("", "operator.getitem", "len", "float", "int", "bool", "enumerate", "zip"),
    *("array.astype", "array.copy", "np.float64", "np.int64"),
}
_CONTAINERS = {types.Set: "sets", types.DictType: "dictionaries"}


def check_before_typing(state: Compilation) -> None:
    _check_isinstance(state.func_ir)
    guard_unbound(state.func_ir)


def check_after_typing(state: Compilation) -> None:
    if not is_engine(state.func_id.filename):
        _check_player(state)
    _check_fields(state)


def _check_fields(state: Compilation) -> None:
    """Refuse what a field cannot take, and have the rest stored with no cast on the way."""
    for block in state.func_ir.blocks.values():
        for step in block.find_insts(ir.SetAttr):
            owner, holds = state.calltypes.pop(step).args
            given = types.unliteral(state.typemap[step.value.name])
            if reason := _field_fault(owner, step.attr, given, holds):
                raise TypingError(reason, loc=step.loc)
            state.calltypes[step] = types.none(owner, given)


def _check_player(state: Compilation) -> None:
    origins, flows = Origins(state.func_ir, state.typemap), integers.Flows(state)
    for block in state.func_ir.blocks.values():
        for step in block.body:
            reason = _step_fault(step, state.typemap)
            operation = operation_of(step, state.func_ir, state.typemap)
            if operation and not reason:
                reason = _operation_fault(operation, origins)
            if operation and operation.name == "np.diag" and operation.result.ndim == 1:
                reason = reason or _diagonal_fault(step, block, state)
            if reason:
                raise TypingError(reason, loc=step.loc)
            flows.add(step, operation)


def _check_isinstance(function: Node) -> None:
    """Before the types are known, since numba then folds these calls away.

    It has one type for Python's integers and NumPy's, and `isinstance` tells those apart.
    """
    for block in function.blocks.values():
        for call in block.find_exprs("call"):
            if _names_in(function, call.func) != ["isinstance"] or len(call.args) != 2:
                continue
            classes = _names_in(function, call.args[1])
            if "float" not in classes and classes != ["ndarray"]:
                reason = "native code has `isinstance` only to tell a float from an array"
                raise TypingError(reason, loc=call.loc)
            if "float" in classes and "int" not in classes:
                holder = function.func_id.func_name, "any", call.args[0].unversioned_name
                integers.risks.append((holder, call.loc))


def _names_in(function: Node, variable: Node) -> list[str]:
    """The name by which a value was read, or the names in a tuple of such values."""
    source = ir_utils.guard(ir_utils.get_definition, function, variable)
    if isinstance(source, ir.Global | ir.FreeVar):
        return [source.name]
    form = getattr(source, "op", None)
    if form == "build_tuple":
        return [name for item in source.items for name in _names_in(function, item)]
    return [source.attr] if form == "getattr" else []


def _diagonal_fault(step: Node, block: Node, state: Compilation) -> str | None:
    """NumPy's diagonal is a read-only view and numba's is a copy: alike only if used at once."""
    name = step.target.name
    uses = [x for x in block.body if x is not step and name in (v.name for v in x.list_vars())]
    if step.target.is_temp and len(uses) == 1:
        operation = operation_of(uses[0], state.func_ir, state.typemap)
        if operation and operation.ufunc and not operation.written:
            return None
        value: Node = getattr(uses[0], "value", None)
        if getattr(value, "op", None) == "getattr" and value.attr in ("copy", "sum", "min", "max"):
            return None
    return "native code cannot keep a view of a diagonal: write np.diag(m).copy()"


def _field_fault(owner: Type, name: str, given: Type, holds: Type) -> str | None:
    if setter := setter_of(owner.layout.cls, name):
        return f"native code cannot assign to `{name}`, because that would skip {setter}"
    if name not in owner.kinds:
        return f"`{name}` is assigned, so the constructor must give it a first value"
    if _fits(given, holds):
        return None
    hints = {types.float64: ": start it at 0.0", types.boolean: ": convert it with int()"}
    return f"`{name}` holds a value of type {holds}, not {given}{hints.get(given, '')}"


def _fits(given: Type, holds: Type) -> bool:
    if isinstance(holds, types.Optional):
        return given == types.none or _fits(given, holds.type)
    if isinstance(holds, types.Array):
        is_array = isinstance(given, types.Array)
        return is_array and (given.dtype, given.ndim) == (holds.dtype, holds.ndim)
    pair = plain_type(given), holds
    return pair == (types.int64, types.float64) or (holds in _USUAL and pair[0] == holds)


def _step_fault(step: Node, typemap: dict[str, Type]) -> str | None:
    if isinstance(step, ir.Print):
        return "native code cannot print: remove the mark while you debug"
    if not isinstance(step, ir.Assign):
        return None
    value, kind = step.value, plain_type(typemap[step.target.name])
    form = getattr(value, "op", None)
    for family, words in _CONTAINERS.items():
        if isinstance(kind, family):
            return f"native code lacks {words}"
    if isinstance(value, ir.Yield):
        return "native code lacks `yield`"
    is_boolean = isinstance(value, ir.Var) and plain_type(typemap[value.name]) == types.boolean
    if is_boolean and isinstance(kind, types.Number):
        return "a value is a boolean at one time and a number at another: convert it with int()"
    if form == "getattr":
        name = attribute_name(typemap[value.value.name], value.attr)
        if (name and name not in ATTRIBUTES) or not _is_supported(kind):
            return _lacks(value.attr, typemap[value.value.name])
    if isinstance(value, ir.Global | ir.FreeVar) and not _is_supported(kind):
        is_try = value.name.startswith(("mark_try", "end_try", "exception_"))
        return "native code lacks `try`" if is_try else _lacks(value.name, None)
    if form == "call" and value.vararg and _is_library(typemap[value.func.name]):
        return "native code cannot unpack arguments with * in this call"
    return None


def _is_library(callee: Type) -> bool:
    if isinstance(callee, types.BoundFunction):
        return attribute_name(callee.this, "") is not None
    return isinstance(callee, types.Function) and callee.typing_key in FUNCTIONS


def _is_supported(kind: Type) -> bool:
    if isinstance(kind, types.Dispatcher):
        return hasattr(kind.dispatcher, "is_arenas")  # a lambda would run without these checks
    if not isinstance(kind, types.Function):
        return True
    function = kind.typing_key
    if isinstance(function, _Intrinsic):
        return function.__module__ != "numba.core.unsafe.eh"  # which stands for `try`
    return function in FUNCTIONS


def _lacks(name: str, owner: Type) -> str:
    if not isinstance(owner, types.Module):
        return f"native code lacks `{name}`"
    module = owner.pymod.__name__
    hint = ": draw from the `rng` that arena gives" if module.endswith("random") else ""
    return f"native code lacks `{module}.{name}`{hint}"


def _operation_fault(operation: Operation, origins: Origins) -> str | None:
    name, kinds = operation.name, [operand.kind for operand in operation.operands]
    if name in ("operator.is_", "operator.is_not") and not {types.none, types.boolean} & {*kinds}:
        return "native code has `is` only for None, True and False"
    rounds_to_digits = name == "round" and len(operation.everything) > 1
    if rounds_to_digits and not (kinds[:1] == [types.float64] and origins.is_numpys(operation)):
        return "Python and NumPy round to digits differently: use np.round"
    if name.endswith(".unknown"):
        return "native code cannot choose between methods in a variable: call each where it is"
    has_float = any(dtype_of(x.kind) == types.float64 for x in operation.everything)
    if name.endswith(".clip") and has_float and dtype_of(operation.result) != types.float64:
        return "native code cannot clip integers to floats: convert with .astype(np.float64)"
    if name == "np.nan_to_num" and operation.argument(1, "copy"):
        return "native code lacks `copy` in np.nan_to_num"
    return (
        _small_dtype_fault(operation)
        or _item_fault(operation)
        or _boolean_fault(operation, origins)
        or _ufunc_fault(operation)
    )


def _small_dtype_fault(operation: Operation) -> str | None:
    """NumPy keeps a small dtype through arithmetic, and so wraps or rounds, where numba widens."""
    dtypes = [dtype_of(operand.kind) for operand in operation.everything]
    if operation.name in ("operator.setitem", "operator.getitem"):
        dtypes = dtypes[:1]
    small = [dtype for dtype in dtypes if dtype is not None and dtype not in _USUAL]
    if not small or operation.name in _TAKE_ANY_DTYPE:
        return None
    are_whole = all(isinstance(dtype, types.Integer) for dtype in small)
    if are_whole and operation.ufunc and types.float64 in dtypes and not operation.written:
        return None
    return f"native code computes in float64, int64 and bool, not {small[0]}: convert it first"


def _item_fault(operation: Operation) -> str | None:
    name, kinds = operation.name, [operand.kind for operand in operation.operands]
    if name in ("operator.getitem", "operator.setitem") and isinstance(kinds[0], types.Array):
        indices = index_parts(kinds[1]) if len(kinds) > 1 else []
        if types.boolean in map(plain_type, indices):
            return "NumPy does not take a boolean as an index: convert it with int()"
        if sum(isinstance(index, types.Array | types.List) for index in indices) > 1:
            return "native code takes one array of indices at a time"
    stores = name in ("operator.setitem", "list.append", "list.insert")
    holds = dtype_of(kinds[0]) if stores and isinstance(kinds[0], types.List) else None
    if holds is not None and not _fits(dtype_of(kinds[-1]) or kinds[-1], holds):
        return f"this list holds values of type {kinds[0].dtype}, not {kinds[-1]}"
    return None


def _boolean_fault(operation: Operation, origins: Origins) -> str | None:
    """True + True is 2 for Python's booleans and True for NumPy's, and numba has but one kind."""
    name = operation.name
    if not (operation.is_on_numbers and name.startswith("operator.") and operation.ufunc):
        return None
    if any(operand.kind != types.boolean for operand in operation.operands) or name in _LOGIC:
        return None
    if name == "operator.truediv" or (name == "operator.invert" and origins.is_numpys(operation)):
        return None
    return "Python and NumPy differ on arithmetic of booleans: use int(), `and`, `or` or `not`"


def _ufunc_fault(operation: Operation) -> str | None:
    """NumPy says which dtype it would give, and whether it would take these at all."""
    ufunc = operation.ufunc
    if not ufunc or (operation.is_on_numbers and not operation.name.startswith("np.")):
        return None
    inputs = [dtype_of(operand.kind) for operand in operation.operands[: ufunc.nin]]
    if None in inputs or dtype_of(operation.result) is None:
        return None
    dtypes = tuple(np.dtype(dtype.name) for dtype in inputs)
    words = f"np.{ufunc.__name__} of {' and '.join(map(str, dtypes))}"
    try:
        expected = ufunc.resolve_dtypes((*dtypes, None))[-1]
    except TypeError:
        return f"NumPy has no {words}"
    if ufunc is np.floor_divide and expected == np.float64:
        return "native code lacks NumPy's // of floats: use np.floor(a / b), which may round up"
    found = np.dtype(dtype_of(operation.result).name)
    if operation.written and not np.can_cast(expected, found, "same_kind"):
        return f"{words} gives {expected}, which does not fit an array of {found}"
    is_usual = expected in (np.bool_, np.int64, np.float64)
    if not is_usual or (expected != found and not operation.written):
        return f"native code lacks {words}: convert with .astype(np.float64)"
    if expected != found and all(dtype == np.bool_ for dtype in dtypes):
        return f"native code lacks {words} into an array of {found}"
    return None
