"""The numba type of `self`: a pointer into a native object's memory, with fields and methods."""

import functools
import hashlib
import inspect
from types import FunctionType
from typing import Any, cast

import numba
from numba import TypingError, types
from numba.core.typing import templates
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from arena.native.compiler.codegen.aliases import Context, Signature, Type
from arena.native.compiler.fields import Field, type_of
from arena.native.compiler.functions import native_function
from arena.native.emitting.lanes import INTEGER, Builder, Value, Values
from arena.native.layout import Kind, Layout


class State(types.Type):
    def __init__(self, layout: Layout, checked: bool) -> None:
        self.layout, self.checked, self.kinds = layout, checked, dict(layout.fields)
        digest = hashlib.sha256(f"{layout.describe()}{checked}".encode()).hexdigest()[:8]
        super().__init__(f"{layout.cls.__name__}#{digest}")

    @property
    def key(self) -> tuple[Layout, bool]:
        return self.layout, self.checked

    def member(self, name: str) -> Any:
        return inspect.getattr_static(self.layout.cls, name, None)

    def field(self, context: Context, builder: Builder, pointer: Value, name: str) -> Field:
        kind = cast(Kind, self.kinds[name])
        return Field(context, builder, kind, self.start(builder, pointer, name))

    def signature(self, context: Context, name: str, /, *given: Type, **named: Type) -> Signature:
        return native_method(self, name).get_call_type(context, (self, *given), named)

    def start(self, builder: Builder, pointer: Value, name: str) -> Value:
        return builder.gep(pointer, [INTEGER(self.layout.offset(name))])


@register_model(State)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: object, state: State) -> None:
        super().__init__(manager, state, INTEGER.as_pointer())


@functools.cache
def native_method(state: State, name: str) -> Type:
    member = state.member(name)
    function: Any = member.fget if isinstance(member, property) else member
    return types.Dispatcher(native_function(function, state.checked))


def _call(context: Context, builder: Builder, name: str, call: Signature, values: Values) -> Value:
    method = context.get_function(native_method(call.args[0], name), call)
    result = method(builder, values)
    context.add_linking_libs(getattr(method, "libs", ()))
    return result


@functools.cache
def _bound_method(state: State, name: str) -> Type:
    is_link = name in state.kinds

    class Template(templates.AbstractTemplate):
        key = (state, name)

        def generic(self, given: tuple, named: dict) -> Signature:
            if is_link:
                return templates.Signature(types.none, (), recvr=state)
            signature = state.signature(self.context, name, *given, **named)
            return signature and signature.as_method()

    @lower_builtin(Template.key, types.VarArg(types.Any))
    def lower(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        if is_link:
            return state.field(context, builder, values[0], name).call()
        return _call(context, builder, name, signature, values)

    return types.BoundFunction(Template, state)


@infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = State

    def generic_resolve(self, state: State, name: str) -> Type:
        kind, member = state.kinds.get(name), state.member(name)
        if isinstance(kind, Layout):
            return State(kind, state.checked)
        if kind is not None:
            return _bound_method(state, name) if kind.name == "call" else type_of(kind)
        if isinstance(member, FunctionType):
            return _bound_method(state, name)
        if isinstance(member, property):
            return state.signature(self.context, name).return_type
        if isinstance(member, bool | int | float):
            return numba.typeof(member)
        owner = state.layout.cls.__name__
        raise TypingError(f"{owner} has no method `{name}`, and a field needs a first value")


@lower_getattr_generic(State)
def _get(context: Context, builder: Builder, state: State, pointer: Value, name: str) -> Value:
    kind, member = state.kinds.get(name), state.member(name)
    if isinstance(kind, Layout):
        return state.start(builder, pointer, name)
    if kind is not None:
        value = state.field(context, builder, pointer, name).load()
        if kind.reassigned:  # no other field has a reference count
            context.nrt.incref(builder, type_of(kind), value)
        return value
    if isinstance(member, property):
        signature = state.signature(context.typing_context, name)
        return _call(context, builder, name, signature, [pointer])
    return context.get_constant(numba.typeof(member), member)


@lower_setattr_generic(State)
def _set(context: Context, builder: Builder, call: Signature, values: Values, name: str) -> None:
    state, given = call.args
    state.field(context, builder, values[0], name).store(given, values[1])
