"""What stands in for `each_index`: one turn on single numbers, which then stands for them all."""

from collections.abc import Iterator

from arena.native.tracing.graph import INT, READS, STEPS, Node, inputs_first
from arena.native.tracing.recording import graph, recording, refuse
from arena.native.tracing.values import Number


def each_index(count: int) -> Iterator[Number]:
    if not count:
        return
    trace = recording()
    index = trace.graph.add("each", (), (), INT)
    before, route = dict(trace.state), trace.route and trace.route.taken()
    yield Number(index, is_numpys=False)
    assert route == (trace.route and trace.route.taken()), "move the branch into a function"
    for key, node in trace.state.items():
        if node is before.get(key):
            continue
        if not (isinstance(node, Node) and node.operation == "put" and node.inputs[1] is index):
            refuse("it changes a field or an array, or draws, once for each expert")
        trace.state[key] = graph().broadcast(_for_all(node.inputs[2], index, count), node.shape)
    trace.failures = {
        graph().reduce("any", _for_all(condition, index, count)): failure
        for condition, failure in trace.failures.items()
    }


def _for_all(root: Node, index: Node, count: int) -> Node:
    """The vector of what the root comes to at each index."""
    vectors: dict[Node, Node] = {}
    for node in inputs_first([root]):
        if node.operation == "row" and node.inputs[1] is index:
            if node.inputs[0].shape != (count,):
                refuse("a trace applies a loss to numbers, not to vectors")
            vectors[node] = node.inputs[0]
        elif any(source in vectors for source in node.inputs):
            if node.shape or node.operation in READS + STEPS:
                refuse("a trace applies a loss to each expert only if it works on single numbers")
            inputs = (vectors.get(source, source) for source in node.inputs)
            vectors[node] = graph().apply(
                node.operation, *inputs, dtype=node.dtype, detail=node.detail
            )
    return vectors.get(root, root)
