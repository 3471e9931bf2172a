"""Runs models that dlc compiled.

model = dlc.load("model.so", threads=2)
outputs = model(data=x)  # A dict of arrays, in output order.
"""

from dlc._errors import (
    Error,
    InputError,
    LoadError,
    OutOfMemoryError,
    UnsupportedCpuError,
    WeightsError,
)
from dlc._model import Model, TensorInfo, load
from dlc._operators import Node

__all__ = [
    "Error",
    "InputError",
    "LoadError",
    "Model",
    "Node",
    "OutOfMemoryError",
    "TensorInfo",
    "UnsupportedCpuError",
    "WeightsError",
    "load",
]
