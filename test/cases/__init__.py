"""Small graphs on which dlc must agree with MXNet.

Every module here is a family, and holds a dictionary `CASES` from a name to a
graph's output, or to a list of outputs. N(2) is an extent of 2 that is also tried
as a run-time extent. Leave out every attribute that has its default: files do.

`make conformance` runs the cases against a live MXNet. `make test` runs them
against the results in recorded/, which this brings up to date:

    test/conformance/run.sh build --record
"""

import importlib
import pkgutil
from dataclasses import dataclass
from pathlib import Path

from harness.accuracy import NETWORK_TOLERANCE, OPERATOR_TOLERANCE
from harness.checkpoint import Checkpoint, save_checkpoint
from harness.graph import Extent, Value, name_nodes


@dataclass(frozen=True)
class Case:
    family: str
    name: str
    heads: list[Value]

    def __str__(self) -> str:
        return f"{self.family}/{self.name}"

    @property
    def has_runtime_extents(self) -> bool:
        shapes = [node.shape for node in name_nodes(self.heads)]
        return any(isinstance(size, Extent) for shape in shapes for size in shape)

    @property
    def has_numpy_shapes(self) -> bool:
        return self.family == "numpy_mode"

    def save(self, folder: Path) -> Checkpoint:
        return save_checkpoint(folder, *self.heads, numpy_shapes=self.has_numpy_shapes)

    def tolerance(self, precision: str) -> float:
        is_network = self.family == "networks"
        return (NETWORK_TOLERANCE if is_network else OPERATOR_TOLERANCE)[precision]


def _load_family(family: str) -> list[Case]:
    rows = importlib.import_module(f"cases.{family}").CASES
    return [
        Case(family, name, heads if isinstance(heads, list) else [heads])
        for name, heads in rows.items()
    ]


FAMILIES = {
    module.name: _load_family(module.name) for module in pkgutil.iter_modules(__path__)
}
ALL_CASES = [case for cases in FAMILIES.values() for case in cases]
