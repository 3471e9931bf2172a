"""A model on disk, with inputs to run it on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.graph import Value, name_nodes, symbol_json
from harness.params import write_params
from harness.seeded import Array, seeded_array
from harness.weights import seeded_weights

# An input's extents, as `dlc --input` takes them: numbers, or run-time names.
InputShapes = Mapping[str, Sequence[int | str]]


@dataclass(frozen=True)
class Checkpoint:
    symbol: Path
    params: Path
    inputs: dict[str, Array]
    runtime_shapes: InputShapes

    @property
    def fixed_shapes(self) -> InputShapes:
        return shapes_of(self.inputs)


def shapes_of(arrays: Mapping[str, Array]) -> InputShapes:
    return {name: array.shape for name, array in arrays.items()}


def write_model(
    folder: Path, symbol: Mapping[str, Any], weights: Mapping[str, Array]
) -> tuple[Path, Path]:
    """Writes model-symbol.json and model-0000.params, and returns their paths."""
    nodes = symbol["nodes"]
    statistics = {
        nodes[edge[0]]["name"]
        for node in nodes
        if "BatchNorm" in node["op"]
        for edge in node["inputs"][3:]
    }
    folder.mkdir(parents=True, exist_ok=True)
    symbol_path, params = folder / "model-symbol.json", folder / "model-0000.params"
    symbol_path.write_text(json.dumps(symbol, indent=1))
    write_params(
        params,
        {
            f"{'aux' if name in statistics else 'arg'}:{name}": array
            for name, array in weights.items()
        },
    )
    return symbol_path, params


def save_checkpoint(
    folder: Path, *heads: Value, numpy_shapes: bool = False
) -> Checkpoint:
    """Saves a graph from `harness.graph`, and draws its weights and inputs."""
    symbol = symbol_json(heads, numpy_shapes)
    variables = {name: node for node, name in name_nodes(heads).items() if node.role}
    values = {
        name: seeded_array(name, node.shape, node.draw, node.dtype)
        for name, node in variables.items()
        if node.draw
    }
    stored = {name: node for name, node in variables.items() if node.role == "weight"}
    undrawn = {name: node.shape for name, node in stored.items() if not node.draw}
    values |= seeded_weights(symbol, undrawn)
    weights = {name: values[name].astype(node.dtype) for name, node in stored.items()}
    inputs = {name: node for name, node in variables.items() if node.role == "input"}
    return Checkpoint(
        *write_model(folder, symbol, weights),
        inputs={name: values[name] for name in inputs},
        runtime_shapes={
            name: [getattr(extent, "name", extent) for extent in node.shape]
            for name, node in inputs.items()
        },
    )
