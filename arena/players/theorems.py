"""`@arena.theorem`, which marks a learner's method as a bound on its regret."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args, overload

from arena.errors import BadInput
from arena.wording import fold, suggestion

Against: TypeAlias = Literal["expert", "mixture", "interval"]
Method = TypeVar("Method", bound=Callable[..., object])
BOUND = "bound"  # the theorem in t alone, which needs no mark
_TAKE_A_ROUND = (BOUND, "shifting_bound", "swap_bound")


class Theorem(NamedTuple):
    name: str
    against: Against
    function: Callable[..., object]  # from the class, since a field may have the same name


@overload
def theorem(method: Method, /) -> Method: ...
@overload
def theorem(*, against: Against = "expert") -> Callable[[Method], Method]: ...
def theorem(method: object = None, /, *, against: Against = "expert") -> object:
    """Mark `method(self, case)` as a bound on regret, for losses in [0, 1].

    The bound is claimed after each round, against each expert. With `against="mixture"` it is
    claimed against every distribution over the experts, and with "interval" against each expert on
    every stretch of rounds. `self` is an instance that has not played, and `case` is an
    `arena.Case`. The method returns the bound, or None or inf to claim nothing.
    """
    if against not in get_args(Against):
        raise BadInput(f'a theorem is against "expert", "mixture" or "interval", not {against!r}')
    if method is None:
        return functools.partial(theorem, against=against)
    if not inspect.isfunction(method):
        raise BadInput(
            'write @arena.theorem or @arena.theorem(against="mixture") on a plain method, '
            f"not on {method!r:.60}"
        )
    name = method.__name__
    if name in _TAKE_A_ROUND:
        raise BadInput(f"arena calls {name} with a number of rounds: give the theorem another name")
    try:
        inspect.signature(method).bind("self", "case")
    except TypeError:
        raise BadInput(f"the theorem {name} must be written {name}(self, case)") from None
    method._arena_against = against  # type: ignore[attr-defined]
    return method


def is_theorem(member: object) -> bool:
    return callable(member) and hasattr(member, "_arena_against")


def _members(cls: type) -> dict[str, Any]:
    """To attrs and dataclasses, a theorem that is named like a field is that field's default."""
    defaults = getattr(vars(cls).get("__init__"), "__defaults__", None) or ()
    return vars(cls) | {default.__name__: default for default in defaults if is_theorem(default)}


def theorems_of(cls: type) -> tuple[Theorem, ...]:
    """`bound` and the marked methods, those of its bases first.

    A method that overrides a theorem is one too, and any other value withdraws it.
    """
    found: dict[str, Theorem] = {}
    if callable(bound := getattr(cls, BOUND, None)):
        found[BOUND] = Theorem(BOUND, "expert", bound)
    for base in reversed(cls.__mro__):
        for name, member in _members(base).items():
            if is_theorem(member):
                found[name] = Theorem(name, member._arena_against, member)
            elif name in found and name != BOUND:
                if inspect.isfunction(member):
                    found[name] = found[name]._replace(function=member)
                else:
                    del found[name]
    return tuple(found.values())


def find_theorem(cls: type, name: str) -> Theorem:
    declared = {one.name: one for one in theorems_of(cls)}
    for known in sorted(declared, key=lambda known: known != name):
        if fold(known) == fold(name):
            return declared[known]
    raise BadInput(f"{cls.__name__} has no theorem named {name}. {suggestion(name, declared)}")
