//===- Source.cpp - Ops without operands ----------------------------------===//

#include "ShapeRules.h"
#include "dlc/Runtime/Random.h"

using namespace dlc;
using namespace dlc::nn;

TensorType WeightOp::inferType(ShapeSolver &) { return getType(); }

void WeightOp::evaluate(const Evaluation &) {
  llvm_unreachable("weights come from the store");
}

TensorType ConstantOp::inferType(ShapeSolver &solver) {
  require(isStatic(getType().getShape()), "a constant's shape must be fixed");
  solver.equate(std::ssize(getValues()), product(getType().getShape()),
                "the number of values");
  return getType();
}

void ConstantOp::evaluate(const Evaluation &evaluation) {
  evaluation.result.values = getValues();
}

TensorType FillOp::inferType(ShapeSolver &) { return getType(); }

void FillOp::evaluate(const Evaluation &evaluation) {
  llvm::fill(evaluation.result.values, getNumber());
}

TensorType ExtentOp::inferType(ShapeSolver &) { return getType(); }

void ExtentOp::evaluate(const Evaluation &evaluation) {
  llvm::fill(evaluation.result.values,
             double(evaluation.extents.evaluate(getValue())));
}

TensorType IotaOp::inferType(ShapeSolver &) {
  requireAxis(getResult(), int64_t(getAxis()));
  return getType();
}

void IotaOp::evaluate(const Evaluation &evaluation) {
  evaluation.generate(
      [&](const Axes &index) { return double(index[getAxis()]); });
}

TensorType RandomOp::inferType(ShapeSolver &) {
  return TensorType::get(getType().getShape(),
                         mlir::Float64Type::get(getContext()));
}

void RandomOp::evaluate(const Evaluation &evaluation) {
  uint64_t key = dlcRandomBits(evaluation.extents.randomKey, getStream());
  for (auto [position, value] : llvm::enumerate(evaluation.result.values))
    value = dlcToUniform(dlcRandomBits(key, position));
}
