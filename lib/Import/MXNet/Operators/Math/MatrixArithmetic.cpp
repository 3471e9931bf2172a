//===- MatrixArithmetic.cpp - Products, diagonals and triangles -----------===//

#include "Math.h"

using namespace dlc;
using namespace dlc::mxnet;

/// The rows may lie on any axis but the last.
static Value convertGemm2(Node &node, Builder &b) {
  Value lhs = node.getInput(0), rhs = node.getInput(1, {.rank = rankOf(lhs)});
  requireFloats(lhs);
  requireAxes(lhs, 2);
  int64_t axis = node.getAxis("axis", rankOf(lhs), -2), rows = rankOf(lhs) - 2;
  if (axis > rows)
    node.reject("axis", "the last axis holds the columns");
  auto arrange = [&](Value operand, StringRef flag) {
    return transposeMatrices(b, b.moveAxis(operand, axis, rows),
                             node.get(flag, false));
  };
  lhs = arrange(lhs, "transpose_a");
  rhs = arrange(rhs, "transpose_b");
  return b.moveAxis(b.mul(b.matmul(lhs, rhs), node.get("alpha", 1.0)), rows,
                    axis);
}

static Value convertGemm(Node &node, Builder &b) {
  Value product = convertGemm2(node, b);
  Value addend = node.getParameter(2, b.shape(product), product);
  // As in BLAS, a factor of 0 hides even NaN.
  double beta = node.get("beta", 1.0);
  return beta == 0 ? product : b.add(product, b.mul(addend, beta));
}

static Value convertSyrk(Node &node, Builder &b) {
  Value a = transposeMatrices(b, node.getInput(), node.get("transpose", false));
  requireFloats(a);
  return b.mul(b.matmul(a, transposeMatrices(b, a)), node.get("alpha", 1.0));
}

static Value convertTrmm(Node &node, Builder &b) {
  Value a = node.getInput(0), other = node.getInput(1, {.rank = rankOf(a)});
  requireFloats(a);
  Extent size = Matrices(b, a).requireSquare(b);
  Term diagonals = getDiagonalNumbers(b, Shape(2, size));
  Term isKept = node.get("lower", true) ? diagonals <= 0 : 0 <= diagonals;
  a = where(isKept, Term(b, a), 0);
  a = transposeMatrices(b, a, node.get("transpose", false));
  if (node.get("rightside", false))
    std::swap(a, other);
  return b.mul(b.matmul(a, other), node.get("alpha", 1.0));
}

/// The Kronecker product of each column.
static Value convertKhatriRao(Node &node, Builder &b) {
  checkNumArgs(node);
  SmallVector<Value> factors = node.getInputs({.rank = 2});
  Value result = factors.front();
  for (Value factor : llvm::drop_begin(factors)) {
    Shape left = b.shape(result), right = b.shape(factor);
    Extent columns =
        b.getSolver().equate(right[1], left[1], "a factor's number of columns");
    Shape pairs = {left[0], right[0], columns};
    result = b.broadcast(insertAxis(b, result, 1), pairs);
    result = b.reshape(b.mul(result, b.broadcast(factor, pairs)),
                       {left[0] * right[0], columns});
  }
  return result;
}

/// The side of the square that a diagonal at `offset` spans.
static Extent getSideAtOffset(Builder &b, Value a, int64_t offset) {
  Extent side = Matrices(b, a).requireSquare(b) - std::abs(offset);
  b.getSolver().requireAtLeast(side, 1, "the length of the diagonal");
  return side;
}

/// From each matrix, the elements at the given rows and columns.
static Value gatherFromMatrices(Builder &b, Value a, Term rows, Term columns) {
  Matrices matrices(b, a);

  Value flat =
      b.reshape(a, join({matrices.batch, matrices.rows * matrices.columns}));
  return b.gather(flat, rows * matrices.columns + columns, rankOf(flat) - 1);
}

static Value extractDiagonal(Builder &b, Value a, int64_t offset) {
  Term steps(b, b.iota(0, getSideAtOffset(b, a, offset), b.getI64Type()));
  Term shifted = steps + std::abs(offset);
  return offset > 0 ? gatherFromMatrices(b, a, steps, shifted)
                    : gatherFromMatrices(b, a, shifted, steps);
}

