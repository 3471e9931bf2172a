//===- SkipUnreadPixels.cpp - Moves strides to earlier layers -------------===//
//
// A 1x1 window with a stride of 2 reads a quarter of its input. If nothing
// reads the rest, the layers before it need not compute that either. This is so
// at the end of each stage of the original ResNets.
//
// A walk backwards finds the step between the pixels that are read of each
// value. A walk forwards then rebuilds the ops to give just those.
//
//===----------------------------------------------------------------------===//

#include "dlc/NN/Builder.h"
#include "dlc/NN/Region.h"
#include "dlc/Passes/Passes.h"

#include "llvm/ADT/Statistic.h"

namespace dlc {
#define GEN_PASS_DEF_SKIPUNREADPIXELS
#include "dlc/Passes/Passes.h.inc"
} // namespace dlc

using namespace dlc;
using namespace dlc::nn;

#define DEBUG_TYPE "skip-unread-pixels"
ALWAYS_ENABLED_STATISTIC(numThinned, "Ops that compute fewer pixels");

/// Larger steps gain nothing more, and their products could overflow.
static constexpr int64_t maxStep = 16;

static Window getWindow(Operation *op) {
  return Window(op->getAttrOfType<WindowAttr>("window").getAxes());
}

static bool canBeThinned(Operation *op) {
  return isElementwise(op) ||
         (isa<ConvOp, PoolOp>(op) &&
          llvm::all_of(getWindow(op), [](const WindowAxis &axis) {
            return axis.stride <= maxStep;
          }));
}

static Shape getThinnedShape(Value value, ArrayRef<int64_t> step) {
  Shape shape;
  for (auto [extent, each] : llvm::zip_equal(shapeOf(value), step))
    shape.push_back(ceilDiv(extent, each));
  return shape;
}

namespace {
class Thinner {
public:
  explicit Thinner(mlir::Block &body) {
    for (Operation &op : llvm::reverse(body))
      if (canBeThinned(&op))
        findSteps(op.getResult(0));
  }

  /// Ops must come in program order. Returns whether `op` was rebuilt.
  bool thin(Operation *op);

private:
  Axes getSteps(Value value) const {
    return steps.lookup_or(value, Axes(rankOf(value), 1));
  }
  Axes getStepsReadBy(mlir::OpOperand &use) const;
  void findSteps(Value value);
  Value takeEvery(Builder &builder, Value value, ArrayRef<int64_t> step) const;

  /// For each axis, of the values that are not needed whole.
  DenseMap<Value, Axes> steps;
  DenseMap<Value, Value> thinned;
};
} // namespace

Axes Thinner::getStepsReadBy(mlir::OpOperand &use) const {
  Operation *user = use.getOwner();
  if (isElementwise(user))
    return getSteps(user->getResult(0));
  Axes read(rankOf(use.get()), 1);
  if (!isa<ConvOp, PoolOp>(user) || use.getOperandNumber() != 0)
    return read;
  Axes own = getSteps(user->getResult(0));
  for (auto [index, axis] : llvm::enumerate(getWindow(user)))
    if (axis.size == 1 && axis.low == 0 && axis.high == 0)
      read[index + 1] = axis.stride * own[index + 1];
  return read;
}

void Thinner::findSteps(Value value) {
  Axes common(rankOf(value), 0);
  for (mlir::OpOperand &use : value.getUses())
    for (auto [step, read] : llvm::zip_equal(common, getStepsReadBy(use)))
      step = step == 0 || step == read ? read : 1;
  if (llvm::any_of(common, [](int64_t step) { return step > 1; }) &&
      *llvm::max_element(common) <= maxStep)
    steps[value] = common;
}

/// Fills and broadcasts stay what they are, for the passes that look for them.
Value Thinner::takeEvery(Builder &builder, Value value,
                         ArrayRef<int64_t> step) const {
  Shape shape = getThinnedShape(value, step);
  Axes rest;
  for (auto [wanted, done] : llvm::zip_equal(step, getSteps(value)))
    rest.push_back(wanted / done);
  if (auto fill = value.getDefiningOp<FillOp>())
    return builder.fill(fill.getNumber(), shape, elementTypeOf(value));
  if (auto broadcast = value.getDefiningOp<BroadcastOp>()) {
    Value input = broadcast.getInput();
    for (auto [each, extent] : llvm::zip_equal(rest, shapeOf(input)))
      each = extent == 1 ? 1 : each;
    return builder.broadcast(takeEvery(builder, input, rest), shape);
  }
  value = thinned.lookup_or(value, value);
  if (rest == Axes(rest.size(), 1))
    return value;
  return builder.slice(value, Shape(shape.size(), 0), shape, rest);
}

bool Thinner::thin(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0)
    return false;
  Value result = op->getResult(0), input = op->getOperand(0), rebuilt;
  if (!steps.contains(result) && !steps.contains(input))
    return false;

  Builder builder(op);
  Axes step = getSteps(result);
  if (isElementwise(op)) {
    rebuilt = builder.rebuild(
        op, llvm::map_to_vector(op->getOperands(), [&](Value operand) {
          return takeEvery(builder, operand, step);
        }));
  } else {
    Window window = getWindow(op);
    for (auto [index, axis] : llvm::enumerate(window))
      axis.stride = axis.stride * step[index + 1] / getSteps(input)[index + 1];
    input = thinned.lookup_or(input, input);
    auto conv = dyn_cast<ConvOp>(op);
    rebuilt = conv
                  ? builder.conv(input, conv.getFilter(), window,
                                 int64_t(conv.getGroups()))
                  : builder.pool(cast<PoolOp>(op).getCombiner(), input, window);
    // Equal run-time extents may be written in different ways.
    rebuilt = builder.conform(rebuilt, getThinnedShape(result, step));
  }

  if (steps.contains(result)) {
    thinned[result] = rebuilt;
    ++numThinned;
  } else {
    result.replaceAllUsesWith(rebuilt);
  }
  return true;
}

namespace {
struct SkipUnreadPixels : dlc::impl::SkipUnreadPixelsBase<SkipUnreadPixels> {
  void runOnOperation() override {
    mlir::Block &body = getOperation().front();
    Thinner thinner(body);
    SmallVector<Operation *> replaced;
    for (Operation &op : body)
      if (thinner.thin(&op))
        replaced.push_back(&op);
    for (Operation *op : llvm::reverse(replaced))
      op->erase();
  }
};
} // namespace
