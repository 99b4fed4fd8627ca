"""What native code knows of an array's memory: who may write to it, and what it overlaps.

numba's types forget that an array is read-only in functions such as `np.ascontiguousarray`. So
the array itself carries a tag, in the `parent` pointer, which numba hands on to every view and
reads only to make a Python object.
"""

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from arena.native.compiler.codegen.aliases import Type
from arena.native.compiler.codegen.basics import fail_if
from arena.native.emitting.lanes import BIT, INTEGER, Builder, Value, Values, call_c
from arena.native.layout import READ_ONLY

_position = cpu_target.target_context.data_model_manager[types.float64[:]].get_field_position
BYTES = ir.IntType(8).as_pointer()


class Memory:
    """One array, as an LLVM value of numba's type `kind`."""

    def __init__(self, builder: Builder, kind: Type, value: Value) -> None:
        self.builder, self.kind, self.value = builder, kind, value

    def part(self, name: str) -> Value:
        """Such as "data". numba's own accessors take five times as many instructions."""
        return self.builder.extract_value(self.value, _position(name))

    def with_parts(self, **parts: Value) -> Value:
        value = self.value
        for name, part in parts.items():
            value = self.builder.insert_value(value, part, _position(name))
        return value

    @property
    def shape(self) -> Values:
        return cgutils.unpack_tuple(self.builder, self.part("shape"))

    @property
    def strides(self) -> Values:
        return cgutils.unpack_tuple(self.builder, self.part("strides"))

    @property
    def start(self) -> Value:
        return self.builder.ptrtoint(self.part("data"), INTEGER)

    def has_tag(self, tag: int) -> Value:
        own = self.builder.ptrtoint(self.part("parent"), INTEGER)
        return self.builder.icmp_unsigned("==", own, INTEGER(tag))

    def tagged(self, tag: int) -> Value:
        return self.with_parts(parent=INTEGER(tag).inttoptr(BYTES))

    def require_writable(self) -> None:
        message = "it writes to an array that is read-only"
        fail_if(self.builder, self.has_tag(READ_ONLY), ValueError, message)

    def is_contiguous(self) -> Value:
        builder, result, expected = self.builder, BIT(1), self.part("itemsize")
        for size, stride in zip(reversed(self.shape), reversed(self.strides), strict=True):
            is_short = builder.icmp_signed("<=", size, INTEGER(1))
            is_packed = builder.icmp_signed("==", stride, expected)
            result = builder.and_(result, builder.or_(is_short, is_packed))
            expected = builder.mul(expected, size)
        return result

    def extent(self) -> tuple[Value, Value]:
        """The address of its lowest byte, and that after its highest."""
        builder, low = self.builder, self.start
        high = builder.add(low, self.part("itemsize"))
        for size, stride in zip(self.shape, self.strides, strict=True):
            reach = builder.mul(builder.sub(size, INTEGER(1)), stride)
            is_backward = builder.icmp_signed("<", reach, INTEGER(0))
            low = builder.select(is_backward, builder.add(low, reach), low)
            high = builder.select(is_backward, high, builder.add(high, reach))
        is_empty = cgutils.is_null(builder, self.part("nitems"))
        return low, builder.select(is_empty, low, high)

    def overlaps(self, other: "Memory") -> Value:
        builder, (low, high), (other_low, other_high) = self.builder, self.extent(), other.extent()
        reaches = builder.icmp_unsigned("<", other_low, high)
        return builder.and_(reaches, builder.icmp_unsigned("<", low, other_high))

    def is_same(self, other: "Memory") -> Value:
        """Whether each element of the one is the same element of the other."""
        if (self.kind.ndim, self.kind.dtype) != (other.kind.ndim, other.kind.dtype):
            return BIT(0)
        ours = [self.start, *self.shape, *self.strides]
        theirs = [other.start, *other.shape, *other.strides]
        result = BIT(1)
        for one, another in zip(ours, theirs, strict=True):
            result = self.builder.and_(result, self.builder.icmp_signed("==", one, another))
        return result

    def copied_if(self, condition: Value) -> tuple[Value, Value]:
        """The array, on a copy of its memory if the condition holds, and what to `free` after.

        The copy has the same strides, and so the same type, and it needs no runtime but C's.
        """
        builder, own = self.builder, self.part("data")
        data = cgutils.alloca_once_value(builder, own)
        cell = cgutils.alloca_once_value(builder, BYTES(None))
        with cgutils.if_unlikely(builder, condition):
            low, high = self.extent()
            size = builder.sub(high, low)
            copy = call_c(builder, "malloc", BYTES, builder.add(size, INTEGER(1)))
            fail_if(builder, cgutils.is_null(builder, copy), MemoryError, "no room")
            cgutils.raw_memcpy(builder, copy, builder.inttoptr(low, BYTES), size, 1)
            first = builder.gep(copy, [builder.sub(self.start, low)])
            builder.store(builder.bitcast(first, own.type), data)
            builder.store(copy, cell)
        return self.with_parts(data=builder.load(data)), builder.load(cell)


def free(builder: Builder, copy: Value) -> None:
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, copy)):
        call_c(builder, "free", ir.VoidType(), copy)
