"""Weights in the forms that `params` does not write: sparse, bfloat16, and zipped."""

import io
import struct
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from harness.graph import DTYPE_CODES
from harness.seeded import Array

V2, V3 = 0xF993FAC9, 0xF993FACA
_CODES = DTYPE_CODES | {"int16": 8, "uint16": 9, "uint32": 10, "uint64": 11}


@dataclass(frozen=True)
class BFloat16:
    """The upper halves of float32 values."""

    halves: Array


@dataclass(frozen=True)
class Sparse:
    """With `indptr` a CSR matrix, and without it a row-sparse array."""

    shape: tuple[int, ...]
    data: Array
    indices: Array
    indptr: Array | None = None


Stored = Array | BFloat16 | Sparse


def bfloat16(array: Array) -> BFloat16:
    return BFloat16((array.view("uint32") >> 16).astype("uint16"))


def row_sparse(array: Array) -> Sparse:
    rows = np.flatnonzero(array.reshape(len(array), -1).any(axis=1))
    return Sparse(array.shape, array[rows], rows)


def csr(array: Array) -> Sparse:
    rows, columns = array.nonzero()
    indptr = np.searchsorted(rows, np.arange(len(array) + 1))
    return Sparse(array.shape, array[rows, columns], columns, indptr)


def _shape(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"<i{len(shape)}q", len(shape), *shape)


def _code(array: Array) -> bytes:
    return struct.pack("<i", _CODES[array.dtype.name])


def _record(array: Stored) -> bytes:
    cpu = struct.pack("<2i", 1, 0)
    if isinstance(array, BFloat16):
        code, array = struct.pack("<i", 12), array.halves
    elif isinstance(array, Sparse):
        parts = [part for part in (array.indptr, array.indices) if part is not None]
        fields = [struct.pack("<i", len(parts)), _shape(array.data.shape)]
        fields += [_shape(array.shape), cpu, _code(array.data)]
        fields += [_code(part) + _shape(part.shape) for part in parts]
        return b"".join(fields + [part.tobytes() for part in (array.data, *parts)])
    else:
        code = _code(array)
    return bytes(4) + _shape(array.shape) + cpu + code + array.tobytes()


def as_list(arrays: Mapping[str, Stored], version: int = V2) -> bytes:
    """A .params file of MXNet 1."""
    fields = [struct.pack("<3Q", 0x112, 0, len(arrays))]
    fields += [struct.pack("<I", version) + _record(a) for a in arrays.values()]
    fields += [struct.pack("<Q", len(arrays))]
    fields += [struct.pack("<Q", len(key)) + key for key in map(str.encode, arrays)]
    return b"".join(fields)


def as_npy(array: Array | BFloat16) -> bytes:
    if isinstance(array, BFloat16):
        return as_npy(array.halves).replace(b"<u2", b"<b2", 1)
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def _format_npy(name: str) -> bytes:
    """With the malformed header that MXNet 2 gives it."""
    header = f"{{'descr': '|s{len(name)}"
    header += "{'descr': '<i8', 'fortran_order': False, 'shape': (), }"
    return b"\x93NUMPY\1\0" + struct.pack("<H", 118) + f"{header:117}\n{name}".encode()


def as_zip(arrays: Mapping[str, Stored], method: int = zipfile.ZIP_STORED) -> bytes:
    """A .params file of MXNet 2."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, array in arrays.items():
            if not isinstance(array, Sparse):
                archive.writestr(f"{name}.npy", as_npy(array))
                continue
            for part, content in vars(array).items():
                if content is not None:
                    archive.writestr(f"{name}/{part}.npy", as_npy(np.asarray(content)))
            kind = "row_sparse" if array.indptr is None else "csr"
            archive.writestr(f"{name}/format.npy", _format_npy(kind))
    return file.getvalue()
