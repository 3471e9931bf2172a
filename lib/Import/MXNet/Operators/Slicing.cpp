//===- Slicing.cpp - Slices and padding -----------------------------------===//

#include "Positions.h"

using namespace dlc;
using namespace dlc::mxnet;

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// A negative position counts from the end.
static Extent getPosition(int64_t position, const Extent &size) {
  return position < 0 ? size + position : Extent(position);
}

/// Python's slices: bounds outside the axis are moved to its ends.
Value mxnet::sliceAsAttributesSay(Node &node, Builder &b, Value x) {
  auto begins = node.get<OptionalInts>("begin"),
       ends = node.get<OptionalInts>("end");
  auto steps = node.get<OptionalInts>("step", {});
  if (std::ssize(begins) > rankOf(x))
    node.reject("begin", "the input has only " + Twine(rankOf(x)) + " axes");
  if (steps.empty())
    steps.resize(begins.size());
  if (ends.size() != begins.size() || steps.size() != begins.size())
    refuse("attributes 'begin', 'end' and 'step' must be equally long");

  Shape sizes = b.shape(x), starts(sizes.size(), 0);
  Axes strides(sizes.size(), 1);
  for (auto [axis, begin, end, step] : llvm::enumerate(begins, ends, steps)) {
    int64_t stride = strides[axis] = step.value_or(1);
    if (stride == 0)
      node.reject("step", "a step must not be 0");
    Extent size = sizes[axis];
    Extent lowest = stride > 0 ? 0 : -1, highest = size + lowest;
    auto clamp = [&](int64_t position) {
      return position < 0 ? max(size + position, lowest)
                          : min(position, highest);
    };
    starts[axis] = begin ? clamp(*begin) : (stride > 0 ? lowest : highest);
    Extent stop = end ? clamp(*end) : (stride > 0 ? highest : lowest);
    Extent distance = stride > 0 ? stop - starts[axis] : starts[axis] - stop;
    if (node.hasNumPyShapes())
      distance = max(distance, 0);
    sizes[axis] = ceilDiv(distance, std::abs(stride));
  }
  return b.slice(x, starts, sizes, strides);
}

static Value convertSlice(Node &node, Builder &b) {
  return sliceAsAttributesSay(node, b, node.getInput());
}

/// Here the bounds must lie inside the axis.
static Value convertSliceAxis(Node &node, Builder &b) {
  Value x = node.getInput();
  int64_t axis = node.getAxis("axis", rankOf(x));
  Extent size = b.shape(x)[axis];
  Extent start = getPosition(node.get<int64_t>("begin"), size);
  std::optional<int64_t> end = node.find<int64_t>("end");
  return b.sliceAxis(x, axis, start,
                     (end ? getPosition(*end, size) : size) - start);
}

static Value convertSliceLike(Node &node, Builder &b) {
  Value x = node.getInput(0);
  Axes axes = node.getAxes("axes", rankOf(x));
  Value like = node.getInput(
      1, {.rank = axes.empty() ? std::optional(rankOf(x)) : std::nullopt});
  Shape sizes = b.shape(x);
  for (int64_t axis : axes.empty() ? getAxesFrom(0, x) : axes) {
    if (axis >= rankOf(like))
      node.reject("axes", "the second input has no axis " + Twine(axis));
    sizes[axis] = b.shape(like)[axis];
  }
  return b.slice(x, Shape(sizes.size(), 0), sizes);
}

static Value convertCrop(Node &node, Builder &b) {
  checkNumArgs(node);
  Ints offsets = getPerAxis(node, "offset", 2, 0);
  Shape crop = toShape(getPerAxis(node, "h_w", 2, 0));
  bool isCentered = node.get("center_crop", false);
  Value x = node.getInput(0, {.rank = 4});
  if (node.getNumInputs() > 1)
    crop = Shape(llvm::drop_begin(b.shape(node.getInput(1, {.rank = 4})), 2));
  else if (product(crop) == 0)
    node.reject("h_w", "with one input it must give the size");

  Shape sizes = b.shape(x), starts(4, 0);
  for (int64_t axis : {2, 3}) {
    starts[axis] = isCentered ? floorDiv(sizes[axis] - crop[axis - 2], 2)
                              : offsets[axis - 2];
    sizes[axis] = crop[axis - 2];
  }
  return b.slice(x, starts, sizes);
}

static Value convertReverse(Node &node, Builder &b) {
  Value x = node.getInput();
  Axes axes = node.getAxes("axis", rankOf(x));
  if (axes.empty())
    node.reject("axis", "it must name an axis");
  for (int64_t axis : axes) {
    Extent size = b.shape(x)[axis];
    x = b.sliceAxis(x, axis, size - 1, size, -1);
  }
  return x;
}

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

/// Extends an axis with copies of its ends, or with its mirror image.
static Value padWithItself(Builder &b, Value x, int64_t axis, int64_t low,
                           int64_t high, bool reflects) {
  Extent size = b.shape(x)[axis];
  auto getMargin = [&](const Extent &edge, const Extent &mirrorStart,
                       int64_t width) {
    if (reflects)
      return b.sliceAxis(x, axis, mirrorStart, width, -1);
    return repeatElements(b, b.sliceAxis(x, axis, edge, 1), axis, width);
  };
  SmallVector<Value> parts;
  if (low > 0)
    parts.push_back(getMargin(0, low, low));
  parts.push_back(x);
  if (high > 0)
    parts.push_back(getMargin(size - 1, size - 2, high));
  return parts.size() == 1 ? x : b.concat(parts, axis);
}

static Value convertPad(Node &node, Builder &b) {
  StringRef mode = node.getChoice("mode", {"constant", "edge", "reflect"});
  double value = node.get("constant_value", 0.0);
  size_t count = node.get<Ints>("pad_width").size();
  if (count == 0 || count % 2 != 0)
    node.reject("pad_width", "it must have two numbers for each axis");
  Ints widths = getPerAxis(node, "pad_width", count, 0);
  Value x = node.getInput(0, {.rank = count / 2});

  Shape low, high;
  for (int64_t axis : getAxesFrom(0, x)) {
    low.push_back(widths[2 * axis]);
    high.push_back(widths[2 * axis + 1]);
    if (mode != "constant")
      x = padWithItself(b, x, axis, widths[2 * axis], widths[2 * axis + 1],
                        mode == "reflect");
  }
  return mode == "constant" ? b.pad(x, low, high, value) : x;
}

void mxnet::addSlicing(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Slices and padding");
  table.add({"slice", "crop", "_npi_slice", "_npx_slice", "_sparse_slice"},
            SameRank, convertSlice);
  table.add({"slice_axis"}, SameRank, convertSliceAxis);
  table.add({"slice_like"}, LikeResult, convertSliceLike)
      .inputs({"data", "shape_like"});
  table.add({"Crop"}, Unrelated, convertCrop).inputs({"data", "crop_like"});
  table.add({"reverse", "flip"}, SameRank, convertReverse);
  table.add({"Pad", "pad"}, Unrelated, convertPad);
}
