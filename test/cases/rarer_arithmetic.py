"""Functions, attributes and types that few models use."""

from harness.graph import H, N, T, W, data, given, op, weight
from harness.layers import batch_norm, deconv, layer_norm
from harness.seeded import uniform

SMALL = data(N(5), draw=uniform(0.1, 0.9))
LARGE = data(N(5), draw=uniform(1.1, 5))
COUNTS = given([1, 8, 64, 1000], "int32")
IMAGE = data(N(2), 4, H(2), W(3))
JOINED, PAIRS = data(T(3), N(2), 12), data(H(4), N(2), 8)


def attend(kind, values, *inputs):
    prefix = f"_contrib_interleaved_matmul_{kind}"
    scores = getattr(op, f"{prefix}_qk")(*inputs, heads=2)
    return [scores, getattr(op, f"{prefix}_valatt")(values, scores, heads=2)]


CASES = {
    "trigonometry": [
        *(getattr(op, name)(LARGE) for name in ["sin", "cos", "tan", "sinh", "cosh"]),
        *(getattr(op, f"arc{name}")(SMALL) for name in ["sin", "cos", "tan", "tanh"]),
        *(op.arcsinh(LARGE), op.arccosh(LARGE), op.gamma(LARGE), op.gammaln(LARGE)),
    ],
    "integers": [
        op.cbrt(COUNTS),
        op.log10(COUNTS),
        op._power_scalar(COUNTS, scalar=2),
        op._mul_scalar(COUNTS, scalar=1.5),
        op._mul_scalar(COUNTS, scalar=1.5, is_int=False),
        op.clip(given([0, 9, 255], "uint8"), a_min=-1, a_max=300),
    ],
    "statistics": [
        *op.moments(IMAGE, axes=(0, 2, 3)).outputs(2),
        *batch_norm(IMAGE, 4, output_mean_var=True).outputs(3),
        *layer_norm(IMAGE, 4, axis=1, output_mean_var=True).outputs(3),
        *op.GroupNorm(
            IMAGE, weight(2), weight(2), num_groups=2, output_mean_var=True
        ).outputs(3),
    ],
    "attention": [
        *attend("selfatt", JOINED, JOINED),
        *attend("encdec", PAIRS, data(T(3), N(2), 4), PAIRS),
    ],
    "wide_lrn": op.LRN(data(N(1), 20, 2, W(2)), nsize=17, alpha=2),
    "deconvolution_to_a_target": deconv(
        IMAGE, 4, 2, (3, 3), stride=(2, 2), target_shape=(4, 4)
    ),
    "others": [
        op._contrib_quadratic(SMALL, a=2, c=1),
        op._contrib_round_ste(LARGE),
        op._linspace(start=1, stop=2, num=4, endpoint=False),
        op.cast_storage(SMALL, stype="default"),
        *op.amp_multicast(
            op.Cast(SMALL, dtype="float16"),
            op.Cast(LARGE, dtype="float32"),
            num_outputs=2,
        ).outputs(2),
    ],
}
