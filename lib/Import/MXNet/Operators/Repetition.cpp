//===- Repetition.cpp - Broadcasting, tiling and repeating ----------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

static Value convertBroadcastTo(Node &node, Builder &b) {
  size_t rank = node.get<Ints>("shape").size();
  Shape shape = toShape(getPerAxis(node, "shape", rank, 0));
  Value x = node.getInput(0, {.rank = rank});
  for (auto [wanted, present] : llvm::zip_equal(shape, b.shape(x)))
    if (wanted == 0)
      wanted = present;
  return b.broadcast(x, shape);
}

static Value convertBroadcastAxis(Node &node, Builder &b) {
  Value x = node.getInput();
  Axes axes = node.getAxes("axis", rankOf(x));
  Shape shape = b.shape(x);
  for (auto [axis, size] :
       llvm::zip_equal(axes, getPerAxis(node, "size", axes.size(), 1))) {
    b.getSolver().equate(shape[axis], 1, "axis " + Twine(axis));
    shape[axis] = size;
  }
  return b.broadcast(x, shape);
}

static Value convertBroadcastLike(Node &node, Builder &b) {
  Value x = node.getInput(0), like = node.getInput(1);
  Axes axes = node.getAxes("lhs_axes", rankOf(x));
  Axes likeAxes = node.getAxes("rhs_axes", rankOf(like));
  if (axes.size() != likeAxes.size())
    refuse("attributes 'lhs_axes' and 'rhs_axes' must be equally long");
  Shape shape = b.shape(axes.empty() ? like : x);
  for (auto [axis, likeAxis] : llvm::zip_equal(axes, likeAxes))
    shape[axis] = b.shape(like)[likeAxis];
  return b.broadcast(x, shape);
}

static Value convertTile(Node &node, Builder &b) {
  Ints counts = getPerAxis(node, "reps", node.get<Ints>("reps").size(),
                           node.hasNumPyShapes() ? 0 : 1);
  Value x = node.getInput();
  // The shorter of the two gains ones in front.
  while (rankOf(x) < std::ssize(counts))
    x = insertAxis(b, x, 0);
  counts.insert(counts.begin(), rankOf(x) - counts.size(), 1);

  for (int64_t axis : getAxesFrom(0, x)) {
    if (counts[axis] == 1)
      continue;
    Shape shape = b.shape(x);
    shape[axis] *= counts[axis];
    x = b.reshape(repeatElements(b, insertAxis(b, x, axis), axis, counts[axis]),
                  shape);
  }
  return x;
}

static Value convertRepeat(Node &node, Builder &b) {
  Value x = node.getInput();
  // MXNet then gives an empty vector, whatever the axis.
  if (node.hasNumPyShapes() && node.get<int64_t>("repeats") == 0) {
    node.ignore({"axis"});
    return b.fill(0, {0}, elementTypeOf(x));
  }
  int64_t count = node.getPositive("repeats");
  if (!node.find<int64_t>("axis"))
    return repeatElements(b, b.reshape(x, {product(b.shape(x))}), 0, count);
  return repeatElements(b, x, node.getAxis("axis", rankOf(x)), count);
}

void mxnet::addRepetition(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Repetition");
  table.add({"broadcast_to"}, Unrelated, convertBroadcastTo);
  table.add({"broadcast_axis", "broadcast_axes"}, SameRank,
            convertBroadcastAxis);
  table.add({"broadcast_like"}, LikeResult, convertBroadcastLike)
      .inputs({"lhs", "rhs"});
  table.add({"tile", "_npi_tile"}, Unrelated, convertTile);
  table.add({"repeat", "_np_repeat"}, Unrelated, convertRepeat);
}
