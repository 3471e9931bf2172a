"""Mathematical operators where MXNet's CPU build cannot judge."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from harness.accuracy import OPERATOR_TOLERANCE, relative_error
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_model, run_library
from harness.graph import H, N, W, data, given, op
from harness.seeded import seeded_array


def build(folder, *heads):
    """A function from the inputs, in the order of their use, to the outputs."""
    model = save_checkpoint(folder, *heads, numpy_shapes=True)
    library = compile_model(
        model.symbol, folder, shapes=model.runtime_shapes, precision="highest"
    )

    def run(*arrays):
        inputs = model.inputs | dict(zip(model.inputs, arrays, strict=False))
        return list(run_library(library, inputs).values())

    return run


def doubles(*shape):
    return seeded_array(str(shape), shape, dtype="float64")


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    assert relative_error(actual, expected) <= OPERATOR_TOLERANCE["highest"]


def hard_matrices(rows, columns):
    """Without full rank, with repeated values, graded, huge and tiny."""
    x = doubles(rows, columns)
    plain = [x, x[:, :1] * x[:1], np.ones_like(x), np.eye(rows, columns), x * 0]
    return np.array([*plain, x * np.logspace(0, -30, columns), x * 1e200, x * 1e-200])


def assert_factors(product, original, *orthonormal):
    scales = np.abs(original).max((1, 2), keepdims=True) + 1e-300
    assert_allclose(product / scales, original / scales, atol=1e-12)
    for rows in orthonormal:
        assert np.abs(rows @ rows.swapaxes(1, 2) - np.eye(rows.shape[1])).max() < 1e-12


def test_decompositions_of_hard_matrices(tmp_path):
    wide = data(N(2), H(3), W(4), dtype="float64")
    square = data(N(2), H(3), H(3), dtype="float64")
    heads = op._npi_svd(wide).outputs(3) + op._linalg_gelqf(wide).outputs(2)
    run = build(tmp_path, *heads, *op._npi_eigh(square).outputs(2))
    for rows, columns in [(1, 1), (2, 2), (5, 9), (40, 40), (33, 70)]:
        a, half = hard_matrices(rows, columns), hard_matrices(rows, rows)
        symmetric = half + half.swapaxes(1, 2)
        u, sizes, v, q, lower, values, vectors = run(a, symmetric)

        assert_factors(u * sizes[:, None] @ v, a, u, v)
        assert (sizes >= 0).all() and (np.diff(sizes) <= 0).all()
        assert_factors(lower @ q, a, q)
        assert not np.triu(lower, 1).any()
        product = vectors * values[:, None] @ vectors.swapaxes(1, 2)
        assert_factors(product, symmetric, vectors)
        assert (np.diff(values) >= 0).all()


def test_matrices_without_an_answer(tmp_path):
    a = given([[[1, 2], [2, 4]], [[1, np.nan], [np.inf, 1]], [[4, 0], [0, 1]]])
    heads = [op._linalg_inverse(a), op._linalg_potrf(a), op._npi_eigvalsh(a)]
    heads += [op._npi_pinv_scalar_rcond(a, rcond=1e-6), op._linalg_det(a)]
    inverse, factor, values, pseudo, determinant = build(tmp_path, *heads)()
    assert np.isnan(inverse[:2]).all() and np.isnan(factor[:2]).all()
    assert np.isnan(values[1]).all() and np.isnan(pseudo[1]).all()
    assert_close(pseudo[0], np.array([[1, 2], [2, 4]]) / 25)
    assert_array_equal(determinant, [0, np.nan, 4])
    assert_array_equal([inverse[2], factor[2]], [np.diag([0.25, 1]), np.diag([2, 1])])


def test_norms_that_mxnet_refuses(tmp_path):
    tall = data(5, N(2), 3, dtype="float64")
    heads = [op._npi_norm(tall, ord=order, axis=(0, 2)) for order in (2, -2)]
    heads += [op._npi_norm(tall, ord=order, axis=(0,)) for order in ("inf", "-inf")]
    x = doubles(5, 2, 3)
    expected = [np.linalg.norm(x, order, (0, 2)) for order in (2, -2)]
    expected += [np.linalg.norm(x, order, 0) for order in (np.inf, -np.inf)]
    for actual, wanted in zip(build(tmp_path, *heads)(x), expected, strict=True):
        assert_close(actual, wanted)


def test_fourier_transforms(tmp_path):
    real, pairs = data(N(2), W(4), dtype="float64"), data(N(2), H(8), dtype="float64")
    run = build(
        tmp_path, op._contrib_fft(real), op._contrib_ifft(pairs, compute_size=8)
    )
    for size in (1, 2, 7, 64, 90, 1001):
        x, z = doubles(3, size), doubles(3, 2 * size)
        forward, backward = run(x, z)
        assert_allclose(forward.view(complex), np.fft.fft(x), atol=1e-11)
        assert_allclose(backward, np.fft.ifft(z.view(complex)).real * size, atol=1e-11)


def test_count_sketch(tmp_path):
    positions, signs = [3, 0, 3, 1, 0], [1, -1, -1, 1, 1]
    head = op._contrib_count_sketch(
        data(N(2), 5), given([positions]), given([signs]), out_dim=4
    )
    x = seeded_array("x", (3, 5))
    [sketch] = build(tmp_path, head)(x)
    assert_close(sketch, x * signs @ np.eye(4)[positions])


def test_updates_that_mxnet_makes_only_in_place(tmp_path):
    w, g, history, per_row = data(3, 4), data(3, 4), data(3, 4), data(3, 1)
    settings = {"lr": 0.5, "rescale_grad": 2, "clip_gradient": 1.5, "epsilon": 0.25}
    skipped = [
        op._adamw_update(w, g, g, history, given([scale]), lr=1, eta=1, wd=0.5)
        for scale in (0, np.inf, np.nan)
    ]
    run = build(
        tmp_path,
        op._sparse_adagrad_update(w, g, history, **settings),
        op._contrib_group_adagrad_update(w, g, per_row, **settings),
        *skipped,
    )
    w, g, history = (seeded_array(name, (3, 4)) for name in "wgh")
    history, per_row = history**2, np.float32([[0], [1], [2]])
    plain, grouped, *unchanged = run(w, g, history, per_row)

    g = np.clip(2 * g, -1.5, 1.5)
    assert_close(plain, w - 0.5 * g / np.sqrt(history + g**2 + 0.25))
    squares = (g**2).mean(1, keepdims=True)
    assert_close(grouped, w - 0.5 * g / np.sqrt(per_row + squares + 0.25))
    assert_array_equal(unchanged, [w] * 3)


def test_values_that_mxnet_would_read_past_an_array_for(tmp_path):
    scores, labels = given(np.zeros((2, 3, 2))), given([[1], [2], [1]])
    loss = op.CTCLoss(scores, labels, given([1, 2, 99]), use_data_lengths=True)
    counts = op._histogram(given([0, 1, 2, 2, 3, np.nan]), given([0, 1, 2]))
    loss, counts = build(tmp_path, loss, counts)()
    assert_close(loss, -np.log([1 / 2, np.nan, 3 / 4]))
    assert counts.tolist() == [1, 3]
