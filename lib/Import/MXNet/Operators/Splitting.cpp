//===- Splitting.cpp - Taking tensors apart and joining them --------------===//

#include "Positions.h"

using namespace dlc;
using namespace dlc::mxnet;

/// The parts of x along `axis` that lie between consecutive `bounds`.
static Results splitAtBounds(Builder &b, Value x, int64_t axis,
                             ArrayRef<Extent> bounds) {
  Results parts;
  for (auto [start, end] : llvm::zip(bounds, bounds.drop_front()))
    parts.push_back(b.sliceAxis(x, axis, start, end - start));
  return parts;
}

static Results squeezeParts(Node &node, Builder &b, Results parts,
                            int64_t axis) {
  for (Value &part : parts) {
    Shape shape = b.shape(part);
    b.getSolver().equate(shape[axis], 1,
                         "with squeeze_axis, the size of a part");
    shape.erase(shape.begin() + axis);
    part = b.reshape(part, shape.empty() && !node.hasNumPyShapes() ? Shape{1}
                                                                   : shape);
  }
  return parts;
}

static Results convertSliceChannel(Node &node, Builder &b) {
  bool squeezes = node.get("squeeze_axis", false);
  auto count = static_cast<int64_t>(node.getNumOutputs());
  Value x = node.getInput(0, {.extraAxes = squeezes ? 1 : 0});
  int64_t axis = node.getAxis("axis", rankOf(x), 1);
  Extent whole = b.shape(x)[axis];
  Extent size = squeezes ? 1 : floorDiv(whole, count);
  b.getSolver().equate(whole, size * count,
                       "axis " + Twine(axis) + ", split into " + Twine(count) +
                           " equal parts,");
  Shape bounds;
  for (int64_t index = 0; index <= count; ++index)
    bounds.push_back(size * index);
  Results parts = splitAtBounds(b, x, axis, bounds);
  return squeezes ? squeezeParts(node, b, parts, axis) : parts;
}

static void getSliceChannelPorts(Attributes &attributes, Ports &ports) {
  numberOutputs(attributes, "num_outputs",
                attributes.getPositive("num_outputs"), ports);
  ports.outputs.front() = "output0"; // Even if it is the only one.
}

Results mxnet::splitAlong(Node &node, Builder &b, Value x, int64_t axis) {
  bool squeezes = node.get("squeeze_axis", false);
  auto sections = node.get<int64_t>("sections", 0);
  Shape bounds = toShape(node.get<Ints>("indices"));
  Extent whole = b.shape(x)[axis];
  if (sections > 0) {
    if (squeezes)
      whole = b.getSolver().equate(whole, sections,
                                   "with squeeze_axis, axis " + Twine(axis));
    bounds.clear();
    for (int64_t index = 0; index < sections; ++index)
      bounds.push_back(floorDiv(whole, sections) * index +
                       min(mod(whole, sections), index));
  } else if (!llvm::is_sorted(bounds, ExtentOrder()) ||
             !bounds.front().isAtLeast(0)) {
    node.reject("indices", "they must ascend, and not be negative");
  }
  bounds.push_back(whole);
  Results parts = splitAtBounds(b, x, axis, bounds);
  return squeezes ? squeezeParts(node, b, parts, axis) : parts;
}

static Results convertSplitV2(Node &node, Builder &b) {
  Value x =
      node.getInput(0, {.extraAxes = node.get("squeeze_axis", false) ? 1 : 0});
  return splitAlong(node, b, x, node.getAxis("axis", rankOf(x), 1));
}

void mxnet::nameSections(Attributes &attributes, Ports &ports) {
  if (auto sections = attributes.get<int64_t>("sections", 0); sections > 0)
    numberOutputs(attributes, "sections", sections, ports);
  else
    numberOutputs(attributes, "indices",
                  std::ssize(attributes.get<Ints>("indices")), ports);
}

static Value convertConcat(Node &node, Builder &b) {
  checkNumArgs(node);
  SmallVector<Value> parts = node.getInputs();
  return b.concat(parts, node.getAxis("dim", rankOf(parts.front()), 1));
}

static Value convertStack(Node &node, Builder &b) {
  checkNumArgs(node);
  SmallVector<Value> parts = node.getInputs({.rank = rankOf(node.getInput())});
  int64_t axis = node.getAxis("axis", rankOf(parts.front()) + 1, 0);
  for (Value &part : parts)
    part = insertAxis(b, part, axis);
  return b.concat(parts, axis);
}

void mxnet::addSplitting(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Splitting and joining");
  table.add({"SliceChannel", "split"}, Unrelated, convertSliceChannel)
      .ports(getSliceChannelPorts);
  table.add({"_split_v2", "_npi_split"}, Unrelated, convertSplitV2)
      .ports(nameSections);
  table.add({"Concat", "concat", "_sparse_concat"}, SameRank, convertConcat);
  table.add({"stack"}, Unrelated, convertStack);
}
