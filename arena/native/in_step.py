"""What the engine's loop can say, in a trace, of a value that all the games of a batch share.

Nothing checks that they do. `tracing/functions.py` has what stands in for these.
"""


def common_index(index: int) -> int:
    """It must lie within its table. That row of all the games is then read or written at once."""
    return index


def end_turn_unless(condition: bool) -> None:
    """Unlike an `if`, this is a jump, and so it can skip a call through a link."""
    raise NotImplementedError("only a trace has turns")
