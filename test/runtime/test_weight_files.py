"""The runtime's reader, through a library whose outputs are its weights."""

import io
import os
import struct
import zipfile

import numpy as np
import pytest

import dlc
from harness import nn
from harness.compiler import compile_model
from harness.reference import save

MATRIX = np.array([[0, 0, 0], [1.5, 0, -2], [0, 0, 0], [0, 3, 0]], np.float32)
WEIGHTS = {
    "w0": MATRIX,
    "w1": np.array([-1, 2, 300], np.int32),
    "w2": np.linspace(-1, 1, 2**16).astype(np.float16),
    "w3": np.array([7, 2**31], np.int64),
}
CODES = ["f4", "f8", "f2", "u1", "i4", "i1", "i8", "b1", "i2", "u2", "u4", "u8"]
BFLOAT16 = 12
V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    module = nn.Module()
    for element, (name, array) in zip(
        ["f32", "i32", "f16", "i64"], WEIGHTS.items(), strict=True
    ):
        module.output(name, module.weight(*array.shape, element=element))
    folder = tmp_path_factory.mktemp("echo")
    return compile_model(save(module, folder), folder, "--runtime-weights")


def shape(extents):
    return struct.pack(f"<i{len(extents)}q", len(extents), *extents)


def type_of(array):
    return struct.pack("<i", CODES.index(array.dtype.str[1:]))


def dense(array, version=V2, code=None):
    start = {
        0: struct.pack(f"<{array.ndim + 1}I", array.ndim, *array.shape),
        V1: struct.pack("<I", V1) + shape(array.shape),
    }.get(version, struct.pack("<Ii", version, 0) + shape(array.shape))
    dtype = struct.pack("<i", code) if code else type_of(array)
    return start + struct.pack("<2i", 2, 1) + dtype + array.tobytes()


def sparse(values, *indices):
    """Row-sparse for one index array, and CSR for two."""
    values = np.array(values, np.float32)
    indices = [np.array(part, np.int64) for part in indices]
    return b"".join(
        [
            struct.pack("<Ii", V2, len(indices)),
            *(shape(values.shape), shape(MATRIX.shape), struct.pack("<3i", 1, 0, 0)),
            *(type_of(part) + shape(part.shape) for part in indices),
            *(part.tobytes() for part in [values, *indices]),
        ]
    )


def params(version=V2, **changes):
    """A change is an array, a record's bytes, or None to leave one out."""
    records = {
        name if ":" in name else f"arg:{name}": value
        for name, value in (WEIGHTS | changes).items()
        if value is not None
    }
    count = struct.pack("<Q", len(records))
    return b"".join(
        [
            *(struct.pack("<2Q", 0x112, 0), count),
            *(r if type(r) is bytes else dense(r, version) for r in records.values()),
            count,
            *(struct.pack("<Q", len(name)) + name.encode() for name in records),
        ]
    )


def npz(write=np.savez, **changes):
    file = io.BytesIO()
    write(file, **{k: v for k, v in (WEIGHTS | changes).items() if v is not None})
    return file.getvalue()


def sparse_npz(kind, **parts):
    """As MXNet 2.0 writes it, with no valid header before the format's name."""
    parts["shape"] = MATRIX.shape
    file = io.BytesIO(npz(w0=None, **{f"arg:w0/{k}": v for k, v in parts.items()}))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("arg:w0/format.npy", b"\x93NUMPY\1\0\4\0{'d\n" + kind)
    return file.getvalue()


def zip64():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 1)
        return npz()


CSR = {"data": [1.5, -2, 3], "indptr": [0, 0, 2, 2, 3], "indices": [0, 2, 1]}
GOOD = {
    "version 0": params(0),
    "version 1": params(V1),
    "version 2": params(V2),
    "version 3": params(V3),
    "row-sparse": params(w0=sparse(MATRIX[[1, 3]], [1, 3])),
    "csr": params(w0=sparse(*CSR.values())),
    "float64": params(w0=MATRIX.astype(np.float64)),
    "float16": params(w0=MATRIX.astype(np.float16)),
    "bfloat16": params(w0=dense(MATRIX.view("u2")[:, 1::2], code=BFLOAT16)),
    "narrow integers": params(
        w1=WEIGHTS["w1"].astype("i2"), w3=WEIGHTS["w3"].astype("u4")
    ),
    "extra arrays": params(
        empty=struct.pack("<I2i", V2, -1, 0),
        unknown=struct.pack("<I2i", V3, 0, -1),
        scalar=dense(np.array(1, "u8"), V3),
        **{"aux:w0": MATRIX},
    ),
    "npz": npz(notes=np.array("text"), records=np.zeros(2, "i4,f4")),
    "npz in Fortran order": npz(w0=np.asfortranarray(MATRIX)),
    "big-endian npz": npz(w0=MATRIX.astype(">f8"), w1=WEIGHTS["w1"].astype(">i4")),
    "zip64": zip64(),
    "csr npz": sparse_npz(b"csr", **CSR),
    "row-sparse npz": sparse_npz(b"row_sparse", data=MATRIX[[1, 3]], indices=[1, 3]),
}


