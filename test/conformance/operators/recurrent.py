"""The fused RNN operator."""

from conformance.operators import Equivalent, draws
from conformance.operators.tensors import judged_in_float32
from harness.graph import given, op, weight
from harness.seeded import uniform

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def draw_rnn(r, steps, batch, dtype="float32", **attributes):
    """The inputs, the attributes, and the number of outputs."""
    mode, units, layers = r.pick(*GATES), r.randint(1, 9), r.randint(1, 2)
    attributes = r.some(bidirectional=r.flag(), state_outputs=r.flag()) | attributes
    attributes |= r.some(p=0.5) | {
        "mode": mode,
        "state_size": units,
        "num_layers": layers,
    }
    directions, features = 2 if attributes.get("bidirectional") else 1, r.randint(1, 6)
    widths = features + (layers - 1) * directions * units + layers * (units + 2)
    count, states = directions * GATES[mode] * units * widths, 1 + (mode == "lstm")
    inputs = [
        r.data(steps, batch, features, dtype=dtype),
        weight(count, dtype=dtype, draw=uniform(-0.5, 0.5)),
        *(
            r.data(layers * directions, batch, units, dtype=dtype)
            for _ in range(states)
        ),
    ]
    return inputs, attributes, 1 + states * attributes.get("state_outputs", False)


@draws("RNN/float32", "RNN/float64", "RNN/float16")
def rnn(r, operator):
    inputs, attributes, count = draw_rnn(r, r.size(), r.size(), r.variant)
    return judged_in_float32(
        lambda *x: operator(*x, **attributes), *inputs, outputs=count
    )


@draws("RNN/lengths")
def rnn_with_lengths(r, operator):
    """MXNet has it only on a GPU, so each sequence is judged by itself."""
    steps, batch = r.size(), r.size(1, 3)
    (x, parameters, *states), attributes, count = draw_rnn(r, steps, batch)
    lengths = [r.randint(1, steps) for _ in range(batch)]

    def run_alone(index, length):
        own = [
            op.slice_axis(v, axis=1, begin=index, end=index + 1) for v in [x, *states]
        ]
        sequence = op.slice_axis(own[0], axis=0, begin=0, end=length)
        y, *finals = operator(sequence, parameters, *own[1:], **attributes).outputs(
            count
        )
        if length < steps:
            zeros = op.zeros_like(op.slice_axis(y, axis=0, begin=0, end=1))
            y = op.Concat(
                y, *[zeros] * (steps - length), num_args=steps - length + 1, dim=0
            )
        return [y, *finals]

    alone = [run_alone(index, length) for index, length in enumerate(lengths)]
    inputs = x, parameters, *states, given(lengths, "int32")
    heads = operator(*inputs, use_sequence_length=True, **attributes).outputs(count)
    return [
        Equivalent(head, op.Concat(*parts, num_args=int(batch), dim=1))
        for head, *parts in zip(heads, *alone, strict=True)
    ]
