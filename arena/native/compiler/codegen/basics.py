"""How any instruction stops a method."""

from numba.core import cgutils
from numba.core.registry import cpu_target

from arena.native.emitting.lanes import Builder, Value


def fail_if(builder: Builder, condition: Value, error: type, message: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        cpu_target.target_context.call_conv.return_user_exc(builder, error, (message,))
