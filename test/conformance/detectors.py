"""What it takes to compare the corpus's detectors.

They threshold and sort their scores, so the last bit of one can change every row
of the result. Their graphs are therefore cut before each such step. What flows
into a cut is compared as an output, and what follows it gets MXNet's values.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from harness.seeded import Array, Draw, Shape, seeded_array, uniform

# The nodes whose results go into a threshold or a suppression.
CUTS = {
    "mask-rcnn-resnet18": [
        "maskrcnn0_rpn0_rpnproposal0_concat0",
        "maskrcnn0_softmax0",
        "maskrcnn0_concat1",
    ],
    "mobileface-yolo3": ["yolov30_concat2"],
    "ssd512-vgg16-gluoncv": ["ssd0_softmax0", "ssd0_concat83"],
}


def cut_open(symbol: Path, cuts: Sequence[str], folder: Path) -> tuple[Path, Path]:
    """Writes two graphs that have the cuts as further outputs.

    In the second, the readers of a node NAME read an input NAME_given instead.
    """
    graph = json.loads(symbol.read_text())
    names = [node["name"] for node in graph["nodes"]]
    indices = [names.index(cut) for cut in cuts]
    graph["heads"] += [[index, 0, 0] for index in indices]
    probed, opened = folder / "probed-symbol.json", folder / "opened-symbol.json"
    probed.write_text(json.dumps(graph))

    for node in graph["nodes"]:
        for edge in node["inputs"]:
            source = edge[0]
            edge[0] = indices.index(source) if source in indices else source + len(cuts)
    for head in graph["heads"]:
        head[0] += len(cuts)
    given = [{"op": "null", "name": f"{cut}_given", "inputs": []} for cut in cuts]
    nodes = graph["nodes"] = given + graph["nodes"]
    graph["arg_nodes"] = [i for i, node in enumerate(nodes) if node["op"] == "null"]
    del graph["node_row_ptr"]
    opened.write_text(json.dumps(graph))
    return probed, opened


def _anchors(side: float, *, as_corners: bool) -> Draw:
    """Boxes around each cell of a square grid that covers `side` pixels."""

    def draw(random: np.random.RandomState, shape: Shape) -> Array:
        cells = shape[2]
        sizes = random.uniform(2, 12, (shape[4] // 4, 2)) * side / cells
        grid = np.stack(np.meshgrid(range(cells), range(cells)), axis=-1)
        centers, sizes = np.broadcast_arrays(
            (grid[:, :, None] + 0.5) * side / cells, sizes
        )
        parts = (centers - sizes / 2, centers + sizes / 2)
        boxes = np.concatenate(parts if as_corners else (centers, sizes), axis=-1)
        return boxes.reshape(shape)

    return draw


_CONSTANTS: dict[str, dict[str, Draw]] = {
    "mask-rcnn-resnet18": {"_anchor_": _anchors(2048, as_corners=True)},
    "mobileface-yolo3": {
        "_anchor_": uniform(20, 120),
        "_offset_": uniform(0, 8),
        "_init_scale": uniform(0.8, 1.2),
    },
    "ssd512-vgg16-gluoncv": {"_anchor_": _anchors(1024, as_corners=False)},
}


def plausible_constants(model: str, shapes: Mapping[str, Shape]) -> dict[str, Array]:
    """Anchors and the like, which would give no real boxes if they were noise."""
    return {
        name: seeded_array(name, shape, draw)
        for name, shape in shapes.items()
        for part, draw in _CONSTANTS.get(model, {}).items()
        if part in name
    }
