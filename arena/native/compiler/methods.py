"""Compiles a class's methods into one object file, each behind the same C signature."""

import contextlib
import gc
import warnings
from collections.abc import Iterator
from pathlib import Path

from llvmlite import ir
from numba import NumbaWarning
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from arena.native.compiler import functions, products, settings, state  # noqa: F401
from arena.native.compiler.checks import integers, lowering
from arena.native.compiler.codegen.aliases import Compilation, Context
from arena.native.compiler.diagnosis import explain
from arena.native.compiler.linking import object_code
from arena.native.emitting.lanes import INTEGER
from arena.native.layout import FAILURE_SLOTS, Layout
from arena.native.marks import CannotCompile
from arena.native.object_code import ObjectCode


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """numba makes millions of objects, and searching them for garbage takes a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@global_compiler_lock
@_without_collection()
@settings.own_settings()
def compile_methods(layout: Layout, methods: tuple[str, ...], checked: bool) -> ObjectCode:
    functions.forget_players()
    for record in (lowering.files, integers.flows, integers.risks):
        record.clear()
    state.native_method.cache_clear()
    kind = state.State(layout, checked)
    context = cpu_target.target_context
    entries = context.create_module("arena")
    libraries = []
    for name in methods:
        dispatcher = state.native_method(kind, name).dispatcher
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                dispatcher.compile((kind,))
        except Exception as error:  # numba reports unsupported code with errors of any class
            raise CannotCompile(explain(error)) from None
        result = dispatcher.overloads[kind,]
        _write_entry(context, entries, name, result)
        libraries.append(result.library)
    integers.check()
    return object_code(entries, libraries)


def _write_entry(context: Context, module: ir.Module, name: str, result: Compilation) -> None:
    """Write `intp arena_NAME(intp *slots)`, which leaves any exception in the first slots."""
    signature = ir.FunctionType(INTEGER, [INTEGER.as_pointer()])
    entry = ir.Function(module, signature, f"arena_{name}")
    builder, (slots,) = ir.IRBuilder(entry.append_basic_block()), entry.args
    method = context.declare_function(module, result.fndesc)
    returns, arguments = result.signature.return_type, result.signature.args
    fields = builder.gep(slots, [INTEGER(FAILURE_SLOTS)])
    status, _ = context.call_conv.call_function(builder, method, returns, arguments, [fields])
    with cgutils.if_unlikely(builder, status.is_error):
        with builder.if_then(status.is_user_exc):
            files = "/".join(Path(file).name for file in lowering.files)
            exception = builder.ptrtoint(status.excinfoptr, INTEGER)
            names = builder.ptrtoint(context.insert_const_string(module, files), INTEGER)
            for at, value in enumerate([exception, builder.zext(status.code, INTEGER), names]):
                builder.store(value, builder.gep(slots, [INTEGER(at)]))
        builder.ret(INTEGER(0))
    builder.ret(INTEGER(1))
