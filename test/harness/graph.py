"""Builds MXNet symbol files without MXNet.

    x = data(N(2), 3, H(8), W(8))
    y = op.Convolution(x, weight(4, 3, 1, 1), weight(4), kernel=(1, 1), num_filter=4)

Operators and attributes are written exactly as given: nothing is checked and no
default is filled in, so a test can describe a faulty file too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness.seeded import STANDARD, Draw, Shape, exactly

DTYPE_CODES = {
    "float32": 0,
    "float64": 1,
    "float16": 2,
    "uint8": 3,
    "int32": 4,
    "int8": 5,
    "int64": 6,
    "bool": 7,
}


class Extent(int):
    """A size that may also be left to run time, under `name`."""

    name: str


def extent_named(name: str) -> Callable[[int], Extent]:
    def with_size(size: int) -> Extent:
        extent = Extent(size)
        extent.name = name
        return extent

    return with_size


N, T, D, H, W = map(extent_named, "NTDHW")


@dataclass(eq=False)
class Node:
    """An operator, or with op "null" a variable."""

    op: str
    name: str | None
    inputs: Sequence[Value] = ()
    attributes: dict[str, object] = field(default_factory=dict)
    # Variables only. The role is "input", "weight" or "label".
    role: str | None = None
    shape: Shape = ()
    dtype: str = "float32"
    draw: Draw | None = None


@dataclass(frozen=True)
class Value:
    """One output of a node; `value[1]` is its second."""

    node: Node
    index: int = 0

    def __getitem__(self, index: int) -> Value:
        return Value(self.node, index)

    def outputs(self, count: int) -> list[Value]:
        return [self[index] for index in range(count)]


def _variable(
    role: str, shape: Shape, name: str | None, dtype: str, draw: Draw | None
) -> Value:
    typed: dict[str, object] = {"__dtype__": DTYPE_CODES[dtype]}
    attributes = {} if dtype == "float32" else typed
    return Value(Node("null", name, (), attributes, role, shape, dtype, draw))


def data(
    *shape: int, name: str | None = None, dtype: str = "float32", draw: Draw = STANDARD
) -> Value:
    """An input. Unnamed ones are called data, data1, data2..."""
    return _variable("input", shape, name, dtype, draw)


def given(values: ArrayLike, dtype: str = "float32") -> Value:
    """An input that holds exactly these values."""
    return data(*np.shape(values), dtype=dtype, draw=exactly(values))


def weight(
    *shape: int,
    name: str | None = None,
    dtype: str = "float32",
    draw: Draw | None = None,
) -> Value:
    """A stored variable. Without `draw`, its values suit the operator it feeds."""
    return _variable("weight", shape, name, dtype, draw)


def label(name: str | None = None) -> Value:
    """The label of a loss head, which inference neither needs nor receives."""
    return _variable("label", (), name, "float32", None)


class _Operators:
    """`op.Pooling(x, kernel=(2, 2))` adds a node of that operator."""

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        def add(*inputs: Value, name: str | None = None, **attributes: object) -> Value:
            return Value(Node(operator, name, inputs, attributes))

        return add


op = _Operators()


def name_nodes(heads: Sequence[Value]) -> dict[Node, str]:
    """Every node that the heads need, producers first, with a unique name."""
    names: dict[Node, str] = {}
    uses: Counter[str] = Counter()
    # An explicit stack, since tests build graphs deeper than Python recurses.
    stack = [head.node for head in reversed(heads)]
    while stack:
        node = stack[-1]
        waiting = [value.node for value in node.inputs if value.node not in names]
        if waiting:
            stack.extend(reversed(waiting))
            continue
        stack.pop()
        if node not in names:
            stem = "data" if node.role == "input" else node.role or node.op.lower()
            names[node] = node.name or f"{stem}{uses[stem] or ''}"
            uses[stem] += node.name is None
    return names


def symbol_json(heads: Sequence[Value], numpy_shapes: bool = False) -> dict[str, Any]:
    """The contents of the symbol file, in the layout of MXNet 1.9.1."""
    names = name_nodes(heads)
    position = {node: index for index, node in enumerate(names)}

    def edges(values: Sequence[Value]) -> list[list[int]]:
        return [[position[value.node], value.index, 0] for value in values]

    return {
        "nodes": [
            {
                "op": node.op,
                "name": name,
                "attrs": {key: str(text) for key, text in node.attributes.items()},
                "inputs": edges(node.inputs),
            }
            for node, name in names.items()
        ],
        "arg_nodes": [position[node] for node in names if node.op == "null"],
        "heads": edges(heads),
        "attrs": {"mxnet_version": ["int", 10901]}
        | ({"is_np_shape": ["int", 1]} if numpy_shapes else {}),
    }
