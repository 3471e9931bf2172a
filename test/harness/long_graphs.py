"""Graphs of very many nodes."""

from collections.abc import Callable

from harness.graph import Value, data, op, weight
from harness.seeded import normal

NODES_PER_LSTM_STEP = 14


def unrolled_lstm(steps: int, units: int = 32) -> list[Value]:
    """As MXNet's cells unroll it: one slice of the input for each step."""
    rows = op.SliceChannel(data(2, steps, units), num_outputs=steps, squeeze_axis=1)
    draw = normal(0, units**-0.5)
    layers = [
        (weight(4 * units, units, draw=draw), weight(4 * units, draw=draw))
        for _ in ("from_input", "from_state")
    ]
    h = c = op._zeros(shape=(0, units))
    outputs = []
    for row in rows.outputs(steps):
        sums = [
            op.FullyConnected(x, *layer, num_hidden=4 * units)
            for x, layer in zip((row, h), layers, strict=True)
        ]
        gates = op.SliceChannel(op.elemwise_add(*sums), num_outputs=4).outputs(4)
        kinds = ["sigmoid", "sigmoid", "tanh", "sigmoid"]
        i, f, g, o = (
            op.Activation(gate, act_type=kind)
            for gate, kind in zip(gates, kinds, strict=True)
        )
        c = op.elemwise_add(op.elemwise_mul(f, c), op.elemwise_mul(i, g))
        h = op.elemwise_mul(o, op.Activation(c, act_type="tanh"))
        outputs.append(op.expand_dims(h, axis=1))
    return [op.Concat(*outputs, dim=1, num_args=steps)]


# Each takes a tensor of shape (4, 6) to another of that shape.
LINKS: dict[str, Callable[[Value], Value]] = {
    "arithmetic": lambda x: op.negative(op._plus_scalar(x, scalar=1)),
    "views": lambda x: op.Reshape(op.transpose(x), shape=(4, 6)),
    "alternating": lambda x: op.Reshape(op.transpose(op.tanh(x)), shape=(4, 6)),
    "slices": lambda x: op.reverse(op.reverse(x, axis=0), axis=1),
    "joins": lambda x: op.slice_axis(op.Concat(x, x, dim=0), axis=0, begin=1, end=5),
    "mixed": lambda x: op.Reshape(op.transpose(op.softmax(x)), shape=(4, 6)),
}


def chain(kind: str, links: int) -> list[Value]:
    x = data(4, 6)
    for _ in range(links):
        x = LINKS[kind](x)
    return [x]
