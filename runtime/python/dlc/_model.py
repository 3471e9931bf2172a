"""A compiled model as a Python function."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dlc import _capi
from dlc._context import CallingContext, Context
from dlc._errors import Error, InputError, WeightsError
from dlc._library import OpenLibrary
from dlc._operators import Array, Operator
from dlc._weights import Params, Weights

_MAX_INT32 = 2**31 - 1
_NUM_SEEDS = 2**64
# Between the seeds of a model's contexts; far from any seed that people choose.
_SEED_STEP = 0xD1B54A32D192ED03


@dataclass(frozen=True)
class TensorInfo:
    """What a model expects of an input or a weight, or promises of an output."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...]
    """A run-time extent appears as text: "N", "H - 2"."""
    flattened: bool
    """Whether any shape does whose rows have `shape[1]` elements."""


def _describe(info: _capi.TensorInfo) -> TensorInfo:
    shape = tuple(
        _capi.decode(text) if extent == _capi.RUNTIME_EXTENT else extent
        for extent, text in zip(info.shape[: info.rank], info.extents[: info.rank])
    )
    flattened = bool(info.flags & _capi.TENSOR_FLATTENED)
    return TensorInfo(
        _capi.decode(info.name), _capi.DTYPES[info.dtype], shape, flattened
    )


def _to_array(value: ArrayLike, info: TensorInfo) -> Array:
    """Copies only what is not contiguous, and converts only what has no type."""
    array = np.asarray(value, order="C")
    if array.dtype == info.dtype:
        return array
    if not hasattr(value, "dtype") and np.can_cast(
        array.dtype, info.dtype, "same_kind"
    ):
        return np.array(value, info.dtype)
    raise InputError(
        f"input '{info.name}' has type {array.dtype}, but must have {info.dtype}"
    )


class Model:
    """Call it with its inputs, by name or in order, to get a dict of outputs.

    Any number of threads may call it at once, also after a fork. Calls that
    overlap each get their own threads and working memory.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        threads: int = 0,
        *,
        params: Params | None = None,
        operators: Mapping[str, Operator] | None = None,
        seed: int = 0,
    ) -> None:
        if not 0 <= seed < _NUM_SEEDS:
            raise InputError(f"the seed is {seed}, but must be from 0 to 2**64 - 1")
        if not 0 <= threads <= _MAX_INT32:
            raise InputError(f"cannot run on {threads} threads")
        library = OpenLibrary(Path(path))
        table = library.table
        entry = table.entries[_capi.FORWARD].contents
        self.name = _capi.decode(table.name)
        self.cpu = _capi.decode(table.cpu)
        self.precision = _capi.decode(table.precision)
        self.inputs = tuple(
            _describe(p.contents) for p in entry.inputs[: entry.num_inputs]
        )
        self.outputs = tuple(
            _describe(p.contents) for p in entry.outputs[: entry.num_outputs]
        )
        self.weights: tuple[TensorInfo, ...] = ()
        self.operators: tuple[str, ...] = ()
        if table.api_version >= 2:
            self.weights = tuple(
                _describe(p.contents) for p in table.weights[: table.num_weights]
            )
            self.operators = tuple(
                map(_capi.decode, table.operators[: table.num_operators])
            )
        if params is not None and not self.weights:
            raise WeightsError(
                f"model '{self.name}' loads no weights: those that it has are "
                "compiled in; compile it with --runtime-weights"
            )

        self._input_names = dict.fromkeys(info.name for info in self.inputs).keys()
        self._output_names = [info.name for info in self.outputs]
        self._threads = threads
        self._seeds = itertools.count(int(seed), _SEED_STEP)
        self._functions = {
            op_type: function
            for op_type, function in (operators or {}).items()
            if op_type in self.operators
        }
        self._lacks_weights = params is None and bool(self.weights)
        # Taking from a list is atomic. A lock could be left held by a fork.
        self._resources: tuple[Weights, list[Context]] | None = None
        if not self._lacks_weights:
            weights = Weights(library, params)
            self._resources = (weights, [self._create_context(weights)])

    def _create_context(self, weights: Weights) -> Context:
        seed = next(self._seeds) % _NUM_SEEDS
        if self._functions:
            return CallingContext(weights, self._threads, seed, self._functions)
        return Context(weights, self._threads, seed)

    def __call__(self, /, *ordered: ArrayLike, **named: ArrayLike) -> dict[str, Array]:
        if ordered or named.keys() != self._input_names:
            named = self._name_inputs(ordered, named)
        inputs = [_to_array(named[info.name], info) for info in self.inputs]

        resources = self._resources
        if resources is None:
            if self._lacks_weights:
                raise WeightsError(
                    f"model '{self.name}' was compiled without its weights; "
                    "open it with dlc.load(path, params=FILE)"
                )
            raise Error("the model is closed")
        weights, idle_contexts = resources
        try:
            context = idle_contexts.pop()
        except IndexError:
            context = self._create_context(weights)
        try:
            return dict(zip(self._output_names, context.run(inputs)))
        finally:
            idle_contexts.append(context)

    def _name_inputs(
        self, ordered: tuple[ArrayLike, ...], named: dict[str, ArrayLike]
    ) -> dict[str, ArrayLike]:
        names = list(self._input_names)
        if len(ordered) > len(names):
            raise InputError(
                f"{len(ordered)} inputs were given, but the model has {names}"
            )
        inputs = dict(zip(names, ordered))
        for name, value in named.items():
            if name not in names:
                raise InputError(f"the model has no input '{name}'; it has {names}")
            if name in inputs:
                raise InputError(f"input '{name}' is given twice")
            inputs[name] = value
        for name in names:
            if name not in inputs:
                raise InputError(f"input '{name}' is missing")
        return inputs

    def close(self) -> None:
        """Frees threads, memory and the library, once calls under way have ended."""
        self._resources = None

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        inputs = list(self._input_names)
        return f"<dlc.Model {self.name}: {inputs} -> {self._output_names}>"


def load(
    path: str | os.PathLike[str],
    threads: int = 0,
    *,
    params: Params | None = None,
    operators: Mapping[str, Operator] | None = None,
    seed: int = 0,
) -> Model:
    """Opens a library that dlc wrote. `threads=0` means one for each CPU.

    `params` is the path or the contents of a weights file, for a library that
    loads one. `operators` has a function for each op_type of the model's Custom
    nodes. `seed` decides what random operators draw.
    """
    return Model(path, threads, params=params, operators=operators, seed=seed)
