//===- Elementwise.cpp - Ops on one element at a time ---------------------===//

#include "ShapeRules.h"

#include <cmath>

using namespace dlc;
using namespace dlc::nn;

static size_t getArity(Function function) {
  if (function == Function::Select)
    return 3;
  return function >= Function::Add ? 2 : 1;
}

double nn::apply(Function function, ArrayRef<double> operands) {
  double x = operands.front(), y = operands.back();
  switch (function) {
  case Function::Copy:
    return x;
  case Function::Neg:
    return -x;
  case Function::Abs:
    return std::abs(x);
  case Function::Sign:
    return int(x > 0) - int(x < 0);
  case Function::Floor:
    return std::floor(x);
  case Function::Ceil:
    return std::ceil(x);
  case Function::Trunc:
    return std::trunc(x);
  case Function::Round:
    return std::round(x);
  case Function::Sqrt:
    return std::sqrt(x);
  case Function::Exp:
    return std::exp(x);
  case Function::Expm1:
    return std::expm1(x);
  case Function::Log:
    return std::log(x);
  case Function::Log1p:
    return std::log1p(x);
  case Function::Tanh:
    return std::tanh(x);
  case Function::Sigmoid:
    return 1 / (1 + std::exp(-x));
  case Function::Erf:
    return std::erf(x);
  case Function::Sin:
    return std::sin(x);
  case Function::Cos:
    return std::cos(x);
  case Function::Tan:
    return std::tan(x);
  case Function::Asin:
    return std::asin(x);
  case Function::Acos:
    return std::acos(x);
  case Function::Atan:
    return std::atan(x);
  case Function::Sinh:
    return std::sinh(x);
  case Function::Cosh:
    return std::cosh(x);
  case Function::Asinh:
    return std::asinh(x);
  case Function::Acosh:
    return std::acosh(x);
  case Function::Atanh:
    return std::atanh(x);
  case Function::Gamma:
    return std::tgamma(x);
  case Function::LogGamma:
    return std::lgamma(x);
  case Function::Add:
    return x + y;
  case Function::Sub:
    return x - y;
  case Function::Mul:
    return x * y;
  case Function::Div:
    return x / y;
  case Function::Mod: {
    double rest = y == 0 ? 0 : std::fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  }
  case Function::Pow:
    return std::pow(x, y);
  case Function::Max:
    return x > y || std::isnan(x) ? x : y;
  case Function::Min:
    return x < y || std::isnan(x) ? x : y;
  case Function::Atan2:
    return std::atan2(x, y);
  case Function::CopySign:
    return std::copysign(x, y);
  case Function::Hypot:
    return std::hypot(x, y);
  case Function::BitAnd:
    return double(int64_t(x) & int64_t(y));
  case Function::BitOr:
    return double(int64_t(x) | int64_t(y));
  case Function::BitXor:
    return double(int64_t(x) ^ int64_t(y));
  case Function::Equal:
    return x == y;
  case Function::Unequal:
    return x != y;
  case Function::Less:
    return x < y;
  case Function::LessEqual:
    return x <= y;
  case Function::Select:
    return x != 0 ? operands[1] : operands[2];
  }
  llvm_unreachable("not a Function");
}

TensorType MapOp::inferType(ShapeSolver &) {
  size_t arity = getArity(getFunction());
  require(getInputs().size() == arity, stringifyFunction(getFunction()) +
                                           " takes " + Twine(arity) +
                                           " operands");
  requireOneElementType(getInputs());
  return typeOf(getInputs().front());
}

/// Like `apply`, with the rules that integers have of their own.
static double applyTo(Type type, Function function, ArrayRef<double> operands) {
  if (function == Function::Div && type.isInteger() && operands[1] == 0)
    return 0;
  // A double may not hold the low bits of the product, which are all that stay.
  if (function == Function::Mul && type.isInteger(32))
    return int32_t(int64_t(operands[0]) * int64_t(operands[1]));
  return nn::apply(function, operands);
}

void MapOp::evaluate(const Evaluation &evaluation) {
  Function function = getFunction();
  Type type = getType().getElementType();
  SmallVector<double> arguments(evaluation.operands.size());
  for (auto [position, value] : llvm::enumerate(evaluation.result.values)) {
    for (auto [argument, operand] : llvm::zip(arguments, evaluation.operands))
      argument = operand->values[position];
    value = applyTo(type, function, arguments);
  }
}

TensorType CastOp::inferType(ShapeSolver &) {
  return TensorType::get(shapeOf(getInput()), getType().getElementType());
}

void CastOp::evaluate(const Evaluation &evaluation) {
  evaluation.result.values = evaluation.operand(0).values;
}
