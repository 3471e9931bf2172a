//===- NumPy.cpp - What the operators of NumPy mode share -----------------===//

#include "NumPy.h"

namespace dlc::mxnet::numpy {

Operator &addTwin(OperatorTable &table, ArrayRef<StringRef> names,
                  StringRef classicName) {
  const Operator *classic = table.find(classicName);
  assert(classic && "the classic operators are added first");
  return table.add(names, classic->rankRule, classic->convert);
}

Type promote(Type first, Type second) {
  if (first == second)
    return first;
  auto getPrecedence = [](Type type) {
    return std::pair(type.isFloat(), type.getIntOrFloatBitWidth());
  };
  // Neither of i8 and ui8 holds the other.
  if (getPrecedence(first) == getPrecedence(second))
    return mlir::IntegerType::get(first.getContext(), 32);
  return getPrecedence(first) > getPrecedence(second) ? first : second;
}

SmallVector<Value> getPromotedInputs(Node &node, Builder &b) {
  SmallVector<Value> inputs = node.getInputs();
  Type type = elementTypeOf(inputs.front());
  for (Value input : inputs)
    type = promote(type, elementTypeOf(input));
  for (Value &input : inputs)
    input = b.cast(input, type);
  return inputs;
}

Value toTruth(Builder &b, Value condition, Type type) {
  return b.cast(b.cast(condition, b.getI1Type()), type);
}

Axes getAxesOrAll(Node &node, StringRef name, Value x) {
  Axes axes = node.getAxes(name, std::max<int64_t>(rankOf(x), 1));
  return node.find<Ints>(name) && rankOf(x) > 0 ? axes : getAxesFrom(0, x);
}

int64_t getAxisOrFlatten(Node &node, Builder &b, Value &x) {
  if (!node.find<int64_t>("axis") || rankOf(x) == 0)
    x = flatten(b, x);
  return node.getAxis("axis", rankOf(x), 0);
}

Shape removeAxes(ArrayRef<Extent> shape, ArrayRef<int64_t> axes) {
  return axes.size() == shape.size() ? Shape() : dropAxes(shape, axes);
}

Value flatten(Builder &b, Value x) {
  return b.reshape(x, {product(b.shape(x))});
}

Value countTo(Builder &b, const Extent &count) {
  return b.iota(0, {count}, b.getI64Type());
}

static void addMissing(OperatorTable &table) {
  table.addMissing(
      {"_npi_unique", "_npx_nonzero", "_npi_nonzero", "_npi_bincount"},
      "has a result whose shape depends on the values of its input");
  table.addMissing(
      {"_npi_boolean_mask_assign_scalar", "_npi_boolean_mask_assign_tensor"},
      "overwrites its input; use np.where");
  table.addMissing({"_npi_share_memory"},
                   "asks where MXNet keeps two arrays in memory");
  table.addMissing({"_npx_constraint_check"},
                   "fails on the values of its input, which compiled code "
                   "cannot do; export the model without validation");
  table.addMissing(
      {"_npi_bitwise_left_shift", "_npi_bitwise_left_shift_scalar",
       "_npi_rbitwise_left_shift_scalar", "_npi_bitwise_right_shift",
       "_npi_bitwise_right_shift_scalar", "_npi_rbitwise_right_shift_scalar",
       "_npi_cross", "_npi_fill_diagonal", "_npi_interp", "_npi_kron",
       "_npi_tril_indices", "_npx_index_add", "_npx_index_update"},
      "is new in MXNet 2.0, and has no converter yet");
}

} // namespace dlc::mxnet::numpy

void dlc::mxnet::addNumPyOperators(OperatorTable &table) {
  table.startFamily("NumPy mode: elementwise");
  numpy::addElementwise(table);
  table.startFamily("NumPy mode: reductions and products");
  numpy::addReductions(table);
  numpy::addProducts(table);
  table.startFamily("NumPy mode: shapes and positions");
  numpy::addReshaping(table);
  numpy::addJoining(table);
  numpy::addRearranging(table);
  numpy::addIndexing(table);
  numpy::addDiagonals(table);
  table.startFamily("NumPy mode: creation");
  numpy::addCreation(table);
  numpy::addMissing(table);
}
