//===- Reshaping.cpp - NumPy's changes of shape and of the axes' order ----===//

#include "../ShapeCodes.h"
#include "NumPy.h"

namespace dlc::mxnet::numpy {

/// Not those of Reshape, because 0 is an extent here.
static constexpr ShapeCodes newShapeCodes = {.attribute = "newshape",
                                             .copy = -2,
                                             .copyRest = -4,
                                             .merge = -5,
                                             .split = -6,
                                             .dropOne = -3};

static Operator::Converter reshaping(bool hasCodes) {
  return [=](Node &node, Builder &b) {
    node.getChoice("order", {"C"}, "C");
    Ints codes = node.get<Ints>("newshape");
    auto isCode = [](int64_t size) { return size < ShapeCodes::infer; };
    if (!hasCodes && llvm::any_of(codes, isCode))
      node.reject("newshape", "it may hold nothing below -1");
    bool isReversed = hasCodes && node.get("reverse", false);
    Value x = node.getInput(
        0, {.isFlattened = !isReversed && newShapeCodes.needOnlyRows(codes)});
    return b.reshape(
        x, newShapeCodes.decode(node, b, codes, b.shape(x), isReversed));
  };
}

static Value convertSqueeze(Node &node, Builder &b) {
  Value x = node.getInput();
  Shape shape = b.shape(x);
  Axes axes = getAxesOrAll(node, "axis", x);
  // As in a broadcast, a run-time extent is not taken to be 1.
  if (!node.find<Ints>("axis"))
    llvm::erase_if(axes, [&](int64_t axis) { return shape[axis] != 1; });
  for (int64_t axis : axes)
    b.getSolver().equate(shape[axis], 1, "axis " + Twine(axis));
  return b.reshape(x, removeAxes(shape, axes));
}

static Value convertMoveaxis(Node &node, Builder &b) {
  Value x = node.getInput();
  size_t count = node.get<Ints>("source").size();
  if (node.get<Ints>("destination").size() != count)
    node.reject("destination", "it must be as long as 'source'");
  Axes sources = node.getAxes("source", rankOf(x));
  Axes targets = node.getAxes("destination", rankOf(x));
  Axes order = getAxesFrom(0, x);
  llvm::erase_if(
      order, [&](int64_t axis) { return llvm::is_contained(sources, axis); });
  for (int64_t axis : getAxesFrom(0, x))
    if (auto *target = llvm::find(targets, axis); target != targets.end())
      order.insert(order.begin() + axis, sources[target - targets.begin()]);
  return b.transpose(x, order);
}

/// Moves an axis in front of the one at "start".
static Value convertRollaxis(Node &node, Builder &b) {
  Value x = node.getInput();
  int64_t rank = rankOf(x), axis = node.getAxis("axis", rank);
  int64_t start = node.get<int64_t>("start", 0) == rank
                      ? rank
                      : node.getAxis("start", rank, 0);
  return b.moveAxis(x, axis, start > axis ? start - 1 : start);
}

static Value convertBroadcastTo(Node &node, Builder &b) {
  Value x = node.getInput();
  Shape shape = toShape(node.get<Ints>("shape", {})), present = b.shape(x);
  if (shape.size() < present.size())
    node.reject("shape", "the input has more axes");
  for (auto [wanted, extent] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(present)))
    if (wanted == newShapeCodes.copy)
      wanted = extent;
  return b.broadcast(x, shape);
}

void addReshaping(OperatorTable &table) {
  table.add({"_np_reshape"}, Unrelated, reshaping(/*hasCodes=*/false));
  table.add({"_npx_reshape", "_npi_reshape"}, Unrelated,
            reshaping(/*hasCodes=*/true));
  table.add({"_np_squeeze", "_npi_squeeze"}, Unrelated, convertSqueeze);
  addTwin(table, {"_np_transpose", "_npi_transpose"}, "transpose");
  table.add({"_np_moveaxis", "_npi_moveaxis"}, SameRank, convertMoveaxis);
  table.add({"_npi_rollaxis"}, SameRank, convertRollaxis);
  table.add({"_npi_broadcast_to"}, Unrelated, convertBroadcastTo);
}

} // namespace dlc::mxnet::numpy
