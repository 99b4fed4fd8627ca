"""A finished trace: for each method, what it stores, when it fails and whom it calls."""

from typing import NamedTuple

import attrs
import numpy as np

from arena.native.tracing.graph import Node, inputs_first
from arena.native.tracing.recording import Failure


class Store(NamedTuple):
    old: Node  # the load of the same place
    value: Node
    row: Node | None = None  # the index of the only row that is written

    @property
    def place(self) -> int:
        """It counts into the survey's fields."""
        return self.old.detail[0]


class Block(NamedTuple):
    """All of it is computed from the memory as it was at its start."""

    stores: list[Store]
    failures: dict[Node, Failure]  # the first whose condition holds ends the method
    last_draw: Node | None
    call: tuple[int, str] | None  # the link and the method that are called afterwards
    goes_on: Node | None  # a condition without which the turn ends after this block

    @property
    def roots(self) -> list[Node]:
        stored = (node for store in self.stores for node in (store.value, store.row))
        return list(filter(None, [*stored, *self.failures, self.last_draw, self.goes_on]))


@attrs.frozen(eq=False)
class Program:
    methods: dict[str, list[Block]]
    takes_turn: bool
    arrays: list[np.ndarray]  # the constant ones

    def keeping_only(self, places: set[int]) -> "Program":
        """Without the stores that lead to no store in these places, no failure and no draw."""
        while True:
            methods = {
                name: [
                    b._replace(stores=[s for s in b.stores if s.place in places]) for b in blocks
                ]
                for name, blocks in self.methods.items()
            }
            roots = (
                root for blocks in methods.values() for block in blocks for root in block.roots
            )
            read = {node.detail[0] for node in inputs_first(roots) if node.operation == "load"}
            if read <= places:
                return attrs.evolve(self, methods=methods)
            places = places | read
