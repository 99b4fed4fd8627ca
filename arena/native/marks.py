"""The decorators that say what runs natively. They only mark: nothing compiles until play."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

Way: TypeAlias = bool | Literal["trace", "numba"]  # whether to compile, or in which one way
Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])


class CannotCompile(TypeError):
    """A class marked `compiled` uses something that native code lacks."""


class Untraceable(BaseException):
    """The code does something that a trace cannot hold. No `except` of a player may catch it."""


def compiled(cls: Class) -> Class:
    """A class decorator that makes a player's moves run as machine code, within a game."""
    cls._arena_compiled = True  # type: ignore[attr-defined]
    return cls


def is_compiled(cls: type) -> bool:
    """Whether this class itself is marked `compiled`. A subclass may add code that cannot be."""
    return vars(cls).get("_arena_compiled", False)


def vectorised(function: Function) -> Function:
    """Let compiled players run this NumPy function as fused loops, with no temporary arrays.

    It takes numbers and vectors of one length, and returns nothing, a number or a tuple of them.
    It may not branch. The manual's page on compiled code lists the operations that it may use.
    """
    function._arena_vectorised = True  # type: ignore[attr-defined]
    return function


def natively(
    stand_in: Callable[..., Any], traced: Callable[..., Any] | None = None
) -> Callable[[Function], Function]:
    """Name the function that native code calls in place of this one, and another for a trace."""

    def mark(function: Function) -> Function:
        function._arena_stand_in = stand_in  # type: ignore[attr-defined]
        function._arena_traced = traced  # type: ignore[attr-defined]
        return function

    return mark
