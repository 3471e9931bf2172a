//===- Rearranging.cpp - NumPy's flips, rolls, repeats and padding --------===//

#include "NumPy.h"

#include "dlc/Support/ElementType.h"

#include "llvm/ADT/StringExtras.h"

namespace dlc::mxnet::numpy {

static Value flipAxis(Builder &b, Value x, int64_t axis) {
  Extent size = b.shape(x)[axis];
  return b.sliceAxis(x, axis, size - 1, size, -1);
}

static Value convertFlip(Node &node, Builder &b) {
  Value x = node.getInput();
  for (int64_t axis : getAxesOrAll(node, "axis", x))
    x = flipAxis(b, x, axis);
  return x;
}

static Value convertRot90(Node &node, Builder &b) {
  Value x = node.getInput();
  Axes plane = node.getAxes("axes", rankOf(x)), order = getAxesFrom(0, x);
  if (plane.size() != 2)
    node.reject("axes", "it must name two axes");
  std::swap(order[plane[0]], order[plane[1]]);
  for (int64_t turns = node.get<int64_t>("k", 1) & 3; turns > 0; --turns)
    x = b.transpose(flipAxis(b, x, plane[1]), order);
  return x;
}

static Value rollAxis(Builder &b, Value x, int64_t axis, int64_t shift) {
  Extent size = b.shape(x)[axis];
  return b.gather(x, wrapAround(b, b.sub(countTo(b, size), shift), size), axis);
}

static Value convertRoll(Node &node, Builder &b) {
  Value x = node.getInput();
  Ints shifts = node.get<Ints>("shift");
  Axes axes = node.getAxes("axis", rankOf(x));
  if (shifts.size() != 1 && shifts.size() != axes.size())
    node.reject("shift", "it must have one number, or one for each axis");
  if (!node.find<Ints>("axis") && !shifts.empty())
    return b.reshape(rollAxis(b, flatten(b, x), 0, shifts.front()), b.shape(x));
  for (auto [index, axis] : llvm::enumerate(axes))
    x = rollAxis(b, x, axis, shifts[index % shifts.size()]);
  return x;
}

/// Repeats each element along an axis, all equally or each by its own count.
static Value convertRepeats(Node &node, Builder &b) {
  Value x = node.getInput();
  int64_t axis = getAxisOrFlatten(node, b, x);
  Ints counts =
      getPerAxis(node, "repeats", node.get<Ints>("repeats").size(), 0);
  if (counts.size() == 1)
    return repeatElements(b, x, axis, counts.front());
  Extent size = std::ssize(counts), total;
  b.getSolver().equate(b.shape(x)[axis], size, "the number of elements");

  // A position's source is the number of runs that have ended before it.
  Floats ends;
  for (int64_t count : counts)
    ends.push_back(static_cast<double>((total += count).getConstant()));
  Shape grid = {total, size};
  Value limits = b.broadcast(b.constant(ends, {size}, b.getI64Type()), grid);
  Value hasEnded =
      b.map(Function::LessEqual, {limits, b.iota(0, grid, b.getI64Type())});
  return b.gather(x, flatten(b, b.reduce(Combiner::Sum, hasEnded, {1})), axis);
}

/// The numbers of a tuple of tuples, in order.
static Ints getPadWidths(Node &node) {
  std::string text = node.get<StringRef>("pad_width").str();
  std::ranges::replace_if(
      text, [](char c) { return StringRef("()[] ").contains(c); }, ',');
  Ints widths;
  for (StringRef number : llvm::split(text, ','))
    if (!number.empty() &&
        (!parseLiteral(number, widths.emplace_back()) || widths.back() < 0))
      node.reject("pad_width", "it must hold pairs of sizes");
  if (widths.empty() || widths.size() % 2 != 0)
    node.reject("pad_width", "it must have a pair of sizes for each axis");
  return widths;
}

static Value padFromItself(Builder &b, StringRef mode, Value x, int64_t axis,
                           int64_t low, int64_t high) {
  Extent size = b.shape(x)[axis];
  b.getSolver().requireAtLeast(size, 1, "axis " + Twine(axis));
  if (mode == "maximum" || mode == "minimum") {
    Value extreme =
        b.reduce(mode == "maximum" ? Combiner::Max : Combiner::Min, x, {axis});
    return b.concat({repeatElements(b, extreme, axis, low), x,
                     repeatElements(b, extreme, axis, high)},
                    axis);
  }
  // A gather clamps its positions, which is all that "edge" needs.
  Value positions = b.sub(countTo(b, size + low + high), low);
  if (mode != "edge") {
    int64_t repeatsEdge = mode == "symmetric";
    Extent period = (size - 1 + repeatsEdge) * 2;
    positions = wrapAround(b, positions, period);
    Value mirrored =
        b.sub(fillWithExtent(b, period - repeatsEdge, positions), positions);
    positions = b.map(Function::Min, {positions, mirrored});
  }
  return b.gather(x, positions, axis);
}

static Value convertPad(Node &node, Builder &b) {
  StringRef mode = node.getChoice(
      "mode",
      {"constant", "edge", "reflect", "symmetric", "maximum", "minimum"},
      "constant");
  node.getChoice("reflect_type", {"even"}, "even");
  // MXNet 2.0 spells it in the plural.
  double value = node.get("constant_values", node.get("constant_value", 0.0));
  Ints widths = getPadWidths(node);
  Value x = node.getInput(0, {.rank = std::ssize(widths) / 2});

  Shape lows, highs;
  for (int64_t axis : getAxesFrom(0, x)) {
    int64_t low = widths[2 * axis], high = widths[2 * axis + 1];
    lows.push_back(low);
    highs.push_back(high);
    if (mode != "constant" && low + high > 0)
      x = padFromItself(b, mode, x, axis, low, high);
  }
  return mode == "constant"
             ? b.pad(x, lows, highs, roundTo(elementTypeOf(x), value))
             : x;
}

void addRearranging(OperatorTable &table) {
  table.add({"_npi_flip"}, SameRank, convertFlip);
  table.add({"_npi_rot90"}, SameRank, convertRot90);
  table.add({"_np_roll", "_npi_roll"}, SameRank, convertRoll);
  table.add({"_npi_repeats"}, Unrelated, convertRepeats);
  table.add({"_npi_pad"}, SameRank, convertPad);
}

} // namespace dlc::mxnet::numpy