@pytest.mark.parametrize("name", GOOD)
def test_reads(library, name):
    # At an odd address.
    outputs = dlc.load(library, params=memoryview(b"?" + GOOD[name])[1:])()
    for key, array in WEIGHTS.items():
        np.testing.assert_array_equal(outputs[key], array, strict=True)


def test_reads_a_sparse_array_of_zeros(library):
    for record in (sparse(np.zeros((0, 3)), []), sparse([], [], [])):
        assert not dlc.load(library, params=params(w0=record))()["w0"].any()


def test_rounds_to_float16_as_numpy_does(library):
    halves = np.arange(2**16, dtype="u2").view("f2")
    with np.errstate(all="ignore"):
        exact = halves.astype("f8")
        ties = (exact + np.roll(exact, -1).clip(-65536, 65536)) / 2
        for values in (exact, ties, ties * (1 + 2**-40), ties * (1 - 2**-40)):
            loaded = dlc.load(library, params=params(w2=values))()["w2"]
            np.testing.assert_array_equal(loaded, values.astype("f2"))


def test_widens_float16_exactly(library):
    special = [0, 1, 0x3FF, 0x400, 0x3555, 0x7BFF, 0x7C00, 0x7E00]
    halves = np.array([*special, 0x8001, 0x8000, 0xC100, 0xFC00], "u2").view("f2")
    loaded = dlc.load(library, params=params(w0=halves.reshape(4, 3)))()["w0"]
    assert loaded.tobytes() == halves.astype("f4").tobytes()


def replace(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


HUGE = struct.pack("<Q", 2**62)
BAD = {
    "the file is empty": b"",
    "it is not a .params or .npz file": b'{"nodes": []}',
    "run 'git lfs pull'": b"version https://git-lfs",
    "it lacks the weight 'w1'": params(w1=None),
    "it lacks 2 of the model's 4 weights, such as 'w0'": npz(w0=None, w3=None),
    "'w0': it has shape (3, 4), but must have (4, 3)": params(w0=MATRIX.T),
    "'w0': it has type int8, but must have a float": params(w0=MATRIX.astype("i1")),
    "'w1': it has type float64, but must have int32": params(w1=np.ones(3)),
    "'w3': it holds a uint64 that is too large": params(w3=np.full(2, 2**63, "u8")),
    "two different arrays for 'w0'": params(**{"aux:w0": MATRIX + 1}),
    "too short for the 4611686018427387904 arrays": replace(params(), 16, HUGE),
    "array 1 of 4: unknown kind of storage 9": replace(params(), 28, b"\x09"),
    "array 1 of 4: rank 17 is outside": replace(params(), 32, b"\x11"),
    "array 1 of 4: its size overflows": replace(params(), 36, HUGE),
    "array 1 of 4: it has a negative extent": replace(params(), 43, b"\xff"),
    "array 1 of 4: unknown type code 13": params(w0=dense(MATRIX, code=13)),
    "array 3 of 4: the file ends inside its data": params()[:1000],
    "it has 4 arrays but 0 names": params()[: -4 * 14 - 8] + bytes(8),
    "the index 4 on an axis of 4": params(w0=sparse(MATRIX[:1], [4])),
    "the index -1 on an axis of 3": params(w0=sparse([1], [0, 1, 1, 1, 1], [-1])),
    "'w0': it is sparse, and its parts": params(w0=sparse([1], [0, 9, 1, 1, 1], [0])),
    "do not fit together": sparse_npz(b"row_sparse", indices=np.zeros(0, "i8")),
    "array 'w0': it is compressed": npz(np.savez_compressed),
    "array 'w0': type '<c8' is not supported": npz(w0=MATRIX.astype("c8")),
    "array 'w2': it is damaged: its checksum": replace(npz(), 5000, b"flip"),
    "the archive is truncated": npz()[:-1],
}


@pytest.mark.parametrize("message", BAD)
def test_refuses(library, message, capfd):
    with pytest.raises(dlc.WeightsError) as raised:
        dlc.load(library, params=BAD[message])
    assert message in str(raised.value)
    assert capfd.readouterr() == ("", "")


def test_refuses_every_truncation(library):
    file = GOOD["csr"]
    for size in [*range(260), *range(len(file) - 130, len(file))]:
        with pytest.raises(dlc.WeightsError):
            dlc.load(library, params=file[:size])


@pytest.mark.parametrize("name", ["absent", ".", "pipe", "empty"])
def test_names_a_path_that_it_cannot_read(library, name, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "empty").touch()
    with pytest.raises(dlc.WeightsError, match=f"cannot load '{tmp_path / name}': "):
        dlc.load(library, params=tmp_path / name)
