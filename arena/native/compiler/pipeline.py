"""numba's pipeline: nearly as it stands for the engine, and with arena's checks for players."""

from collections.abc import Callable
from typing import ClassVar

from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.typed_passes import NativeLowering, NopythonRewrites, PreLowerStripPhis
from numba.core.untyped_passes import InlineClosureLikes

from arena.native.compiler.checks.fusion import fuse
from arena.native.compiler.checks.lowering import PlayerLower
from arena.native.compiler.checks.refusals import check_after_typing, check_before_typing
from arena.native.compiler.codegen.aliases import Compilation
from arena.native.compiler.linking import Instructions


def _as_pass(run: Callable[[Compilation], None]) -> type:
    @register_pass(mutates_CFG=False, analysis_only=False)
    class Pass(FunctionPass):
        _name = f"arena_{run.__name__}"

        def __init__(self) -> None:  # numba declares it abstract
            super().__init__()

        def run_pass(self, state: Compilation) -> bool:
            run(state)
            return True

    return Pass


_before_typing, _refuse, _fuse = map(_as_pass, (check_before_typing, check_after_typing, fuse))


@register_pass(mutates_CFG=True, analysis_only=False)
class _EngineLowering(NativeLowering):
    _name = "arena_engine_lowering"

    def run_pass(self, state: Compilation) -> bool:
        state.library = Instructions(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        key = state.library.__sizeof__  # numba files a function under any built-in callable
        state["cr"] = state["cr"]._replace(cfunc=key)
        state.targetctx.insert_user_function(key, state["cr"].fndesc, [state.library])
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _PlayerLowering(_EngineLowering):
    _name = "arena_player_lowering"
    lowering_class = PlayerLower


class EnginePipeline(CompilerBase):
    replaced: ClassVar[dict[type, type]] = {NativeLowering: _EngineLowering}

    def define_pipelines(self) -> list[PassManager]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [(self.replaced.get(step, step), words) for step, words in passes.passes]
        passes.add_pass_after(_refuse, PreLowerStripPhis)
        passes.finalize()
        return [passes]


class PlayerPipeline(EnginePipeline):
    replaced: ClassVar = {NopythonRewrites: _fuse, NativeLowering: _PlayerLowering}

    def define_pipelines(self) -> list[PassManager]:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_before_typing, InlineClosureLikes)
        passes.finalize()
        return [passes]
