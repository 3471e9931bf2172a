//===- Math.cpp - Linear algebra, sampling and optimizers -----------------===//

#include "Math.h"

using namespace dlc;
using namespace dlc::mxnet;

void mxnet::setNumberedOutputs(Ports &ports, size_t count) {
  ports.outputs.clear();
  for (size_t index : llvm::seq(count))
    ports.outputs.push_back("output" + std::to_string(index));
}

void mxnet::requireFloats(Value tensor) {
  if (!isa<mlir::FloatType>(elementTypeOf(tensor)))
    refuse("it takes floating-point numbers, but is given integers; put a Cast "
           "before it");
}

Shape mxnet::getSizes(Node &node, StringRef name) {
  Ints sizes = node.get<Ints>(name, {});
  if (sizes.size() > DLC_MAX_RANK)
    node.reject(name, "its rank is past the limit of 16");
  if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    node.reject(name, "its sizes must not be negative");
  return toShape(sizes);
}

Shape mxnet::getCreatedShape(Node &node, Builder &b) {
  Shape shape = getSizes(node, "shape");
  if (node.hasNumPyShapes())
    return shape;
  if (shape.empty())
    refuse("attribute 'shape' must give a size, or 0, for each axis");
  for (Extent &extent : shape)
    if (extent == 0)
      extent = b.getSolver().addUnknown();
  return shape;
}

Value mxnet::avoidScalar(Node &node, Builder &b, Value tensor) {
  if (rankOf(tensor) > 0 || node.hasNumPyShapes())
    return tensor;
  return b.reshape(tensor, {1});
}

static Value dropLastAxis(Builder &b, Value input) {
  Shape shape = b.shape(input);
  return b.reshape(input, ArrayRef(shape).drop_back());
}

Value mxnet::takeFromLastAxis(Builder &b, Value input, const Extent &position) {
  return dropLastAxis(b, b.sliceAxis(input, rankOf(input) - 1, position, 1));
}

Value mxnet::reduceLastAxis(Builder &b, Combiner combiner, Value input) {
  return dropLastAxis(b, b.reduce(combiner, input, {rankOf(input) - 1}));
}

Matrices::Matrices(Builder &b, Value tensor) : batch(b.shape(tensor)) {
  requireAxes(tensor, 2);
  columns = batch.pop_back_val();
  rows = batch.pop_back_val();
}

Extent Matrices::requireSquare(Builder &b) const {
  return b.getSolver().equate(columns, rows,
                              "the number of columns of a square matrix");
}

Value mxnet::transposeMatrices(Builder &b, Value matrices, bool isWanted) {
  requireAxes(matrices, 2);
  int64_t last = rankOf(matrices) - 1;
  return isWanted ? b.moveAxis(matrices, last, last - 1) : matrices;
}

Term mxnet::getDiagonalNumbers(Builder &b, ArrayRef<Extent> shape) {
  int64_t last = std::ssize(shape) - 1;
  Value rows = b.iota(last - 1, shape, b.getI64Type());
  return {b, b.sub(b.iota(last, shape, b.getI64Type()), rows)};
}

void mxnet::addMathOperators(OperatorTable &table) {
  table.startFamily("Linear algebra");
  addMatrixArithmetic(table);
  addLinearSystems(table);
  addDecompositions(table);
  table.startFamily("Random numbers");
  addDistributions(table);
  addRandomChoices(table);
  table.startFamily("Probability densities");
  addDensities(table);
  table.startFamily("Optimizer updates");
  addOptimizers(table);
  addGradientStatistics(table);
  table.startFamily("Losses");
  addLosses(table);
  table.startFamily("Transforms and histograms");
  addSignalOperators(table);
}
