"""Seeded uses of every operator, which test_operators.py compares with MXNet.

    @draws("sum", "mean")
    def reduction(r, operator):
        x = r.data(*r.shape(1, 4), dtype=r.dtype(FLOATS))
        return operator(x, **r.some(axis=r.axis(x), keepdims=r.flag()))

A drawer returns an output, or a list of them. It draws only what MXNet accepts,
or else returns an `Equivalent`. A module may have a set JUDGED_ELSEWHERE, of the
operators that cannot have a drawer.
"""

import importlib
import pkgutil
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from harness import graph
from harness.graph import Value
from harness.seeded import STANDARD, Draw, Shape

FLOATS = ["float32", "float32", "float64", "float16"]
INTEGERS = ["int32", "int64", "uint8", "int8"]

Item = TypeVar("Item")


class Equivalent(NamedTuple):
    """An output that MXNet cannot judge, and one of the same variables that it can."""

    head: Value
    reference: Value


class Random(random.Random):
    """One draw. With `is_resizable`, the extents from `size` are run-time ones."""

    def __init__(self, operator: str, index: int) -> None:
        super().__init__(f"{operator} {index}")
        self.variant = operator.partition("/")[2]
        self.is_resizable = index % 2 == 1
        self._prefix = f"D{index}E"
        self._extents = 0

    def flag(self) -> bool:
        return self.random() < 0.5

    def pick(self, *choices: Item) -> Item:
        return self.choice(choices)

    def size(self, low: int = 1, high: int = 7) -> int:
        """An extent. A 1 stays fixed, since only a fixed 1 broadcasts."""
        size = self.randint(low, high)
        if not self.is_resizable or size == 1:
            return size
        self._extents += 1
        return graph.extent_named(f"{self._prefix}{self._extents}")(size)

    def shape(self, least_rank: int, most_rank: int) -> Shape:
        return tuple(self.size() for _ in range(self.randint(least_rank, most_rank)))

    def dtype(self, choices: Sequence[str]) -> str:
        return self.choice(choices)

    def data(self, *shape: int, dtype: str = "float32", draw: Draw = STANDARD) -> Value:
        return graph.data(*shape, dtype=dtype, draw=draw)

    def axis(self, variable: Value) -> int:
        rank = len(variable.node.shape)
        return self.randrange(-rank, rank)

    def some(self, **attributes: object) -> dict[str, object]:
        """Leaves each attribute out half the time, so that its default counts."""
        return {name: value for name, value in attributes.items() if self.flag()}


Drawer = Callable[[Random, Callable[..., Value]], Any]
DRAWERS: dict[str, Drawer] = {}
# The operators whose files are saved with NumPy's shapes.
NUMPY_MODE: set[str] = set()


def draws(*names: str, numpy: bool = False) -> Callable[[Drawer], Drawer]:
    """Registers a drawer. A name may be OPERATOR/VARIANT, to have several."""

    def register(drawer: Drawer) -> Drawer:
        for name in names:
            assert name not in DRAWERS, f"{name} has two drawers"
            DRAWERS[name] = drawer
        NUMPY_MODE.update(names if numpy else ())
        return drawer

    return register


def draw(name: str, index: int) -> list[Value | Equivalent]:
    operator = getattr(graph.op, name.partition("/")[0])
    heads = DRAWERS[name](Random(name, index), operator)
    return heads if isinstance(heads, list) else [heads]


MODULES = [
    importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
]
