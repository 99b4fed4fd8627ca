"""The one loop over single elements that a trace takes. It applies a loss to each expert."""

from arena.native.marks import natively


@natively(range)
def each_index(count: int) -> range:
    """For a loop whose turns do not depend on each other, so that a trace can take them at once.

    Each turn reads and writes its own element of vectors of this length, and has no `if` itself.
    """
    return range(count)
