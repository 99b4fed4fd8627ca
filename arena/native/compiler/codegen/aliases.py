"""Names for the objects of numba, which comes with no annotations."""

from typing import Any, TypeAlias

Context: TypeAlias = Any  # numba's knowledge of how to type or to lower each operation
Type: TypeAlias = Any  # numba's type of a value
Signature: TypeAlias = Any  # numba's types of a call
Node: TypeAlias = Any  # a part of a function as numba holds it: a block, statement or variable
Compilation: TypeAlias = Any  # what numba holds for one function, as it compiles or afterwards
