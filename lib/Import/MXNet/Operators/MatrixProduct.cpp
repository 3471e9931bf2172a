//===- MatrixProduct.cpp - Dense layers and matrix products ---------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

/// Contracts the last axis of `rows`, of any rank, with a matrix.
static Value multiplyRows(Builder &b, Value rows, Value matrix) {
  if (rankOf(rows) > 1)
    return b.matmul(rows, matrix);
  Value row = b.reshape(rows, {1, b.shape(rows).back()});
  return b.reshape(b.matmul(row, matrix), {b.shape(matrix).back()});
}

static Value convertFullyConnected(Node &node, Builder &b) {
  int64_t units = node.getPositive("num_hidden");
  Value x =
      node.get("flatten", true) ? node.getFlattenedInput() : node.getInput();
  requireAxes(x, 1);
  Value weight = node.getParameter(1, {units, b.shape(x).back()}, x);
  Value y = multiplyRows(b, x, b.transpose(weight, {1, 0}));
  if (node.get("no_bias", false))
    return y;
  return addAlong(b, y, node.getParameter(2, {units}, y), rankOf(y) - 1);
}

/// Contracts the last axis of lhs with the first of rhs. Transposing an operand
/// uses its other end.
static Value convertDot(Node &node, Builder &b) {
  node.ignore({"forward_stype"});
  Value lhs = node.getInput(0), rhs = node.getInput(1);
  requireAxes(lhs, 1);
  requireAxes(rhs, 1);
  if (node.get("transpose_a", false))
    lhs = b.moveAxis(lhs, 0, rankOf(lhs) - 1);
  if (node.get("transpose_b", false))
    rhs = b.moveAxis(rhs, rankOf(rhs) - 1, 0);

  Shape left = b.shape(lhs), right = b.shape(rhs);
  Value matrix =
      b.reshape(rhs, {right.front(), product(ArrayRef(right).drop_front())});
  int64_t last = rankOf(lhs) - 1;
  return b.reshape(multiplyRows(b, lhs, matrix),
                   dropAxes(join({left, right}), {last, last + 1}));
}

static Value convertBatchDot(Node &node, Builder &b) {
  node.ignore({"forward_stype"});
  Value lhs = node.getInput(0), rhs = node.getInput(1, {.rank = rankOf(lhs)});
  requireAxes(lhs, 3);
  int64_t last = rankOf(lhs) - 1;
  if (node.get("transpose_a", false))
    lhs = b.moveAxis(lhs, last, last - 1);
  if (node.get("transpose_b", false))
    rhs = b.moveAxis(rhs, last, last - 1);
  return b.matmul(lhs, rhs);
}

void mxnet::addMatrixProducts(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Matrix products");
  table
      .add({"FullyConnected", "_npx_fully_connected", "_sparse_FullyConnected"},
           Unrelated, convertFullyConnected)
      .parameters({"weight", "bias"});
  table.add({"dot", "_sparse_dot"}, Unrelated, convertDot)
      .inputs({"lhs", "rhs"});
  table.add({"batch_dot", "_npx_batch_dot"}, SameRank, convertBatchDot)
      .inputs({"lhs", "rhs"});
}
