"""Mathematical nodes that are refused, and what is said of them."""

import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import input_options
from harness.graph import H, data, op

X, TALL, WHOLE = data(3, 3), data(4, 3), data(3, 3, dtype="int32")

FAULTS = {
    "columns of a square matrix is 3, but must be 4": op._linalg_potrf(TALL),
    "the size of B that meets A is 4, but must be 3": op._linalg_trsm(X, TALL),
    "the number of columns is 3": op._npi_svd(TALL),
    "must have at least 2 axes": op._linalg_det(data(3)),
    "takes floating-point numbers": op._linalg_inverse(WHOLE),
    "the last axis holds the columns": op._linalg_gemm2(X, X, axis=-1),
    "the length of the diagonal": op._linalg_extractdiag(X, offset=3),
    "4 elements do not fill a triangle": op._linalg_maketrian(data(4)),
    "cannot be left to run time": op._linalg_maketrian(data(H(3))),
    "only a matrix has a nuclear norm": op._npi_norm(X, axis=(0,), flag=2),
    "'scale' is '-1', but it must not be negative": op._random_normal_like(X, scale=-1),
    "'shape' must give a size": op._random_uniform(),
    "past the limit of 2^40 elements": op._sample_poisson(X, shape=(2**30, 2**30)),
    "past the limit of 16": op._sample_poisson(X, shape=(1,) * 15),
    "need dtype int64": op._random_randint(low=0, high=2**32, shape=3),
    "things to choose from": op._npi_choice(X, a=None, size=10, replace=False),
    "there are only 3 classes": op._sample_unique_zipfian(range_max=3, shape=(1, 4)),
    "the parameters have shape (3, 3)": op._npi_weibull(X, size=3),
    "it must have 1 numbers": op.multi_sgd_update(X, X, lrs=(1, 2), wds=(0,)),
    "attribute 'lr' is missing": op.sgd_update(X, X),
    "input 3, the var, is missing": op.adam_update(X, X, X, lr=1),
    "no earlier value": op.all_finite(X, init_output=False),
    "a lower and an upper bound": op._histogram(X, bin_cnt=2, range=(1, 0)),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faulty_node(cause, tmp_path, refusal):
    head = FAULTS[cause]
    model = save_checkpoint(tmp_path, head, op.relu(X))
    message = refusal(model.symbol, *input_options(model.runtime_shapes))
    assert f"node '{head.node.op.lower()}'" in message
    assert cause in message
