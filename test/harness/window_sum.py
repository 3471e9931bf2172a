"""The hand-written model of test/runtime/fixtures, for tests without the compiler."""

import subprocess
from pathlib import Path

import numpy as np

from harness.compiler import BUILD_DIR
from harness.seeded import Array


def build(folder: Path, name: str = "window", factor: int = 2, *variant: str) -> Path:
    """Writes NAME.so and NAME.h. `variant` is a CPU, "tsan" or "custom"."""
    tool = BUILD_DIR / "test" / "bin" / "make-window-sum"
    subprocess.run([tool, folder / name, name, str(factor), *variant], check=True)
    return folder / f"{name}.so"


def make_inputs(rows: int = 5, width: int = 7) -> dict[str, Array]:
    """Whole numbers, so that results are exact."""
    data = np.arange(rows * width, dtype=np.float32).reshape(rows, width) % 101
    return {"data": data, "bias": np.arange(rows, dtype=np.int32) - 2}


def assert_correct(outputs, inputs: dict[str, Array], factor: int = 2) -> None:
    scaled = factor * inputs["data"]
    bias = inputs["bias"][:, None].astype(np.float32)
    sums = scaled[:, :-2] + scaled[:, 1:-1] + scaled[:, 2:] + bias
    assert list(outputs) == ["sums", "first"]
    np.testing.assert_array_equal(outputs["sums"], sums, strict=True)
    np.testing.assert_array_equal(outputs["first"], scaled[:, 0], strict=True)
