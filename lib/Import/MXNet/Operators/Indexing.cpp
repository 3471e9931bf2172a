//===- Indexing.cpp - Operators whose inputs are positions ----------------===//
//
// Positions are usually floats, which are truncated towards zero.
//
//===----------------------------------------------------------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

/// Positions as whole numbers, in a type that can count any axis.
static Value toWholeNumbers(Builder &b, Value positions) {
  return b.cast(positions, b.getI64Type());
}

static Value wrap(Builder &b, Value positions, const Extent &size) {
  positions = toWholeNumbers(b, positions);
  return b.map(Function::Mod, {positions, fillWithExtent(b, size, positions)});
}

/// Whether each element's coordinate along `axis` of `shape` stands in
/// `relation` to `positions`, which are broadcast to that shape.
static Value compareCoordinate(Builder &b, Function relation, int64_t axis,
                               ArrayRef<Extent> shape, Value positions,
                               Type resultType) {
  positions = b.broadcast(toWholeNumbers(b, positions), shape);
  Value coordinates = b.iota(axis, shape, elementTypeOf(positions));
  return b.cast(b.map(relation, {coordinates, positions}), resultType);
}

static Value convertEmbedding(Node &node, Builder &b) {
  node.ignore({"sparse_grad", "dtype"});
  Shape shape = {node.getPositive("input_dim"), node.getPositive("output_dim")};
  Value positions = node.getInput(0, {.extraAxes = -1});
  Value table = node.getInput(1, {.rank = 2});
  return b.gather(node.getParameter(1, shape, table), positions, 0);
}

static Value convertTake(Node &node, Builder &b) {
  StringRef mode = node.getChoice("mode", {"clip", "wrap", "raise"}, "clip");
  if (mode == "raise")
    node.reject(
        "mode",
        "compiled code cannot fail on the value of an index; use 'clip'");
  Value x = node.getInput(0), positions = node.getInput(1);
  int64_t axis = node.getAxis("axis", rankOf(x), 0);
  return b.gather(
      x, mode == "wrap" ? wrap(b, positions, b.shape(x)[axis]) : positions,
      axis);
}

/// One element from each row along an axis.
static Value convertPick(Node &node, Builder &b) {
  bool wraps = node.getChoice("mode", {"clip", "wrap"}, "clip") == "wrap";
  Value x = node.getInput(0), positions = node.getInput(1);
  int64_t axis = node.getAxis("axis", rankOf(x), -1);
  Shape shape = b.shape(x), kept = shape;
  kept[axis] = 1;
  b.getSolver().equate(b.shape(positions),
                       rankOf(positions) == rankOf(x) ? kept
                                                      : dropAxes(shape, {axis}),
                       "the index");

  positions = b.reshape(positions, kept);
  Value picked = gatherAlong(
      b, x, wraps ? wrap(b, positions, shape[axis]) : positions, axis);
  return node.get("keepdims", false)
             ? picked
             : b.reshape(picked, dropAxes(shape, {axis}));
}

static Value convertOneHot(Node &node, Builder &b) {
  Value positions = node.getInput();
  int64_t axis = rankOf(positions);
  Shape shape = join({b.shape(positions), Extent(node.getPositive("depth"))});
  Value isHot = compareCoordinate(b, Function::Equal, axis, shape,
                                  insertAxis(b, positions, axis),
                                  getDtype(node, b, "dtype", b.getF32Type()));
  return b.map(Function::Select,
               {isHot, node.get("on_value", 1.0), node.get("off_value", 0.0)});
}

static Value convertSequenceMask(Node &node, Builder &b) {
  int64_t timeAxis = node.getChoice("axis", {"0", "1"}, "0") == "1";
  double value = node.get("value", 0.0);
  Value x = node.getInput(0);
  if (!node.get("use_sequence_length", false))
    return x;
  Value lengths = node.getInput(1, {.rank = 1});
  requireAxes(x, 2);
  Shape shape = b.shape(x), aligned(shape.size(), 1);
  aligned[1 - timeAxis] = b.getSolver().equate(
      b.shape(lengths).front(), shape[1 - timeAxis], "the number of lengths");
  Value isInside =
      compareCoordinate(b, Function::Less, timeAxis, shape,
                        b.reshape(lengths, aligned), elementTypeOf(x));
  return b.map(Function::Select, {isInside, x, value});
}

void mxnet::addIndexing(OperatorTable &table) {
  using enum RankRule;
  table
      .add({"Embedding", "_contrib_SparseEmbedding"}, Unrelated,
           convertEmbedding)
      .parameters({"weight"});
  table.add({"take"}, Unrelated, convertTake).inputs({"a", "indices"});
  table.add({"pick", "choose_element_0index"}, Unrelated, convertPick)
      .inputs({"data", "index"});
  table.add({"one_hot"}, Unrelated, convertOneHot).inputs({"indices"});
  table.add({"SequenceMask"}, LikeResult, convertSequenceMask)
      .inputs({"data", "sequence_length"});
}
