"""Runs a pass over a whole history: natively, unless it is too short to repay the compiling."""

from typing import Protocol

from arena.native.objects import NativeObject

_SHORT = 500  # steps


class Pass(Protocol):
    def run(self) -> None: ...


def sweep(worker: Pass, steps: int) -> None:
    """Call `worker.run()`, as machine code if its loop takes at least 500 `steps`.

    The worker is written as a compiled player is, but its indices are not checked. It must leave
    its results in its arrays, since nothing is returned.
    """
    if steps < _SHORT:
        worker.run()
        return
    native = NativeObject(worker, ["run"])
    if not native.caller("run")():
        raise native.failure() or RuntimeError("native code failed")
