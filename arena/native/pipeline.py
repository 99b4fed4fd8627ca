"""numba's pipeline, and one more pass against results that would silently differ from Python."""

import operator
from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import TypingError
from numba.core.typed_passes import NopythonTypeInference
from numba.extending import register_jitable


def _fits(given: Any, holds: Any) -> bool:
    if isinstance(holds, types.Optional):
        return given == types.none or _fits(given, holds.type)
    if isinstance(holds, types.Array):
        is_array = isinstance(given, types.Array)
        return is_array and (given.dtype, given.ndim) == (holds.dtype, holds.ndim)
    widening = (types.Boolean, types.Integer, types.Float)
    for narrowest, family in enumerate(widening):
        if isinstance(holds, family):
            return isinstance(getattr(given, "type", given), widening[: narrowest + 1])
    return False


@register_jitable
def _whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a negative power of an integer would be 0: write the base as 2.0")
    return base**exponent


@register_pass(mutates_CFG=False, analysis_only=False)
class NoSilentZeros(FunctionPass):
    """numba would silently make 0 of 2 ** -1, and of 0.5 stored in an integer field."""

    _name = "arena_no_silent_zeros"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for power in block.find_exprs("binop"):
                operands = state.typemap[power.lhs.name], state.typemap[power.rhs.name]
                if power.fn is operator.pow and all(isinstance(x, types.Integer) for x in operands):
                    power.fn = _whole_power
            for step in block.find_insts(ir.SetAttr):
                owner, holds = state.calltypes.pop(step).args
                given = types.unliteral(state.typemap[step.value.name])
                if not _fits(given, holds):
                    hint = ": start it at 0.0" if isinstance(given, types.Float) else ""
                    reason = f"`{step.attr}` holds a value of type {holds}, not {given}{hint}"
                    raise TypingError(reason, loc=step.loc)
                state.calltypes[step] = types.none(owner, given)
        return True


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(NoSilentZeros, NopythonTypeInference)
        passes.finalize()
        return [passes]
