//===- SelectAlgorithms.cpp - Chooses how products are computed -----------===//
//
// Filters are packed by ordinary nn ops. Those that depend on weights alone
// move to @prepare; the others, as in attention, become a copy in each run.
//
//===----------------------------------------------------------------------===//

#include "../Invariance.h"
#include "GpuProducts.h"
#include "Panels.h"
#include "Winograd.h"
#include "dlc/NN/Rearranging.h"
#include "dlc/NN/Region.h"
#include "dlc/NN/Signature.h"

#include "dlc/Passes/Passes.h"
#include "dlc/Target/Staging.h"

#include "llvm/ADT/Statistic.h"

namespace dlc {
#define GEN_PASS_DEF_SELECTALGORITHMS
#include "dlc/Passes/Passes.h.inc"
} // namespace dlc

using namespace dlc;
using namespace dlc::nn;

#define DEBUG_TYPE "select-algorithms"
ALWAYS_ENABLED_STATISTIC(numSelected, "Products given an algorithm");
ALWAYS_ENABLED_STATISTIC(numWinograd, "Products that use Winograd");

/// How many channels a step of the direct algorithm takes. Layers with few
/// channels stay in f32: they gain little, and the first costs most accuracy.
static int64_t choosePack(const Target &target, Value input,
                          const Extent &channels) {
  constexpr int64_t minChannels = 16;
  bool pays = target.multipliesBf16() && elementTypeOf(input).isF32() &&
              channels.isAtLeast(minChannels) && mod(channels, 2) == 0;
  return pays ? 2 : 1;
}

/// `filter` is (batch..., window..., channels, groups * columns).
static ContractionShape describe(const Target &target, Value input,
                                 Value filter, ArrayRef<WindowAxis> window,
                                 int64_t groups) {
  Extent channels = shapeOf(filter).drop_back().back();
  return {Shape(shapeOf(input).drop_back().take_back(window.size())),
          Window(window), channels, floorDiv(shapeOf(filter).back(), groups),
          choosePack(target, input, channels)};
}

static Value buildContraction(Builder &builder, const Target &target,
                              Value input, Value filter, ContractionShape shape,
                              int64_t groups, Algorithm::Kind algorithm,
                              bool isFilterFixed) {
  bool isOnTiles = algorithm == Algorithm::Tiles;
  ArrayRef<WindowAxis> window = shape.window;
  int64_t batchRank = rankOf(input) - std::ssize(window) - 1;
  int64_t width;
  Extent blocks, depth;
  if (isOnTiles) {
    shape.pack = 2;
    width = choosePanelWidthOnTiles(shape);
    blocks = ceilDiv(shape.channels, tileDepth);
    depth = tileDepth / shape.pack;
  } else {
    width = chooseTile(target, shape).vectors * target.lanes;
    blocks = chooseChannelBlocks(target, shape, width);
    depth = ceilDiv(shape.getSteps(), blocks);
  }
  // Where packing needs no zeros, a few rows can read the filter where it lies.
  // Many would keep fetching it: its rows tend to share their cache sets.
  constexpr int64_t fewRows = 32;
  bool isCopied =
      !isFilterFixed && batchRank == 0 && shape.pack == 1 &&
      product(shape.getTypical().getOutputRows()).estimate() > fewRows;
  return contractPanels(
      builder, target, input, filter, window, groups,
      {width, blocks, depth, shape.pack, isOnTiles, isCopied});
}

/// A convolution with one input channel in each group stays an nn.conv, whose
/// kernel runs along the channels. Several filters for each channel become one
/// filter for each copy of it.
static Value buildDepthwise(Builder &builder, ConvOp op) {
  Extent filters = shapeOf(op).back();
  return builder.conv(repeatChannels(builder, op.getInput(), filters),
                      op.getFilter(), op.getWindow(), filters.getConstant());
}

static Value buildRecurrence(Builder &builder, const Target &target,
                             RecurrenceOp op) {
  // Four vectors of sums hide their latency even for a single sequence.
  int64_t width = target.lanes * (4 / countGates(op.getCell()));
  Extent units = shapeOf(op).back();
  Value weights = builder.moveAxis(op.getWeights(), 0, 2);
  Shape shape(shapeOf(weights));
  weights = builder.reshape(weights, {shape[0], shape[1], shape[2] * shape[3]});
  weights = splitAxis(builder, builder.sliceAxis(weights, 2, 0, units), 2,
                      ceilDiv(units, width), width);
  return builder.rebuild(op, {op.getInputs(), builder.moveAxis(weights, 2, 0),
                              op.getBias(), op.getInitial()});
}

