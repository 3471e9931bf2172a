"""A dlc_context, with the arguments of its last run."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dlc import _capi
from dlc._library import release_with
from dlc._operators import Array, Operator, Operators
from dlc._weights import Weights


def _address(array: Array) -> int:
    try:
        # Several times faster than `array.ctypes`.
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    except (TypeError, ValueError):  # The array is read-only, or empty.
        return array.ctypes.data


class Context:
    """One thread at a time may use it."""

    def __init__(self, weights: Weights, threads: int, seed: int) -> None:
        library = weights.library
        self._table = library.table
        self._error = _capi.ErrorMessage()
        self._handle = ctypes.c_void_p()
        self._error.check(
            self._table.create_context(
                weights.handle,
                threads,
                ctypes.byref(self._handle),
                ctypes.byref(self._error),
            )
        )
        # The closure keeps the library open until the context's threads are gone.
        release_with(
            self, lambda handle: library.table.destroy_context(handle), self._handle
        )

        entry = self._table.entries[_capi.FORWARD].contents
        inputs = (_capi.Tensor * entry.num_inputs)()
        outputs = (_capi.Tensor * entry.num_outputs)()
        self._inputs, self._outputs = list(inputs), list(outputs)
        for position, tensor in enumerate(self._inputs):
            tensor.dtype = entry.inputs[position].contents.dtype
        self._input_shapes: list[tuple[int, ...]] | None = None
        self._output_forms: list[tuple[tuple[int, ...], np.dtype[Any]]] = []

        # Built once, since a small model runs in less time than these take.
        self._run = self._table.run
        self._arguments = (self._handle, _capi.FORWARD, inputs, outputs)
        self._error_pointer = ctypes.byref(self._error)
        self._workspace_bytes = ctypes.c_size_t()

        # Earlier libraries have no random operators.
        if self._table.api_version >= 2:
            self._error.check(
                self._table.set_seed(self._handle, seed, self._error_pointer)
            )

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """`inputs` are contiguous, and have the model's types."""
        shapes = [array.shape for array in inputs]
        if shapes != self._input_shapes:
            self._set_shapes(shapes)
        outputs = [np.empty(*form) for form in self._output_forms]
        for tensor, array in zip(self._inputs, inputs):
            tensor.data = _address(array)
        for tensor, array in zip(self._outputs, outputs):
            tensor.data = _address(array)
        self._launch(inputs, outputs)
        return outputs

    def _launch(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
        self._error.check(self._run(*self._arguments, self._error_pointer))

    def _set_shapes(self, shapes: list[tuple[int, ...]]) -> None:
        self._input_shapes = None
        for tensor, shape in zip(self._inputs, shapes):
            # The library refuses a rank that is too large before it reads the shape.
            tensor.rank = len(shape)
            tensor.shape = shape[: _capi.MAX_RANK]
        self._error.check(
            self._table.query(
                *self._arguments,
                ctypes.byref(self._workspace_bytes),
                self._error_pointer,
            )
        )
        self._output_forms = [
            (tuple(tensor.shape[: tensor.rank]), _capi.DTYPES[tensor.dtype])
            for tensor in self._outputs
        ]
        self._input_shapes = shapes


class CallingContext(Context):
    """A context whose runs call Python functions."""

    def __init__(
        self,
        weights: Weights,
        threads: int,
        seed: int,
        functions: Mapping[str, Operator],
    ) -> None:
        super().__init__(weights, threads, seed)
        self._weights = weights
        self._workspace = np.empty(0, np.uint8)
        self._operators = Operators(functions)
        self._callback = _capi.OperatorFunction(self._operators.call)
        for op_type in functions:
            name = op_type.encode(errors="surrogateescape")
            self._error.check(
                self._table.register_operator(
                    self._handle, name, self._callback, None, self._error_pointer
                )
            )

    def _launch(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> None:
        # Python owns the working memory, so that views of it cannot dangle.
        if self._workspace.size < (size := self._workspace_bytes.value):
            self._workspace = np.empty(size, np.uint8)
            self._error.check(
                self._table.set_workspace(
                    self._handle, _address(self._workspace), size, self._error_pointer
                )
            )
        operators = self._operators
        operators.memory = (self._weights, self._workspace, inputs, outputs)
        try:
            status = self._run(*self._arguments, self._error_pointer)
            if operators.exception is not None:
                raise operators.exception
            self._error.check(status)
        finally:
            operators.memory = operators.exception = None
