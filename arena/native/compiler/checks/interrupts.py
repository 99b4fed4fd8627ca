"""Stops code that would never end: a `while` loop at Ctrl-C, and recursion at a depth."""

from llvmlite import ir
from numba.core import analysis, cgutils

from arena.native.compiler.codegen.aliases import Context, Node
from arena.native.emitting.lanes import INTEGER, Builder, Value, call_c

_TURNS = 2**13  # a poll takes the interpreter's lock, which costs as much as some 100 short turns
_C_INT = ir.IntType(32)


def while_loops(blocks: dict[int, Node]) -> list[Node]:
    """The first block of each. A `for` loop ends by itself, and a poll would keep it from SIMD."""
    starts = [blocks[label] for label in analysis.compute_cfg_from_blocks(blocks).loops()]
    return [block for block in starts if not any(block.find_exprs("iternext"))]


def poll(context: Context, builder: Builder, counter: Value) -> None:
    """Count a turn, and now and then run Python's signal handlers. If one raises, return."""
    turns = builder.add(builder.load(counter), INTEGER(1))
    builder.store(turns, counter)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("==", turns, INTEGER(_TURNS))):
        builder.store(INTEGER(0), counter)
        lock = call_c(builder, "PyGILState_Ensure", _C_INT)
        status = call_c(builder, "PyErr_CheckSignals", _C_INT)
        call_c(builder, "PyGILState_Release", ir.VoidType(), lock)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            context.call_conv.return_exc(builder)


def add_depth(builder: Builder, change: int) -> Value:
    """Count the recursive calls under way, in all threads together. Return the count before."""
    depth = builder.module.globals.get("arena_depth")
    depth = depth or cgutils.global_constant(builder, "arena_depth", INTEGER(0))
    depth.global_constant = False
    return builder.atomic_rmw("add", depth, INTEGER(change), "monotonic")
