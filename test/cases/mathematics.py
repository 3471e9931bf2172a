"""Linear algebra, optimizer updates, densities and losses."""

from harness.graph import H, N, T, W, data, given, op
from harness.matrices import needing_pivots, regular
from harness.seeded import exactly, integers, uniform

SQUARE = data(N(2), H(4), H(4), draw=regular)
MIXED = data(N(2), H(4), H(4), draw=needing_pivots)
WIDE = data(N(2), H(4), W(5))


def positive(*shape):
    return data(*shape, draw=uniform(0.2, 0.9))


def update(operator, states, *more, **attributes):
    """MXNet overwrites the states, so every update has tensors of its own."""
    inputs = [data(T(5)), data(T(5)), *[positive(T(5)) for _ in range(states)]]
    return getattr(op, operator)(*inputs, *more, **attributes)


def mixed_precision(states):
    halves = [data(T(5), dtype="float16") for _ in ("weight", "grad")]
    return halves + [positive(T(5)) for _ in range(states + 1)]


def shaped(updated, dtype="float32"):
    """MXNet learns the shapes of a multiple update only from its users."""
    return op.elemwise_add(updated, data(T(5), dtype=dtype, draw=exactly(0)))


TWO_WEIGHTS = op.multi_mp_sgd_mom_update(
    *mixed_precision(1),
    *mixed_precision(1),
    lrs=(0.5, 0.25),
    wds=(0, 0.5),
    momentum=0.5,
    num_weights=2,
)
STEP = {"lr": 0.5, "wd": 0.25, "rescale_grad": 2}
CLIPPED = STEP | {"clip_gradient": 1}
SAMPLES, COUNTS = positive(N(2), W(3)), data(N(2), W(3), draw=integers(0, 6))
FIRST, SECOND = positive(N(2)), positive(N(2))
SCORES = data(T(6), N(3), 4)

CASES = {
    "products": [
        op._linalg_gemm(SQUARE, WIDE, WIDE, transpose_a=True, alpha=2, beta=-1),
        op._linalg_gemm2(WIDE, WIDE, transpose_b=True, axis=0),
        op._linalg_syrk(WIDE, transpose=True),
        op._linalg_trmm(SQUARE, WIDE, lower=False),
        op.khatri_rao(data(N(2), 3), data(H(4), 3), num_args=2),
    ],
    "diagonals": [
        op._linalg_sumlogdiag(SQUARE),
        op._linalg_extractdiag(MIXED, offset=-1),
        op._linalg_makediag(SAMPLES, offset=1),
        op._linalg_extracttrian(MIXED, lower=False),
        op._linalg_maketrian(data(N(2), 6), offset=-1),
    ],
    "systems": [
        op._linalg_potrf(SQUARE),
        op._linalg_potri(SQUARE),
        op._linalg_trsm(SQUARE, WIDE, transpose=True, alpha=3),
        op._linalg_inverse(MIXED),
        op._linalg_det(MIXED),
        *op._linalg_slogdet(MIXED).outputs(2),
        op._npi_solve(MIXED, WIDE),
        op._npi_tensorinv(data(2, 2, 4)),
        op._npi_tensorsolve(data(4, 2, 2), data(2, 2), a_axes=(0,)),
    ],
    "decompositions": [
        *op._linalg_gelqf(WIDE).outputs(2),
        *op._linalg_syevd(MIXED).outputs(2),
        *op._npi_svd(WIDE).outputs(3),
        op._npi_eigvalsh(MIXED, UPLO="U"),
        op._npi_pinv_scalar_rcond(data(N(2), W(5), H(4)), rcond=0.3),
        op._npi_norm(WIDE, keepdims=False, flag=2),
        op._npi_norm(WIDE, keepdims=True, axis=(1,), ord=3),
    ],
    "updates": [
        update("sgd_update", 0, lr=0.5),
        update("sgd_mom_update", 1, momentum=0.9, **CLIPPED),
        update("nag_mom_update", 1, momentum=0.9, **STEP),
        update("signsgd_update", 0, **STEP),
        update("signum_update", 1, momentum=0.5, wd_lh=0.1, **STEP),
        update("adam_update", 2, **CLIPPED),
        update("_adamw_update", 2, given([2]), lr=0.5, eta=0.5, wd=0.25),
        update("lamb_update_phase1", 2, t=3, wd=0.25),
        update("lamb_update_phase2", 0, given([3]), given([2]), lr=0.5),
        update("rmsprop_update", 1, clip_weights=1, **CLIPPED),
        update("rmspropalex_update", 3, gamma1=0.2, epsilon=1, **STEP),
        update("ftrl_update", 2, **CLIPPED),
        update("ftml_update", 3, t=2, **STEP),
    ],
    "updates_of_many": [
        shaped(TWO_WEIGHTS[0], "float16"),
        shaped(TWO_WEIGHTS[1], "float16"),
        shaped(update("preloaded_multi_sgd_update", 0, given([0.5]), given([0.25]))),
        shaped(
            update("_multi_lamb_update", 2, learning_rates=(1,), wds=(0,), step_count=1)
        ),
        op.multi_lars(FIRST, SECOND, FIRST, SECOND, eta=0.5, eps=0.1),
        op.multi_sum_sq(WIDE, FIRST, num_arrays=2),
        op.all_finite(WIDE),
        op.multi_all_finite(WIDE, given([1, float("inf")]), num_arrays=2),
    ],
    "densities": [
        op._random_pdf_uniform(SAMPLES, given([0, -1]), SECOND),
        op._random_pdf_normal(SAMPLES, FIRST, SECOND),
        op._random_pdf_gamma(SAMPLES, FIRST, SECOND, is_log=True),
        op._random_pdf_exponential(SAMPLES, FIRST),
        op._random_pdf_poisson(COUNTS, FIRST),
        op._random_pdf_negative_binomial(COUNTS, FIRST, SECOND),
        op._random_pdf_generalized_negative_binomial(COUNTS, FIRST, SECOND),
        op._random_pdf_dirichlet(SAMPLES, positive(W(3))),
        op.erfinv(SAMPLES),
        *op._histogram(COUNTS, bin_cnt=4, range=(1, 5)).outputs(2),
    ],
    "losses": [
        op.softmax_cross_entropy(SAMPLES, data(N(2), draw=integers(0, 3))),
        *op._contrib_hawkesll(
            positive(N(2), 3),
            positive(3),
            positive(3),
            positive(N(2), 3),
            SAMPLES,
            data(N(2), W(3), dtype="int32", draw=integers(0, 3)),
            given([3, 2]),
            given([4, 5]),
        ).outputs(2),
    ],
    "ctc": [
        op.CTCLoss(SCORES, given([[1, 1, 2], [3, 0, 0], [0, 0, 0]])),
        op.CTCLoss(
            SCORES,
            given([[0, 0, 2], [1, 2, 0], [1, 1, 1]], "int32"),
            given([5, 6, 4]),
            given([3, 2, 3], "int32"),
            use_data_lengths=True,
            use_label_lengths=True,
            blank_label="last",
        ),
    ],
}