static Value convertSumLogDiag(Node &node, Builder &b) {
  Value a = node.getInput();
  requireFloats(a);
  Value logs = log(Term(b, extractDiagonal(b, a, 0)));
  Shape shape = dropAxes(b.shape(logs), {rankOf(logs) - 1});
  return b.reshape(reduceLastAxis(b, Combiner::Sum, logs), shape);
}

static Value convertMakeDiag(Node &node, Builder &b) {
  Value x = node.getInput();
  requireAxes(x, 1);
  int64_t offset = node.get<int64_t>("offset", 0), last = rankOf(x) - 1;
  // Each element moves to its column, and is repeated in all rows.
  x = b.padAxis(x, last, std::max<int64_t>(offset, 0),
                std::max<int64_t>(-offset, 0));
  Shape square(2, b.shape(x).back());
  return where(equal(getDiagonalNumbers(b, square), offset),
               Term(b, insertAxis(b, x, last)), 0);
}

namespace {
/// A triangle's elements are packed by rows if it is a lower one, and else by
/// columns. An offset decides the side, whatever "lower" says.
struct PackedTriangle {
  explicit PackedTriangle(Node &node) {
    int64_t offset = node.get<int64_t>("offset", 0);
    isLower = node.get("lower", true) ? offset <= 0 : offset < 0;
    distance = std::abs(offset);
  }
  bool isLower;
  int64_t distance;
};
} // namespace

static Term countPackedBefore(Term row) { return row * (row + 1) / 2; }

static Value convertExtractTrian(Node &node, Builder &b) {
  Value a = node.getInput();
  PackedTriangle triangle(node);
  Extent side = getSideAtOffset(b, a, triangle.distance);
  Term positions(b, b.iota(0, floorDiv(side * (side + 1), 2), b.getI64Type()));
  Term rows(b, b.cast((sqrt(8 * toDouble(b, positions) + 1) - 1) / 2,
                      b.getI64Type()));
  Term columns = positions - countPackedBefore(rows);
  return gatherFromMatrices(b, transposeMatrices(b, a, !triangle.isLower),
                            rows + triangle.distance, columns);
}

static Value convertMakeTrian(Node &node, Builder &b) {
  Value x = node.getInput();
  requireAxes(x, 1);
  PackedTriangle triangle(node);
  int64_t count = node.getFixed(b.shape(x).back(), "the last axis");
  auto side = static_cast<int64_t>(std::sqrt(2.0 * count));
  if (side * (side + 1) / 2 != count)
    refuse("{0} elements do not fill a triangle", count);

  Shape square(2, side + triangle.distance);
  Term rows = Term(b, b.iota(0, square, b.getI64Type())) - triangle.distance;
  Term columns(b, b.iota(1, square, b.getI64Type()));
  // What lies outside the triangle is a zero after the last element.
  Value positions =
      where(columns <= rows, countPackedBefore(rows) + columns, count);
  int64_t last = rankOf(x) - 1;
  return b.gather(b.padAxis(x, last, 0, 1),
                  transposeMatrices(b, positions, !triangle.isLower), last);
}

void mxnet::addMatrixArithmetic(OperatorTable &table) {
  using enum RankRule;
  table.add({"_linalg_gemm", "linalg_gemm"}, SameRank, convertGemm)
      .inputs({"A", "B", "C"});
  table.add({"_linalg_gemm2", "linalg_gemm2"}, SameRank, convertGemm2)
      .inputs({"A", "B"});
  table.add({"_linalg_syrk", "linalg_syrk"}, SameRank, convertSyrk)
      .inputs({"A"});
  table.add({"_linalg_trmm", "linalg_trmm"}, SameRank, convertTrmm)
      .inputs({"A", "B"});
  table.add({"khatri_rao"}, SameRank, convertKhatriRao);

  auto addUnary = [&](ArrayRef<StringRef> names, Operator::Converter convert) {
    table.add(names, Unrelated, std::move(convert)).inputs({"A"});
  };
  addUnary({"_linalg_sumlogdiag", "linalg_sumlogdiag"}, convertSumLogDiag);
  addUnary({"_linalg_extractdiag", "linalg_extractdiag"}, [](Node &node,
                                                             Builder &b) {
    return extractDiagonal(b, node.getInput(), node.get<int64_t>("offset", 0));
  });
  addUnary({"_linalg_makediag", "linalg_makediag"}, convertMakeDiag);
  addUnary({"_linalg_extracttrian", "linalg_extracttrian"},
           convertExtractTrian);
  addUnary({"_linalg_maketrian", "linalg_maketrian"}, convertMakeTrian);
}
