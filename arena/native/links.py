"""Lets native code call an object's methods, be they traced, compiled by numba or plain Python."""

import ctypes
from collections.abc import Callable, Sequence

from arena.native.linked import Linked
from arena.native.marks import CannotCompile, Untraceable, Way
from arena.native.objects import NativeObject
from arena.native.survey import Survey
from arena.native.traced import TracedObject

_CALL_PYTHON = ctypes.cast(ctypes.pythonapi.PyObject_CallNoArgs, ctypes.c_void_p).value or 0


class Link(Linked):
    """Its caller is compiled once for all players, and cannot tell how one of them runs."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.native: TracedObject | NativeObject | None = None
        self.why_untraced = ""
        self._methods: dict[str, Callable[[], None]] = {}

    def connect(self, target: object, names: Sequence[str], way: Way) -> None:
        """Point some of the names at `target`. The others must never be called."""
        self._methods = {name: getattr(target, name) for name in names}
        if not way:
            return
        surveyed = Survey(target, names)
        if way != "numba":
            try:
                self.native = self.traced = TracedObject(target, names, surveyed)
            except Untraceable as obstacle:
                self.why_untraced = str(obstacle)
        if not self.traced:
            if way == "trace":
                raise CannotCompile(self.why_untraced)
            try:
                self.native = NativeObject(target, names, surveyed, checked=True)
            except CannotCompile as error:
                raise CannotCompile(_both_reasons(str(error), self.why_untraced)) from None

    @property
    def is_traced_or_unused(self) -> bool:
        return bool(self.traced) or not self._methods

    @property
    def calls_python(self) -> bool:
        return self.native.calls_python if self.native else bool(self._methods)

    def slots(self, name: str) -> tuple[int, int]:
        if name not in self._methods:
            return 0, 0
        if self.native:
            return self.native.code[name], self.native.address
        return _CALL_PYTHON, id(self._methods[name])


def _both_reasons(numbas: str, traces: str) -> str:
    """Mending either is enough. The trace takes more of NumPy, so its reason comes first."""
    if not traces or traces.splitlines()[1:] == numbas.splitlines()[1:]:  # about the same line
        return traces or numbas
    return f"{traces}\nnumba cannot compile it either: {numbas}"
