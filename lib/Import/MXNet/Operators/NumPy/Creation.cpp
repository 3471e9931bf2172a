//===- Creation.cpp - NumPy's tensors made from attributes ----------------===//

#include "NumPy.h"

#include <numbers>

namespace dlc::mxnet::numpy {

static Value convertFullLike(Node &node, Builder &b) {
  node.ignore({"ctx"});
  Value like = node.getInput();
  return b.fill(node.get<double>("fill_value"), b.shape(like),
                getDtype(node, b, "dtype", elementTypeOf(like)));
}

/// Each element's coordinates, stacked along a new first axis.
static Value convertIndices(Node &node, Builder &b) {
  node.ignore({"ctx"});
  Shape shape = join({Extent(1), toShape(node.get<Ints>("dimensions"))});
  Type type = getDtype(node, b, "dtype", b.getI32Type());
  SmallVector<Value> coordinates;
  for (int64_t axis = 1; axis < std::ssize(shape); ++axis)
    coordinates.push_back(b.iota(axis, shape, type));
  return b.concat(coordinates, 0);
}

static Value convertLogspace(Node &node, Builder &b) {
  node.ignore({"ctx"});
  auto count = node.get<int64_t>("num");
  auto start = node.get<double>("start"), stop = node.get<double>("stop");
  int64_t numSteps = count - node.get("endpoint", true);
  double step = numSteps > 0 ? (stop - start) / double(numSteps) : 0;
  Value exponents =
      b.add(b.mul(b.iota(0, {count}, b.getF64Type()), step), start);
  return b.cast(b.map(Function::Pow, {node.get("base", 10.0), exponents}),
                getDtype(node, b, "dtype", b.getF32Type()));
}

/// A window that is the sum of weights[k] * cos(k * angle) over one turn.
static Operator::Converter creatingWindow(const Floats &weights) {
  return [=](Node &node, Builder &b) {
    node.ignore({"ctx"});
    Type type = getDtype(node, b, "dtype", b.getF32Type());
    auto count = node.get<int64_t>("M");
    if (count <= 1)
      return b.fill(1, {std::max<int64_t>(count, 0)}, type);
    Value angle = b.mul(b.iota(0, {count}, b.getF64Type()),
                        2 * std::numbers::pi / double(count - 1));
    Value sum = b.fillLike(0, angle);
    for (auto [k, weight] : llvm::enumerate(weights))
      sum = b.add(sum, b.mul(b.map(Function::Cos, {b.mul(angle, k)}), weight));
    return b.cast(sum, type);
  };
}

void addCreation(OperatorTable &table) {
  addTwin(table, {"_npi_zeros"}, "_zeros");
  addTwin(table, {"_npi_ones"}, "_ones");
  addTwin(table, {"_npi_arange"}, "_arange");
  table.add({"_npi_full_like"}, SameShape, convertFullLike);
  table.add({"_npi_indices"}, Unrelated, convertIndices);
  table.add({"_npi_logspace"}, Unrelated, convertLogspace);
  table.add({"_npi_hanning"}, Unrelated, creatingWindow({0.5, -0.5}));
  table.add({"_npi_hamming"}, Unrelated, creatingWindow({0.54, -0.46}));
  table.add({"_npi_blackman"}, Unrelated, creatingWindow({0.42, -0.5, 0.08}));
}

} // namespace dlc::mxnet::numpy
