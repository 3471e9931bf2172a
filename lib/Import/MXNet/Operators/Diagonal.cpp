//===- Diagonal.cpp - Diagonals of matrices -------------------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

/// 1 on the diagonal that lies `offset` above the main one, and 0 elsewhere.
static Value markDiagonal(Builder &b, ArrayRef<Extent> shape, int64_t offset,
                          Type type) {
  Value row = b.iota(0, shape, b.getI64Type()),
        column = b.iota(1, shape, b.getI64Type());
  return b.cast(b.map(Function::Equal, {b.add(row, offset), column}), type);
}

static Value convertEye(Node &node, Builder &b) {
  node.ignore({"ctx"});
  auto rows = node.get<int64_t>("N"), columns = node.get<int64_t>("M", 0);
  return markDiagonal(b, {rows, columns > 0 ? columns : rows},
                      node.get<int64_t>("k", 0),
                      getDtype(node, b, "dtype", b.getF32Type()));
}

static Value layOnDiagonal(Builder &b, Value vector, int64_t offset) {
  Value padded = b.padAxis(vector, 0, 0, std::abs(offset));
  Shape shape(2, b.shape(padded).front());
  // An element's number is its row above the main diagonal, and its column
  // below.
  return b.map(Function::Select,
               {markDiagonal(b, shape, offset, elementTypeOf(vector)),
                b.broadcastAlong(padded, offset < 0 ? 1 : 0, shape), 0});
}

/// A vector becomes a matrix. Otherwise the diagonal replaces two axes, and
/// comes last.
static Value convertDiag(Node &node, Builder &b) {
  auto offset = node.get<int64_t>("k", 0);
  Value x = node.getInput();
  requireAxes(x, 1);
  if (rankOf(x) == 1) {
    node.ignore({"axis1", "axis2"});
    return layOnDiagonal(b, x, offset);
  }
  Axes order = {node.getAxis("axis1", rankOf(x), 0),
                node.getAxis("axis2", rankOf(x), 1)};
  if (order[0] == order[1])
    node.reject("axis2", "it must be another axis than axis1");
  for (int64_t axis : getAxesFrom(0, x))
    if (!llvm::is_contained(order, axis))
      order.push_back(axis);
  x = b.transpose(x, order);

  Shape shape = b.shape(x);
  int64_t row = std::max<int64_t>(-offset, 0),
          column = std::max<int64_t>(offset, 0);
  b.getSolver().requireAtLeast(shape[0], row, "axis1, given k,");
  b.getSolver().requireAtLeast(shape[1], column, "axis2, given k,");
  Value steps =
      b.iota(0, {min(shape[0] - row, shape[1] - column)}, b.getI64Type());
  Value diagonal =
      gatherElements(b, x, {b.add(steps, row), b.add(steps, column)});
  return b.moveAxis(diagonal, 0, rankOf(diagonal) - 1);
}

void mxnet::addDiagonals(OperatorTable &table) {
  table.startFamily("Diagonals");
  table.add({"diag"}, RankRule::Unrelated, convertDiag);
  table.add({"_eye"}, RankRule::Unrelated, convertEye);
}
