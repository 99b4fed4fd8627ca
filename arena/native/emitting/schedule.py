"""Orders a block's operations into a few sweeps over its arrays.

A sweep computes each element that it needs from scratch, unless an earlier sweep has. A new stage
of sweeps begins only where a value needs a whole array first, as a share of a sum does, or
needs an array that has another guard.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import attrs

from arena.native.emitting.guards import ALWAYS, Guard
from arena.native.tracing.graph import (
    READS,
    REDUCTIONS,
    STEPS,
    Node,
    Shape,
    inputs_first,
    is_row_of_turn,
)
from arena.native.tracing.program import Store


@attrs.define(eq=False)
class Sweep:
    """Its stores come after its reads, element by element."""

    shape: Shape
    guard: Guard
    reductions: list[Node] = attrs.Factory(list)
    kept: list[Node] = attrs.Factory(list)  # those that have to lie in memory afterwards
    stores: list[Store] = attrs.Factory(list)
    reused: list[Node] = attrs.Factory(list)  # those that a later sweep needs

    @property
    def needed(self) -> list[Node]:
        reduced = (node.inputs[0] for node in self.reductions)
        return [*reduced, *self.kept, *(store.value for store in self.stores)]


class Schedule:
    """`steps` are sweeps, and nodes to compute between them, each with its guard.

    The `known` nodes are at hand.
    """

    def __init__(
        self,
        roots: Sequence[Node],
        stores: Sequence[Store],
        known: Collection[Node],
        guards: Mapping[Node, Guard],
    ) -> None:
        self._known, self._stored = known, {store.place for store in stores}
        self._ready: dict[Node, int] = defaultdict(int)  # the first stage that can use each
        self._between: dict[int, list[Node]] = defaultdict(list)
        self._sweeps: dict[tuple[int, Shape, Guard], Sweep] = {}
        self._guards = guards
        self._unchanged_until: dict[int, int] = defaultdict(int)  # by place: its first free stage
        for node in inputs_first(roots, known):
            self._place(node)
        self._place_stores(stores)
        self._note_reuse()
        self.steps: list[tuple[Guard, Node | Sweep]] = []
        for stage in sorted({*self._between, *(key[0] for key in self._sweeps)}):
            self.steps += [(self._guards[node], node) for node in self._between[stage]]
            self.steps += [(sweep.guard, sweep) for at, sweep in self._in_order() if at == stage]

    def _in_order(self) -> list[tuple[int, Sweep]]:
        """Within a stage, those that may store come last, and single numbers last of all.

        That is because the others, and a row's value, may read what is stored over.
        """
        keys = sorted(self._sweeps, key=lambda key: (key[0], not key[2], -len(key[1]), key[1]))
        return [(key[0], self._sweeps[key]) for key in keys]

    def _sweep(self, stage: int, shape: Shape, guard: Guard = ALWAYS) -> Sweep:
        return self._sweeps.setdefault((stage, shape, guard), Sweep(shape, guard))

    def _is_in_memory(self, node: Node) -> bool:
        return node.operation in ("load", "table", *STEPS, *REDUCTIONS) or node in self._known

    def _keep(self, node: Node, stage: int) -> None:
        if node not in (kept := self._sweep(stage, node.shape, self._guards[node]).kept):
            kept.append(node)

    def _place(self, node: Node) -> None:
        operation, guard = node.operation, self._guards[node]
        wholes = node.inputs if operation in STEPS else node.inputs[: operation in READS]
        apart = [x for x in node.inputs if self._guards[x] != guard and not _is_free(x)]
        awaited = *node.inputs, *(condition for condition, _ in guard)
        stage = max((self._ready[source] for source in awaited), default=0)
        for source in (*wholes, *apart):
            if source.shape and not self._is_in_memory(source):
                self._keep(source, self._ready[source])
                stage = max(stage, self._ready[source] + 1)
        stored = [
            x.detail[0] for x in wholes if x.operation == "load" and x.detail[0] in self._stored
        ]
        if operation in REDUCTIONS:
            self._sweep(stage, node.inputs[0].shape, guard).reductions.append(node)
            stage += 1
        elif operation in STEPS or not node.shape:
            self._between[stage].append(node)
        elif stored:  # it is copied out, before a sweep changes other elements than it reads
            self._keep(node, stage)
            stage += 1
        for place in stored:
            self._unchanged_until[place] = max(self._unchanged_until[place], stage)
        self._ready[node] = stage

    def _elements(self, needed: Iterable[Node], done: Collection[Node]) -> list[Node]:
        """The arrays whose elements a sweep works with, down to those that it only reads."""
        found: dict[Node, None] = {}
        pending = list(needed)
        while pending:
            node = pending.pop()
            if node.shape and node not in found:
                found[node] = None
                if node not in done and not self._is_in_memory(node):
                    pending += node.inputs[node.operation in READS :]
        return list(found)

    def _place_stores(self, stores: Sequence[Store]) -> None:
        """Each as early as nothing needs the old array any more, so that it joins another sweep."""
        done: set[Node] = set()
        for stage, sweep in self._in_order():
            elements = self._elements(sweep.needed, done)
            done.update(elements)
            for place in _places_read(elements):
                self._unchanged_until[place] = max(self._unchanged_until[place], stage)
        last = max(self._ready.values(), default=0) + 1
        stages = [
            max(self._ready[store.value], self._unchanged_until[store.place])
            if store.row is None and store.value.shape
            else last
            for store in stores
        ]
        reads = [_places_read(self._elements([store.value], done)) for store in stores]
        for _ in stores:  # a store must not come before another that reads its old array
            for at, store in enumerate(stores):
                readers = (
                    stage for stage, read in zip(stages, reads, strict=True) if store.place in read
                )
                stages[at] = max([stages[at], *readers])
        for stage, store in zip(stages, stores, strict=True):
            self._sweep(stage, store.value.shape).stores.append(store)

    def _note_reuse(self) -> None:
        made_in: dict[Node, Sweep] = {}
        for _, sweep in self._in_order():
            for node in self._elements(sweep.needed, made_in):
                if not (self._is_in_memory(node) or _is_free(node)):
                    first = made_in.setdefault(node, sweep)
                    if first is not sweep and node not in first.reused:
                        first.reused.append(node)


def _is_free(node: Node) -> bool:
    """Whether it is as quick to make again as to read, and takes less room in the cache."""
    return is_row_of_turn(node) or node.operation in ("same", "position")


def _places_read(elements: Iterable[Node]) -> set[int]:
    return {node.detail[0] for node in elements if node.operation == "load"}