/// A matrix that changes is packed in each run, which few rows do not pay for.
/// If it is stored transposed, the two operands can change roles instead.
static bool isBetterTransposed(MatmulOp op) {
  if (rankOf(op.getRhs()) != 2 || !op.getRhs().getDefiningOp<TransposeOp>())
    return false;
  ArrayRef<Extent> matrix = shapeOf(op.getRhs());
  return (2 * product(shapeOf(op).drop_back()) * (matrix[0] + matrix[1]))
             .estimate() < product(matrix).estimate();
}

static Value multiplyTransposed(Builder &builder, const Target &target,
                                MatmulOp op) {
  Value rows = builder.reshape(op.getLhs(), {product(shapeOf(op).drop_back()),
                                             shapeOf(op.getRhs()).front()});
  Value input = builder.transpose(op.getRhs(), {1, 0}),
        filter = builder.transpose(rows, {1, 0});
  Value product =
      buildContraction(builder, target, input, filter,
                       describe(target, input, filter, Window(1), 1), 1,
                       Algorithm::Direct, /*isFilterFixed=*/false);
  return builder.reshape(builder.transpose(product, {1, 0}), shapeOf(op));
}

static Value select(const Target &target, Operation *op, bool isFilterFixed) {
  ++numSelected;
  Builder builder(op);
  if (auto matmul = dyn_cast<MatmulOp>(op);
      matmul && !target.isGpu() && !isFilterFixed && isBetterTransposed(matmul))
    return multiplyTransposed(builder, target, matmul);
  if (auto recurrence = dyn_cast<RecurrenceOp>(op))
    return buildRecurrence(builder, target, recurrence);

  Value input = op->getOperand(0), filter = op->getOperand(1);
  auto conv = dyn_cast<ConvOp>(op);
  int64_t groups = conv ? int64_t(conv.getGroups()) : 1;
  if (groups > 1 && shapeOf(input).back() == groups &&
      shapeOf(conv).back().isConstant())
    return buildDepthwise(builder, conv);
  if (target.isGpu())
    return packForGpu(builder, target, op, isFilterFixed);

  // The images of a batch are one more axis of rows.
  Window window(rankOf(input) - rankOf(filter) + 1);
  if (conv)
    llvm::append_range(window, conv.getWindow());
  ContractionShape shape = describe(target, input, filter, window, groups);
  Algorithm algorithm;
  // Phases would interleave the channels of groups, and the transforms of a
  // narrow group would use little of each vector and cache line.
  bool allowsWinograd =
      conv && (groups == 1 ||
               (shape.isDense() && shape.channels.isAtLeast(target.lanes / 2)));
  if (elementTypeOf(input).isF32())
    algorithm = chooseAlgorithm(target, shape, allowsWinograd, isFilterFixed);
  if (algorithm.kind == Algorithm::Winograd) {
    ++numWinograd;
    return buildWinograd(builder, target, conv, shape, algorithm.winograd);
  }
  return buildContraction(builder, target, input, filter, shape, groups,
                          algorithm.kind, isFilterFixed);
}

namespace {
struct SelectAlgorithms : dlc::impl::SelectAlgorithmsBase<SelectAlgorithms> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target))
      return signalPassFailure();
    DenseMap<Operation *, LoopOp> loops;
    getOperation().walk([&](LoopOp loop) { loops[getBody(loop)] = loop; });
    for (auto function : getOperation().getOps<mlir::func::FuncOp>())
      selectAll(function, loops.lookup(function),
                target->getFor(function.getName()));
  }

  /// In the body of a `loop`, a filter that no step changes is packed once.
  void selectAll(mlir::func::FuncOp function, LoopOp loop,
                 const Target &target) {
    Invariance invariance = loop ? Invariance(loop) : Invariance(function);
    // Replaced ops stay until the end, so that no new value takes the address
    // of one that `invariance` knows.
    SmallVector<Operation *> replaced;
    for (Operation &op : function.front()) {
      if (!isa<ConvOp, MatmulOp, RecurrenceOp>(op))
        continue;
      Value result = op.getResult(0);
      bool isPrepared = !loop && invariance.isInvariant(result) &&
                        (!target.isGpu() || function.getName() == forwardName);
      try {
        Value selected = select(isPrepared ? Target::getPortable() : target,
                                &op, invariance.isInvariant(op.getOperand(1)));
        if (!invariance.isInvariant(result))
          invariance.markVarying(selected);
        result.replaceAllUsesWith(selected);
        replaced.push_back(&op);
      } catch (const ShapeError &error) {
        mlir::emitError(op.getLoc(), "cannot pack the filter: ")
            << error.what();
        return signalPassFailure();
      }
    }
    for (Operation *op : replaced)
      op->erase();
  }
};
} // namespace
