"""Preparing, resizing and recolouring images."""

from conformance.operators import FLOATS, draws
from harness.seeded import uniform

# By their distributions, in test_vision.py.
JUDGED_ELSEWHERE = {
    "_image_random_color_jitter",
    "_image_random_flip_left_right",
    "_image_random_flip_top_bottom",
    "_image_random_lighting",
}
TYPES = ["uint8", "uint8", "float32", "float64"]
PIXELS = uniform(0, 256)


def images(r, height, width, channels=None, dtype=None):
    shape = (*r.shape(0, 1), height, width, channels or r.pick(1, 3))
    return r.data(*shape, dtype=dtype or r.dtype(TYPES), draw=PIXELS)


@draws("_image_to_tensor")
def to_tensor(r, operator):
    return operator(images(r, r.size(), r.size()))


@draws("_image_normalize")
def normalize(r, operator):
    channels = r.pick(1, 3)
    shape = (*r.shape(0, 1), channels, r.size(), r.size())
    return operator(
        r.data(*shape, dtype=r.dtype([*FLOATS, "int32"]), draw=PIXELS),
        mean=(0.4, 10.5, 100)[: r.pick(1, channels)],
        std=(0.25, 2, 3.5)[: r.pick(1, channels)],
    )


@draws("_image_crop")
def crop(r, operator):
    x = images(r, r.size(6, 9), r.size(6, 9))
    corner = {"x": r.randint(0, 2), "y": r.randint(0, 2)}
    return operator(x, **corner, width=r.randint(1, 4), height=r.randint(1, 4))


@draws("_image_flip_left_right", "_image_flip_top_bottom")
def flip(r, operator):
    # MXNet does not write the middle of an odd side.
    sides = [r.size(side, side) for side in (r.pick(2, 4, 6), r.pick(2, 4, 6))]
    return operator(r.data(*sides, r.pick(1, 3), dtype=r.dtype(TYPES), draw=PIXELS))


def resize_drawer(method):
    def drawer(r, operator):
        height, width = r.randint(1, 12), r.randint(1, 12)
        attributes = r.some(keep_ratio=r.flag())
        attributes |= r.some(interp=1) if method == 1 else {"interp": method}
        # OpenCV has formulas of its own for shrinking by whole factors.
        factors = r.pick(None, None, None, (2, 2), (r.randint(1, 4), r.randint(1, 4)))
        if factors:
            size, sides = (width, height), (height * factors[0], width * factors[1])
        else:
            size = r.pick((width, height), (width, height), width)
            sides = (r.randint(2, 24), r.randint(2, 24))
        x = images(r, *(r.size(side, side) for side in sides), r.randint(1, 4))
        return operator(x, size=size, **attributes)

    return drawer


for _method, _name in enumerate(["nearest", "linear", "cubic", "area", "lanczos"]):
    draws(f"_image_resize/{_name}")(resize_drawer(_method))


@draws("_contrib_BilinearResize2D")
def bilinear_resize(r, operator):
    shape = (r.size(1, 2), r.size(1, 3), r.size(4, 20), r.size(4, 20))
    inputs = [r.data(*shape, dtype=r.dtype(FLOATS))]
    scales = {
        name: r.pick(0.3, 0.5, 0.7, 1.3, 2) for name in ("scale_height", "scale_width")
    }
    attributes = r.some(
        height=r.randint(1, 9), width=r.randint(1, 9), align_corners=r.flag()
    )
    evening = f"to_{r.pick('even', 'odd')}_{r.pick('down', 'up')}"
    attributes |= r.pick(
        r.some(scale_width=2, mode="size"),
        scales,
        {"mode": "odd_scale", **scales},
        {"mode": evening},
        {"mode": "like"},
    )
    if attributes.get("mode") == "like":
        inputs.append(r.data(*r.shape(4, 4), dtype=inputs[0].node.dtype))
    return operator(*inputs, **attributes)


def colored(r, channels=3, dtypes=("uint8", "float32", "float16")):
    """MXNet computes in float32 whatever the type, so float64 would prove less."""
    return r.data(r.size(), r.size(), channels, dtype=r.dtype(dtypes), draw=PIXELS)


@draws("_image_adjust_lighting")
def adjust_lighting(r, operator):
    return operator(colored(r), alpha=tuple(r.uniform(-1, 1) for _ in range(3)))


@draws("_image_random_brightness", "_image_random_contrast", "_image_random_saturation")
def enhance(r, operator):
    factor = r.uniform(0, 2)
    return operator(colored(r, r.pick(1, 3, 3)), min_factor=factor, max_factor=factor)


@draws("_image_random_hue")
def hue(r, operator):
    # Bytes would show how MXNet's detour through lightness and saturation rounds.
    x, turns = colored(r, dtypes=FLOATS), r.uniform(0, 2)
    return operator(x, min_factor=turns, max_factor=turns)
