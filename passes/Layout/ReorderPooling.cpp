//===- ReorderPooling.cpp - Averages before or after a pointwise layer ----===//
//
// A pointwise convolution mixes channels, a sum over windows mixes pixels, and
// both are linear, so their order is free. Pooling first leaves fewer pixels to
// multiply, as in DenseNet's transitions. Multiplying first leaves fewer
// channels to pool, as in Inception's branches.
//
//===----------------------------------------------------------------------===//

#include "../Invariance.h"

#include "dlc/NN/Builder.h"
#include "dlc/NN/Region.h"
#include "dlc/Passes/Passes.h"

#include "llvm/ADT/Statistic.h"

namespace dlc {
#define GEN_PASS_DEF_REORDERPOOLING
#include "dlc/Passes/Passes.h.inc"
} // namespace dlc

using namespace dlc;
using namespace dlc::nn;

#define DEBUG_TYPE "reorder-pooling"
ALWAYS_ENABLED_STATISTIC(numReordered, "Poolings moved across a layer");

/// In float16 the other order could overflow.
static bool canBeReordered(ConvOp conv, PoolOp pool) {
  return conv && pool && pool.getCombiner() == Combiner::Sum &&
         elementTypeOf(conv).isF32() &&
         conv.getWindow() == ArrayRef(Window(conv.getWindow().size()));
}

static bool isPoolingFirstCheaper(ConvOp conv, PoolOp pool) {
  // A tap must be loaded, while a product finds its operands in registers.
  constexpr double productsPerTap = 4;
  auto countPixels = [](Value image) {
    return double(product(shapeOf(image).drop_front().drop_back()).estimate());
  };
  auto countChannels = [](Value image) {
    return double(shapeOf(image).back().estimate());
  };
  double products = double(product(shapeOf(conv.getFilter())).estimate());
  double taps = double(product(toShape(getSizes(pool.getWindow()))).estimate());
  return (countPixels(pool.getInput()) - countPixels(pool)) * products >
         countPixels(pool) * taps * productsPerTap *
             (countChannels(conv.getInput()) - countChannels(conv));
}

/// The op that computes a value, if that has only one user.
template <typename OpType>
static OpType getOwnProducer(Value value) {
  return value.hasOneUse() ? value.getDefiningOp<OpType>() : OpType();
}

/// pool(conv(x) + b)  ->  conv(pool(x)) + b * taps
static Value poolFirst(PoolOp pool, const Invariance &invariance) {
  Value layer = pool.getInput(), bias;
  if (auto add = getOwnProducer<MapOp>(layer);
      add && add.getFunction() == Function::Add &&
      llvm::none_of(pool.getWindow(), std::mem_fn(&WindowAxis::isPadded))) {
    bias = invariance.getPerChannelNumbers(add.getInputs()[1]);
    layer = bias ? add.getInputs()[0] : layer;
  }
  auto conv = getOwnProducer<ConvOp>(layer);
  if (!canBeReordered(conv, pool) || !isPoolingFirstCheaper(conv, pool))
    return {};

  Builder builder(pool);
  Value pooled = builder.rebuild(pool, conv.getInput());
  builder.setLocation(conv.getLoc());
  Value result = builder.rebuild(conv, {pooled, conv.getFilter()});
  if (!bias)
    return result;
  bias = builder.mul(bias, llvm::product_of(getSizes(pool.getWindow())));
  return builder.add(result, builder.broadcast(bias, shapeOf(result)));
}

/// conv(pool(x) / count)  ->  pool(conv(x)) / count
static Value poolLast(ConvOp conv) {
  auto average = getOwnProducer<MapOp>(conv.getInput());
  if (!average || average.getFunction() != Function::Div)
    return {};
  auto pool = getOwnProducer<PoolOp>(average.getInputs()[0]);
  auto fill = average.getInputs()[1].getDefiningOp<FillOp>();
  auto counts = average.getInputs()[1].getDefiningOp<BroadcastOp>();
  if (!canBeReordered(conv, pool) || isPoolingFirstCheaper(conv, pool) ||
      !(fill || (counts && shapeOf(counts.getInput()).back() == 1)))
    return {};

  Builder builder(conv);
  Value layer = builder.rebuild(conv, {pool.getInput(), conv.getFilter()});
  builder.setLocation(pool.getLoc());
  Value sums = builder.rebuild(pool, layer);
  return builder.div(
      sums, fill ? builder.fillLike(fill.getNumber(), sums)
                 : builder.broadcast(counts.getInput(), shapeOf(sums)));
}

namespace {
struct ReorderPooling : dlc::impl::ReorderPoolingBase<ReorderPooling> {
  void runOnOperation() override {
    Invariance invariance(getOperation());
    for (Operation &op : getOperation().front()) {
      Value reordered;
      if (auto pool = dyn_cast<PoolOp>(op))
        reordered = poolFirst(pool, invariance);
      else if (auto conv = dyn_cast<ConvOp>(op))
        reordered = poolLast(conv);
      if (reordered) {
        op.getResult(0).replaceAllUsesWith(reordered);
        ++numReordered;
      }
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace
