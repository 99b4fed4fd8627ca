"""Finds the costly work that only one side of a choice needs, so that a branch can skip it.

A guard is a set of conditions, each with the answer that it must have. What is skipped has no
meaning, and reaches only the `where` or `and` that passes it over.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from arena.native.tracing.graph import REDUCTIONS, Node, inputs_first

Guard = frozenset[tuple[Node, bool]]
ALWAYS: Guard = frozenset()
# In additions, for each element. Several games seldom all go one way, so there it must save more.
_WORTH_A_BRANCH, _WORTH_A_BRANCH_IN_LANES = 20, 80
_COSTS = {
    **dict.fromkeys(("load", "table", "constant", "same"), 0),
    **dict.fromkeys(REDUCTIONS, 4),
    **dict.fromkeys(("exp", "exp2", "log", "call", "cython_call", "cumsum", "repeat"), 20),
}


def guards_of(roots: Sequence[Node], known: Collection[Node], games: int) -> dict[Node, Guard]:
    """A node's conditions come before it in `inputs_first`, which visits them as first inputs."""
    nodes = list(inputs_first(roots, known))
    needs = dict.fromkeys(roots, ALWAYS)
    skipped: Counter[tuple[Node, bool]] = Counter()
    for node in reversed(nodes):
        skipped.update(dict.fromkeys(needs[node], _cost(node)))
        for at, source in enumerate(node.inputs):
            need = needs[node] | _need_of_input(node, at)
            needs[source] = needs.get(source, need) & need
    least = _WORTH_A_BRANCH if games == 1 else _WORTH_A_BRANCH_IN_LANES
    worthwhile = {answer for answer, cost in skipped.items() if cost >= least}
    return defaultdict(frozenset, {node: needs[node] & worthwhile for node in nodes})


def _cost(node: Node) -> int:
    return _COSTS.get(node.operation, 1) * (node.shape[0] if len(node.shape) == 2 else 1)


def _need_of_input(node: Node, at: int) -> Guard:
    if node.operation in ("where", "and") and at and not node.inputs[0].shape:
        return _implied_by(node.inputs[0], at == 1)
    return ALWAYS


def _implied_by(condition: Node, answer: bool) -> Guard:
    if condition.operation == "not":
        return _implied_by(condition.inputs[0], not answer)
    if condition.operation == ("and" if answer else "or"):
        return ALWAYS.union(*(_implied_by(part, answer) for part in condition.inputs))
    return frozenset([(condition, answer)])
