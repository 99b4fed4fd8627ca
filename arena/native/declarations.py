"""What a class declares of its fields: their types of number, and code that runs on assignment."""

import functools
import inspect
import re

import attrs
import numpy as np


@attrs.define
class _Converting:
    value: float = attrs.field(converter=float)


_USUAL_HOOK = attrs.inspect(_Converting).on_setattr_hook  # it converts, and then validates


@functools.cache
def setter_of(cls: type, name: str) -> str | None:
    """What runs when the field is assigned, in words for a message. None if nothing does."""
    member = inspect.getattr_static(cls, name, None)
    if inspect.isdatadescriptor(member) and not inspect.ismemberdescriptor(member):
        return "a property's setter"
    if cls.__setattr__ is object.__setattr__:
        return None
    hooks = _hooks_of(next(base for base in cls.__mro__ if "__setattr__" in vars(base)))
    if not hooks:  # attrs forbids a class to have both
        return "the class's `__setattr__`"
    return hooks.get(name)


def _hooks_of(cls: type) -> dict[str, str | None]:
    """The work of each field's `on_setattr`. The class's counts only if some field gives it any."""
    try:
        fields, common = attrs.fields(cls), attrs.inspect(cls).on_setattr_hook
    except attrs.exceptions.NotAnAttrsClassError:
        return {}
    if common and not any(_work_of(common, field) for field in fields):
        common = None
    hooks = ((field, field.on_setattr or common) for field in fields)
    return {
        field.name: _work_of(hook, field)
        for field, hook in hooks
        if hook not in (None, attrs.setters.NO_OP)
    }


def _work_of(hook: object, field: attrs.Attribute) -> str | None:
    if hook not in (_USUAL_HOOK, attrs.setters.convert, attrs.setters.validate):
        return "its `on_setattr` hook"
    if field.converter and hook is not attrs.setters.validate:
        return "its converter"
    if field.validator and hook is not attrs.setters.convert:
        return "its validator"
    return None


@functools.cache
def declared_numbers(cls: type) -> dict[str, str]:
    """The fields annotated as numbers. `total: float = 0` must not become an integer."""
    numbers = {}
    for base in reversed(cls.__mro__):
        for name, annotation in inspect.get_annotations(base).items():
            words = set(re.findall(r"[\w.]+", str(annotation))) - {"class", "None"}
            if words - {"typing.Optional", "Optional"} in ({"int"}, {"float"}, {"int", "float"}):
                numbers[name] = "float" if "float" in words else "int"
    return numbers


def fault_of(cls: type, name: str, value: object) -> str | None:
    """Why native code would read another value from this field than Python does."""
    if type(value) is int and not -(2**63) <= value < 2**63:
        return "holds an integer that is too large for native code's 64 bits: use a float"
    if isinstance(value, np.number) and not isinstance(value, np.float64 | np.int64):
        return f"holds a {value.dtype}: convert it with float() or int()"
    if isinstance(value, np.ndarray) and type(value) not in (np.ndarray, np.memmap):
        return f"holds a {type(value).__name__}, and native code takes only plain arrays"
    is_property = isinstance(getattr(cls, name, None), property)
    if is_property or cls.__getattribute__ is not object.__getattribute__:
        return "is read through Python code, which native code would skip"
    return None
