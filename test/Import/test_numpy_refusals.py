"""Nodes of NumPy mode that are refused, and what is said of them."""

import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import input_options
from harness.graph import data, op

X, ROW = data(2, 6), data(6)
POSITIONS, MASK = data(2, dtype="int64"), data(2, dtype="bool")


def einsum(subscripts, *inputs):
    return op._npi_einsum(*inputs, subscripts=subscripts, num_args=len(inputs))


FAULTS = {
    "depends on the values of its input": op._npi_unique(X),
    "with positions in a tensor": op._npi_delete(X, POSITIONS),
    "with a mask of bool": op._npi_advanced_indexing(X, MASK),
    "it takes only integers": op._npi_bitwise_and(X, X),
    "MXNet does not implement it": op._np_sum(X, initial=1),
    "elements to choose from": op._np_max(op._npi_broadcast_to(X, shape=(0, 2, 6))),
    "attribute 'order' is 'F'": op._np_reshape(X, newshape=(6, 2), order="F"),
    "nothing below -1": op._np_reshape(X, newshape=(-2, 6)),
    "an axis that -3 drops": op._npx_reshape(X, newshape=(-3, -1)),
    "an axis that -6 splits": op._npx_reshape(X, newshape=(-6, 4, 1, -1)),
    "-1 could be anything": op._npx_reshape(X, newshape=(0, -1)),
    "too few axes": op._npx_reshape(X, newshape=(-5, -2)),
    "axis 0 of the second operand": op._npi_matmul(X, data(1, 3)),
    "axis 0 of input 1": einsum("ij,i", X, ROW),
    "the node has 2 inputs": einsum("ij", X, X),
    "only letters and one '...'": einsum("...i...", X),
    "the result's letters must be the inputs'": einsum("ij->ii", X),
    "must keep the axes of '...'": einsum("...i->i", X),
    "a pair of sizes for each axis": op._npi_pad(X, pad_width=((1, 2), (3,))),
    "the number of places for 'int_ind'": op._npi_delete(ROW, int_ind=6),
    "the limit is 38 digits": op._npi_around(X, decimals=10**9),
    "it must be from 0 to 33": op._npi_diff(X, n=10**9),
    "is negative": op._npi_eye(N=-1),
}


@pytest.mark.parametrize("message", FAULTS)
def test_fault(message, refusal, tmp_path):
    heads = FAULTS[message], op._np_copy(X)
    model = save_checkpoint(tmp_path, *heads, numpy_shapes=True)
    assert message in refusal(model.symbol, *input_options(model.fixed_shapes))


def test_square_root_of_integers_from_mxnet_2(emit, refusal, tmp_path):
    model = save_checkpoint(tmp_path, op._npi_sqrt(POSITIONS), numpy_shapes=True)
    options = input_options(model.fixed_shapes)
    assert "sqrt" in emit("nn", model.symbol, *options)
    model.symbol.write_text(model.symbol.read_text().replace("10901", "20000"))
    assert "cast the input to float32" in refusal(model.symbol, *options)
