//===- SeededArrays.cpp - Values that suit their use ----------------------===//
//
// MXNet keeps indices in float32 and variances in plain vectors, so the type of
// a variable says little. What reads it says more.
//
//===----------------------------------------------------------------------===//

#include "SeededArrays.h"

#include "dlc/Interpreter/Elements.h"
#include "dlc/NN/Signature.h"
#include "dlc/Support/ElementType.h"

#include "llvm/Support/xxhash.h"

#include <random>

using namespace dlc;
using mlir::OpOperand;
using mlir::func::FuncOp;
using nn::Function;

namespace {
/// Uniform from `low` up to, but without, `high`.
struct Distribution {
  double low, high;
  bool isWhole = false;
};
} // namespace

static bool isMapOf(Operation *op, std::initializer_list<Function> functions) {
  auto map = dyn_cast<nn::MapOp>(op);
  return map && llvm::is_contained(functions, map.getFunction());
}

/// The uses of `source`, and of what views, casts and `functions` make of it.
static SmallVector<OpOperand *>
collectUses(Value source, std::initializer_list<Function> functions) {
  SmallVector<OpOperand *> uses;
  llvm::SetVector<Value> values;
  values.insert(source);
  for (size_t i = 0; i < values.size(); ++i)
    for (OpOperand &use : values[i].getUses()) {
      uses.push_back(&use);
      Operation *user = use.getOwner();
      if (isa<nn::ViewOp, nn::CastOp>(user) || isMapOf(user, functions))
        values.insert(user->getResult(0));
    }
  return uses;
}

static bool isWholeNumber(Value value) {
  while (auto view = value.getDefiningOp<nn::ViewOp>())
    value = view->getOperand(0);
  return !nn::elementTypeOf(value).isFloat() ||
         (value.getDefiningOp() &&
          isMapOf(value.getDefiningOp(), {Function::Trunc, Function::Floor}));
}

/// How many positions there are, if `use` takes its value for one: in a gather,
/// beside a coordinate, or wrapped or clamped into a range.
static std::optional<Extent> countPositions(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto gather = dyn_cast<nn::GatherOp>(user);
      gather && &use == &gather.getIndicesMutable())
    return nn::shapeOf(gather.getInput())[gather.getAxis()];
  if (!isa<nn::MapOp>(user) || user->getNumOperands() != 2 ||
      !isWholeNumber(use.get()))
    return std::nullopt;

  Value other = user->getOperand(1 - use.getOperandNumber());
  if (auto iota = other.getDefiningOp<nn::IotaOp>())
    return nn::shapeOf(iota)[iota.getAxis()];
  if (!isMapOf(user, {Function::Min, Function::Mod}))
    return std::nullopt;
  int64_t last = isMapOf(user, {Function::Min});
  if (auto extent = other.getDefiningOp<nn::ExtentOp>())
    return extent.getValue() + last;
  if (auto fill = other.getDefiningOp<nn::FillOp>())
    if (double limit = fill.getNumber(); limit >= 1 && limit < 0x1p31)
      return int64_t(limit) + last;
  return std::nullopt;
}

/// For a variable that is an index, or has an integer type.
static std::optional<Distribution>
getWholeNumbers(Value variable, const nn::ExtentValues &extents) {
  std::optional<int64_t> count;
  for (OpOperand *use :
       collectUses(variable, {Function::Trunc, Function::Floor, Function::Max}))
    if (std::optional<Extent> positions = countPositions(*use))
      count = std::min(count.value_or(INT64_MAX), extents.evaluate(*positions));

  Type type = nn::elementTypeOf(variable);
  if (!count && type.isFloat())
    return std::nullopt;
  int64_t held = type.isInteger(1)           ? 2
                 : type.isUnsignedInteger(8) ? 256
                 : type.isInteger(8)         ? 128
                 : type.isF16()              ? 2048
                                             : 1 << 24;
  int64_t fallback = type.isUnsignedInteger(8) ? held : 10;
  return Distribution{
      0, double(std::clamp<int64_t>(count.value_or(fallback), 1, held)), true};
}

static Distribution getWeightDistribution(nn::WeightOp weight) {
  // Scales and variances. Only its name tells a scale from a mean, which is
  // multiplied too.
  auto needsPositive = [](OpOperand *use) {
    return isMapOf(use->getOwner(), {Function::Sqrt, Function::Log});
  };
  if (weight.getName().ends_with("gamma") ||
      llvm::any_of(collectUses(weight, {Function::Add}), needsPositive))
    return {0.5, 1.5};

  // Each row of a matrix or filter is summed over; a vector is an offset.
  ArrayRef<Extent> shape = nn::shapeOf(weight);
  double bound = 0.1;
  if (shape.size() >= 2)
    bound = std::sqrt(3.0 / double(std::max<int64_t>(
                                product(shape.drop_front()).estimate(), 1)));
  return {-bound, bound};
}

static Array draw(StringRef name, Value variable,
                  const nn::ExtentValues &extents, Distribution real) {
  Distribution distribution = getWholeNumbers(variable, extents).value_or(real);
  nn::Array values(extents.evaluate(nn::shapeOf(variable)));
  // Unlike the engine, the standard's distributions vary between libraries.
  std::mt19937_64 random(llvm::xxh3_64bits(name));
  for (double &value : values.values) {
    value = std::lerp(distribution.low, distribution.high,
                      double(random() >> 32) * 0x1p-32);
    if (distribution.isWhole)
      value = std::floor(value);
  }
  Array array;
  array.name = name;
  array.dtype = getDType(nn::elementTypeOf(variable)).value_or(DLC_FLOAT32);
  array.shape.assign(values.shape.begin(), values.shape.end());
  encodeElements(array, values.values);
  return array;
}

NamedArrays dlc::seedInputs(FuncOp entry, const nn::ExtentValues &extents,
                            double least) {
  NamedArrays inputs;
  for (mlir::BlockArgument input : entry.getArguments()) {
    StringRef name = nn::getInputName(entry, input.getArgNumber());
    inputs[name] = draw(name, input, extents, {least, 1});
  }
  return inputs;
}

NamedArrays dlc::seedWeights(FuncOp entry) {
  NamedArrays weights;
  entry.walk([&](nn::WeightOp weight) {
    weights[weight.getName()] =
        draw(weight.getName(), weight, {}, getWeightDistribution(weight));
  });
  return weights;
}
