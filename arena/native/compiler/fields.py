"""How native code reads and writes each kind of field in a native object's memory."""

import functools

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from arena.native.compiler.codegen.aliases import Context, Type
from arena.native.compiler.codegen.basics import fail_if
from arena.native.compiler.codegen.memory import BYTES, Memory
from arena.native.compiler.vectorised.kernels import VectorType
from arena.native.emitting.lanes import BIT, DOUBLE, INTEGER, Builder, Value
from arena.native.layout import READ_ONLY, WRITABLE, Kind

_GENERATOR = numba.typeof(np.random.default_rng(0))
_NUMBERS = {"int": types.int64, "float": types.float64, "bool": types.boolean}


def type_of(kind: Kind) -> Type:
    if kind.name == "array":
        dtype = numba.from_dtype(np.dtype(kind.text))
        if (dtype, kind.axes) == (types.float64, 1) and not (kind.reassigned or kind.overlaps):
            return VectorType(readonly=not kind.writable)
        return types.Array(dtype, kind.axes, "C", readonly=not kind.writable)
    if kind.name == "none":
        return types.none
    if kind.name.endswith("?"):
        return types.Optional(_NUMBERS[kind.name.removesuffix("?")])
    return {**_NUMBERS, "generator": _GENERATOR, "text": types.unicode_type}[kind.name]


class Field:
    """One field, whose first slot is at `start`."""

    def __init__(self, context: Context, builder: Builder, kind: Kind, start: Value) -> None:
        self.context, self.builder, self.kind, self.start = context, builder, kind, start

    def _slot(self, index: int, holds: Value = INTEGER) -> Value:
        pointer = self.builder.gep(self.start, [INTEGER(index)])
        return self.builder.bitcast(pointer, holds.as_pointer())

    def _read(self, index: int, holds: Value = INTEGER) -> Value:
        return self.builder.load(self._slot(index, holds))

    def _write(self, index: int, value: Value) -> None:
        self.builder.store(value, self._slot(index, value.type))

    def load(self) -> Value:
        context, builder, name = self.context, self.builder, self.kind.name
        number = DOUBLE if name.startswith("float") else INTEGER
        if name == "array":
            return self._load_array()
        if name == "generator":
            return self._load_generator()
        if name == "none":
            return context.get_dummy_value()
        if name == "text":
            return context.get_constant_generic(builder, types.unicode_type, self.kind.text)
        if name.endswith("?"):
            optional = context.make_helper(builder, type_of(self.kind))
            optional.valid, optional.data = builder.trunc(self._read(0), BIT), self._read(1, number)
            return optional._getvalue()
        return builder.trunc(self._read(0), BIT) if name == "bool" else self._read(0, number)

    def _load_array(self) -> Value:
        builder, kind, axes = self.builder, type_of(self.kind), self.kind.axes
        blank = self.context.get_constant_null(kind)
        shape = [self._read(2 + axis) for axis in range(axes)]
        strides = [INTEGER(np.dtype(self.kind.text).itemsize)]
        for size in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        parts = {
            "data": self._read(0, self.context.get_data_type(kind.dtype).as_pointer()),
            "nitems": functools.reduce(builder.mul, shape),
            "itemsize": strides[-1],
            "shape": cgutils.pack_array(builder, shape),
            "strides": cgutils.pack_array(builder, strides),
            "parent": INTEGER(WRITABLE if self.kind.writable else READ_ONLY).inttoptr(BYTES),
        }
        if self.kind.reassigned:  # any other belongs to Python, and needs no reference count
            parts |= {"meminfo": self._read(1, BYTES), "parent": self._read(2 + axes, BYTES)}
        return Memory(builder, kind, blank).with_parts(**parts)

    def _load_generator(self) -> Value:
        generator = self.context.make_helper(self.builder, _GENERATOR)
        bits_type = self.context.data_model_manager[_GENERATOR].get_type("bit_generator")
        bits = self.context.make_helper(self.builder, bits_type)
        names = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")
        for index, name in enumerate(names):
            setattr(bits, name, self._read(index))
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()

    def store(self, given: Type, value: Value) -> None:
        context, builder, kind = self.context, self.builder, type_of(self.kind)
        if self.kind.name == "array":
            store_array = self._store_array if self.kind.reassigned else self._keep_array
            store_array(given, value)
            return
        value = context.cast(builder, value, given, kind)
        if self.kind.name.endswith("?"):
            optional = context.make_helper(builder, kind, value)
            self._write(0, builder.zext(optional.valid, INTEGER))
            self._write(1, optional.data)
        else:
            self._write(0, builder.zext(value, INTEGER) if self.kind.name == "bool" else value)

    def _keep_array(self, given: Type, value: Value) -> None:
        """This should end a `+=`, which worked in place."""
        builder = self.builder
        held = Memory(builder, type_of(self.kind), self._load_array())
        moved = builder.not_(held.is_same(Memory(builder, given, value)))
        reason = "only an object's own methods can give its field another array: use [:] ="
        fail_if(builder, moved, TypeError, reason)

    def _store_array(self, given: Type, value: Value) -> None:
        context, builder = self.context, self.builder
        old, new = self._load_array(), Memory(builder, given, value)
        is_read_only = new.has_tag(READ_ONLY)
        if not given.mutable:  # such as a constant inside a tuple, which has no tag
            has_no_owner = cgutils.is_null(builder, new.part("meminfo"))
            is_foreign = builder.and_(new.has_tag(0), has_no_owner)
            is_read_only = builder.or_(is_read_only, is_foreign)
        # The engine's read-only arrays change next round, and one that is kept must not.
        needs_copy = builder.or_(is_read_only, builder.not_(new.is_contiguous()))
        with builder.if_else(needs_copy) as (copying, sharing):
            with copying:
                kind = given.copy(layout="C", readonly=False)
                copy = context.compile_internal(builder, lambda a: a.copy(), kind(given), [value])
                self._point_at(Memory(builder, kind, copy))
            with sharing:
                context.nrt.incref(builder, given, value)
                self._point_at(new)
        tag = builder.select(is_read_only, INTEGER(READ_ONLY), INTEGER(WRITABLE))
        self._write(2 + self.kind.axes, tag)
        context.nrt.decref(builder, type_of(self.kind), old)

    def _point_at(self, memory: Memory) -> None:
        for index, slot in enumerate([memory.part("data"), memory.part("meminfo"), *memory.shape]):
            self._write(index, slot)

    def call(self) -> None:
        """Call through the pointer. If that fails, so does the caller."""
        builder = self.builder
        function = self._read(0, ir.FunctionType(INTEGER, [INTEGER]).as_pointer())
        failed = builder.icmp_signed("==", builder.call(function, [self._read(1)]), INTEGER(0))
        fail_if(builder, failed, RuntimeError, "a linked call failed")
