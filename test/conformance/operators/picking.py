"""Looking elements up by their position."""

from conformance.operators import FLOATS, draws
from harness.seeded import uniform


@draws("pick")
def pick(r, operator):
    x = r.data(*r.shape(2, 4), dtype=r.dtype(FLOATS))
    attributes = r.some(axis=r.axis(x), keepdims=r.flag(), mode=r.pick("clip", "wrap"))
    rest = list(x.node.shape)
    del rest[attributes.get("axis", -1)]
    return operator(x, r.data(*rest, draw=uniform(-9, 9)), **attributes)
