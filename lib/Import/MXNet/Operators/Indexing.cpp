//===- Indexing.cpp - Operators whose inputs are positions ----------------===//

#include "Positions.h"

using namespace dlc;
using namespace dlc::mxnet;

Value mxnet::toWholeNumbers(Builder &b, Value positions) {
  return b.cast(positions, b.getI64Type());
}

Value mxnet::wrapAround(Builder &b, Value positions, const Extent &period) {
  positions = toWholeNumbers(b, positions);
  return b.map(Function::Mod,
               {positions, fillWithExtent(b, period, positions)});
}

Value mxnet::compareCoordinate(Builder &b, Function relation, int64_t axis,
                               ArrayRef<Extent> shape, Value positions,
                               Type resultType) {
  positions = b.broadcast(toWholeNumbers(b, positions), shape);
  Value coordinates = b.iota(axis, shape, elementTypeOf(positions));
  return b.cast(b.map(relation, {coordinates, positions}), resultType);
}

SmallVector<Value> mxnet::splitCoordinates(Node &node, Builder &b,
                                           Value indices, int64_t rank) {
  if (rankOf(indices) == 0)
    refuse("its indices must have an axis");
  Shape shape = b.shape(indices);
  int64_t count = node.getFixed(shape.front(), "axis 0 of the indices");
  if (count < 1 || count > rank)
    refuse("axis 0 of the indices is {0}, but must be from 1 to {1}", count,
           rank);
  SmallVector<Value> coordinates;
  for (int64_t axis = 0; axis < count; ++axis)
    coordinates.push_back(b.reshape(b.sliceAxis(indices, 0, axis, 1),
                                    ArrayRef(shape).drop_front()));
  return coordinates;
}

static Value convertEmbedding(Node &node, Builder &b) {
  node.ignore({"sparse_grad"});
  Shape shape = {node.getPositive("input_dim"), node.getPositive("output_dim")};
  Value positions = node.getInput(0, {.extraAxes = -1});
  Value table = node.getInput(1, {.rank = 2});
  Value rows = b.gather(node.getParameter(1, shape, table), positions, 0);
  // Gluon writes "float32" here even in a model that was cast to another type.
  Type type = getDtype(node, b, "dtype", b.getF32Type());
  return type.isF32() ? rows : b.cast(rows, type);
}

static Value convertTake(Node &node, Builder &b) {
  // Compiled code cannot fail on the value of an index, so "raise" clips.
  StringRef mode = node.getChoice("mode", {"clip", "wrap", "raise"}, "clip");
  Value x = node.getInput(0), positions = node.getInput(1);
  int64_t axis = node.getAxis("axis", rankOf(x), 0);
  return b.gather(x,
                  mode == "wrap" ? wrapAround(b, positions, b.shape(x)[axis])
                                 : positions,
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
      b, x, wraps ? wrapAround(b, positions, shape[axis]) : positions, axis);
  return node.get("keepdims", false)
             ? picked
             : b.reshape(picked, dropAxes(shape, {axis}));
}

static Value convertBatchTake(Node &node, Builder &b) {
  Value x = node.getInput(0), positions = node.getInput(1);
  requireAxes(x, 2);
  Shape shape = b.shape(x);
  Extent rows = product(ArrayRef(shape).drop_back());
  Value picked = gatherAlong(b, b.reshape(x, {rows, shape.back()}),
                             b.reshape(positions, {rows, 1}), 1);
  return b.reshape(picked, b.shape(positions));
}

static Value convertGatherNd(Node &node, Builder &b) {
  Value x = node.getInput(0), indices = node.getInput(1);
  SmallVector<Value> coordinates =
      splitCoordinates(node, b, indices, rankOf(x));
  for (auto [coordinate, size] : llvm::zip_first(coordinates, b.shape(x))) {
    // MXNet truncates after it has added the size, so -0.5 is the last.
    if (elementTypeOf(coordinate).isFloat())
      coordinate = b.map(Function::Floor, {coordinate});
    coordinate = wrapAround(b, coordinate, size);
  }
  return gatherElements(b, x, coordinates);
}

/// The first extent of the shape has no say in a position, and may be -1.
static Ints getIndexedShape(Node &node) {
  Ints sizes = node.get<Ints>("shape");
  if (sizes.empty() || sizes.size() > DLC_MAX_RANK ||
      llvm::any_of(llvm::drop_begin(sizes),
                   [](int64_t size) { return size < 1; }))
    node.reject("shape", "it must have from 1 to 16 positive numbers");
  return sizes;
}

static Value convertRavelMultiIndex(Node &node, Builder &b) {
  Ints sizes = getIndexedShape(node);
  Value x = node.getInput(0, {.rank = 2});
  b.getSolver().equate(b.shape(x).front(), std::ssize(sizes),
                       "the number of coordinates");
  Value position;
  for (auto [coordinate, size] : llvm::zip_equal(
           splitCoordinates(node, b, toWholeNumbers(b, x), std::ssize(sizes)),
           sizes))
    position = position ? b.add(b.mul(position, size), coordinate) : coordinate;
  return b.cast(position, elementTypeOf(x));
}

static Value convertUnravelIndex(Node &node, Builder &b) {
  Ints sizes = getIndexedShape(node);
  Value x = node.getInput();
  SmallVector<Value> coordinates(sizes.size());
  Value rest = insertAxis(b, toWholeNumbers(b, x), 0);
  for (size_t axis = sizes.size() - 1; axis > 0; --axis) {
    Value quotient = b.div(rest, sizes[axis]);
    coordinates[axis] = b.sub(rest, b.mul(quotient, sizes[axis]));
    rest = quotient;
  }
  coordinates.front() = rest;
  return b.cast(b.concat(coordinates, 0), elementTypeOf(x));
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

void mxnet::addIndexing(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Indexing");
  table
      .add({"Embedding", "_contrib_SparseEmbedding", "_npx_embedding",
            "_sparse_Embedding"},
           Unrelated, convertEmbedding)
      .parameters({"weight"});
  table.add({"take", "_npi_take"}, Unrelated, convertTake)
      .inputs({"a", "indices"});
  table
      .add({"pick", "choose_element_0index", "_npx_pick"}, Unrelated,
           convertPick)
      .inputs({"data", "index"});
  table.add({"one_hot", "_npx_one_hot"}, Unrelated, convertOneHot)
      .inputs({"indices"});
  table.add({"batch_take"}, Unrelated, convertBatchTake)
      .inputs({"a", "indices"});
  table
      .add({"gather_nd", "_npi_gather_nd", "_npx_gather_nd"}, Unrelated,
           convertGatherNd)
      .inputs({"data", "indices"});
  table.add({"_ravel_multi_index", "ravel_multi_index"}, Unrelated,
            convertRavelMultiIndex);
  table.add({"_unravel_index", "unravel_index"}, Unrelated,
            convertUnravelIndex);
}
