"""numba's pipeline, with one more pass: assignments to fields keep the type of their value."""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import TypingError
from numba.core.typed_passes import NopythonTypeInference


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


@register_pass(mutates_CFG=False, analysis_only=False)
class ExactAssignments(FunctionPass):
    """numba would convert silently, and so store 0.5 in an integer field as 0."""

    _name = "arena_exact_assignments"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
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
        passes.add_pass_after(ExactAssignments, NopythonTypeInference)
        passes.finalize()
        return [passes]
