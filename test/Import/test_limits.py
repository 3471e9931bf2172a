"""Hostile files are refused within ten seconds and 2 GB of address space."""

import functools
import gzip
import json
import resource
import struct
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest

from harness import stored
from harness.compiler import BUILD_DIR


def set_limits():
    # Seconds of CPU time, which a busy machine does not stretch.
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))


@pytest.fixture
def refusal(tmp_path):
    """The message for a file, which is given as the model or after --params."""

    def run(content, *before):
        path = tmp_path / "hostile"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        command = [BUILD_DIR / "bin" / "dlc", *before, path, "-o", tmp_path / "no.so"]
        result = subprocess.run(
            command, capture_output=True, text=True, preexec_fn=set_limits, check=False
        )
        path.unlink()
        assert result.returncode == 1, result.stderr[:2000]
        return result.stderr

    return run


def node(operator, *inputs, **attributes):
    edges = [[index, 0] for index in inputs]
    return {"op": operator, "name": "n", "inputs": edges, "attrs": attributes}


def graph(*nodes, head=None, shape=(2, 2)):
    first = node("null", __shape__=shape)
    return json.dumps({"nodes": [first, *nodes], "heads": [head or [len(nodes), 0]]})


def many_nodes():
    variable = '{"op":"null","name":"v","inputs":[]}'
    return f'{{"nodes":[{",".join([variable] * 1_000_001)}]}}'


def long_cycle():
    return graph(*(node("relu", (index + 1) % 50_000 + 1) for index in range(50_000)))


def zeros(shape):
    return graph(node("_zeros", shape=shape))


SYMBOLS = {
    "nodes": (many_nodes, "limit of 1,000,000 nodes"),
    "depth": (lambda: "[" * 10**7, "limit of 256 levels"),
    "depth_in_a_node": (lambda: '{"nodes":[' + '{"a":' * 10**6, "limit of 256 levels"),
    "values": (lambda: "[" + "0," * 12_000_000, "limit of 12,000,000 values"),
    "own_input": (lambda: graph(node("relu", 1)), "has a cycle"),
    "long_cycle": (long_cycle, "has a cycle"),
    "input": (lambda: graph(node("relu", 2**31 - 1)), "refers to node 2147483647"),
    "wide_input": (lambda: graph(node("relu", 2**64)), "two valid indices"),
    "head": (lambda: graph(head=[7, 0]), "refers to node 7"),
    "output": (lambda: graph(head=[0, 2**31 - 1]), "its output 2147483647 is used"),
    "outputs": (lambda: graph(node("split", 0, num_outputs=10**9)), "num_outputs"),
    "declared_rank": (lambda: graph(shape=[1] * 17), "limit of 16"),
    "declared_size": (lambda: graph(shape=[2**20, 2**20 + 1]), "limit of 2^40"),
    "rank": (lambda: zeros([1] * 17), "limit of 16"),
    "size": (lambda: zeros([2**20, 2**20 + 1]), "limit of 2^40"),
    "overflow": (lambda: zeros([2**40] * 16), "limit of 2^40"),
    "extent": (lambda: zeros([2**70]), "at most 2^40"),
}


@pytest.mark.parametrize("case", SYMBOLS)
def test_symbol_file(case, refusal):
    make, cause = SYMBOLS[case]
    assert cause in refusal(make())


def dense_record(*shape):
    fields = (0x112, 0, 1, stored.V2, 0, len(shape), *shape, 1, 0, 0)
    return struct.pack(f"<3QI2i{len(shape)}q3i", *fields)


def npy_header(shape):
    text = f"{{'descr': '<f4', 'fortran_order': True, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def sparse(count, *shape):
    nothing = np.zeros((0, *shape[1:]), "float32")
    array = stored.Sparse(shape, nothing, np.zeros(0, "int64"))
    return {f"w{index}": array for index in range(count)}


def zip_that_announces(size):
    file = bytearray(stored.as_zip({"w": np.zeros(1)}, zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", file, file.rindex(b"PK\1\2") + 24, size)
    return bytes(file)


EXPANDS = "expands past the limit of 512 MiB"
WEIGHTS = {
    "count": (struct.pack("<3Q", 0x112, 0, 2**60), "it announces"),
    "arrays": (struct.pack("<3Q", 0x112, 0, 2**20) + bytes(2**22), "limit of 1000000"),
    "name": (dense_record(0) + struct.pack("<2Q", 1, 2**62), "truncated"),
    "rank": (dense_record(*[1] * 17), "rank 17"),
    "data": (dense_record(2**20, 2**20), "truncated"),
    "size": (dense_record(2**20, 2**20 + 1), "limit of 2^40"),
    "npy_rank": (npy_header((1,) * 17), "limit of 16"),
    "npy_data": (npy_header((2**40,)), "truncated"),
    "npy_size": (npy_header((2**62, 4)), "limit of 2^40"),
    "sparse": (stored.as_list(sparse(1, 2**30, 2**10)), EXPANDS),
    "many_sparse": (stored.as_zip(sparse(50, 2**16, 2**10)), EXPANDS),
    "deflated": (zip_that_announces(2**32 - 2), EXPANDS),
}


@pytest.mark.parametrize("case", WEIGHTS)
def test_weights_file(case, model, refusal):
    content, cause = WEIGHTS[case]
    assert cause in refusal(content, model.symbol, "--params")


@functools.cache
def compressed_spaces():
    """16 MiB of them. Streams of gzip can be joined, so no more need compressing."""
    return gzip.compress(b" " * 2**24)


def archive_of_spaces(mebibytes):
    entry = tarfile.TarInfo("model-symbol.json")
    entry.size = (mebibytes << 20) + 512
    content = compressed_spaces() * (mebibytes // 16)
    start = gzip.compress(entry.tobuf(tarfile.GNU_FORMAT) + b"{".ljust(512))
    return start + content + gzip.compress(bytes(1024))


def test_symbol_file_past_its_size(refusal):
    assert "limit of 256 MiB" in refusal(archive_of_spaces(256))


def test_archive_bomb(refusal):
    assert EXPANDS in refusal(archive_of_spaces(16 * 1024))


def test_archive_of_countless_files(refusal):
    header = bytearray(tarfile.TarInfo("name").tobuf(tarfile.USTAR_FORMAT))
    blocks = []
    for index in range(100_001):
        # Digits and their complements, so that the checksum stays the same.
        digits = f"{index:06}{999_999 - index:06}".encode()
        header[4:16] = digits
        if not blocks:
            header[148:156] = b"%06o\0 " % (int(header[148:154], 8) + sum(digits))
        blocks.append(bytes(header))
    assert "limit of 100000 files" in refusal(b"".join(blocks))
