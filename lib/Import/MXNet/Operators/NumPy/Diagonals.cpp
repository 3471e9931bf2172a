//===- Diagonals.cpp - NumPy's diagonals and triangles --------------------===//
//
// Diagonal k holds the elements whose column is their row plus k.
//
//===----------------------------------------------------------------------===//

#include "NumPy.h"

namespace dlc::mxnet::numpy {

namespace {
enum class Part : uint8_t { Diagonal, Lower, Upper };
} // namespace

/// Keeps diagonal k of the last two axes, alone or with those on one side.
static Value keepPart(Builder &b, Value x, Part part, int64_t k) {
  Shape shape = b.shape(x);
  Value column = b.iota(rankOf(x) - 1, shape, b.getI64Type());
  Value onDiagonal = b.add(b.iota(rankOf(x) - 2, shape, b.getI64Type()), k);
  if (part == Part::Upper)
    std::swap(column, onDiagonal);
  Value isKept =
      b.map(part == Part::Diagonal ? Function::Equal : Function::LessEqual,
            {column, onDiagonal});
  return b.map(Function::Select, {b.cast(isKept, elementTypeOf(x)), x, 0});
}

/// A vector stands for the square matrix that has it in every row.
static Operator::Converter keepingTriangle(Part part) {
  return [=](Node &node, Builder &b) {
    Value x = node.getInput();
    requireAxes(x, 1);
    if (rankOf(x) == 1)
      x = b.broadcast(x, Shape(2, b.shape(x).front()));
    return keepPart(b, x, part, node.get<int64_t>("k", 0));
  };
}

static Operator::Converter creatingOnes(Part part) {
  return [=](Node &node, Builder &b) {
    node.ignore({"ctx"});
    auto rows = node.get<int64_t>("N");
    Value ones = b.fill(1, {rows, node.get("M", rows)},
                        getDtype(node, b, "dtype", b.getF32Type()));
    return keepPart(b, ones, part, node.get<int64_t>("k", 0));
  };
}

static Value convertIdentityMatrix(Node &node, Builder &b) {
  node.ignore({"ctx"});
  Ints sizes = node.get<Ints>("shape");
  if (sizes.size() != 2 || sizes[0] != sizes[1])
    node.reject("shape", "it must be that of a square matrix");
  Value ones =
      b.fill(1, toShape(sizes), getDtype(node, b, "dtype", b.getF32Type()));
  return keepPart(b, ones, Part::Diagonal, 0);
}

static Value convertDiagflat(Node &node, Builder &b) {
  auto k = node.get<int64_t>("k", 0);
  Value vector = b.padAxis(flatten(b, node.getInput()), 0, 0, std::abs(k));
  Shape square(2, b.shape(vector).front());
  return keepPart(b, b.broadcastAlong(vector, k >= 0 ? 0 : 1, square),
                  Part::Diagonal, k);
}

static Value convertDiag(Node &node, Builder &b) {
  Value x = node.getInput();
  if (rankOf(x) == 1)
    return convertDiagflat(node, b);
  if (rankOf(x) != 2)
    refuse("its input must have 1 or 2 axes");
  return takeDiagonal(b, x, node.get<int64_t>("k", 0), 0, 1);
}

static Value convertDiagonal(Node &node, Builder &b) {
  Value x = node.getInput();
  int64_t rowAxis = node.getAxis("axis1", rankOf(x), 0);
  int64_t columnAxis = node.getAxis("axis2", rankOf(x), 1);
  if (rowAxis == columnAxis)
    node.reject("axis2", "it must differ from 'axis1'");
  return takeDiagonal(b, x, node.get<int64_t>("offset", 0), rowAxis,
                      columnAxis);
}

static Value convertTrace(Node &node, Builder &b) {
  Value diagonal = convertDiagonal(node, b);
  int64_t last = rankOf(diagonal) - 1;
  return b.reshape(b.reduce(Combiner::Sum, diagonal, {last}),
                   removeAxes(b.shape(diagonal), {last}));
}

static Value convertDiagIndicesFrom(Node &node, Builder &b) {
  Value x = node.getInput();
  requireAxes(x, 2);
  Shape shape = b.shape(x);
  b.getSolver().equate(shape, Shape(shape.size(), shape.front()), "the input");
  return b.iota(1, {rankOf(x), shape.front()}, b.getI64Type());
}

Value takeDiagonal(Builder &b, Value x, int64_t k, int64_t rowAxis,
                   int64_t columnAxis) {
  Shape shape = b.shape(x);
  const Extent &rows = shape[rowAxis], &columns = shape[columnAxis];
  int64_t firstRow = std::max<int64_t>(-k, 0), firstColumn = firstRow + k;
  Extent length = max(min(rows - firstRow, columns - firstColumn), 0);

  int64_t last = rankOf(x) - 1;
  x = b.moveAxis(x, rowAxis, last);
  x = b.moveAxis(x, columnAxis - (columnAxis > rowAxis), last);
  x = b.reshape(
      x, join({removeAxes(shape, {rowAxis, columnAxis}), rows * columns}));
  Value steps = countTo(b, length);
  Value offsets = b.mul(steps, fillWithExtent(b, columns + 1, steps));
  offsets = b.add(offsets,
                  fillWithExtent(b, columns * firstRow + firstColumn, steps));
  return b.gather(x, offsets, last - 1);
}

void addDiagonals(OperatorTable &table) {
  table.add({"_npi_tril"}, LikeResult, keepingTriangle(Part::Lower));
  table.add({"_npi_triu"}, LikeResult, keepingTriangle(Part::Upper));
  table.add({"_npi_tri"}, Unrelated, creatingOnes(Part::Lower));
  table.add({"_npi_eye"}, Unrelated, creatingOnes(Part::Diagonal));
  table.add({"_npi_identity"}, Unrelated, convertIdentityMatrix);
  table.add({"_np_diag", "_npi_diag"}, Unrelated, convertDiag);
  table.add({"_np_diagflat", "_npi_diagflat"}, Unrelated, convertDiagflat);
  table.add({"_np_diagonal", "_npi_diagonal"}, Unrelated, convertDiagonal);
  table.add({"_np_trace", "_npi_trace"}, Unrelated, convertTrace);
  table.add({"_npi_diag_indices_from"}, Unrelated, convertDiagIndicesFrom);
}

} // namespace dlc::mxnet::numpy
