//===- FormBands.cpp - Chains kernels whose results are too large ---------===//
//
// A tensor that one kernel writes and only the next reads need not exist as a
// whole: the two can take turns, a band of rows at a time. That keeps a pooled
// convolution, the wide middle of an inverted residual block, and attention's
// scores out of memory. The kernels become the stages of one nn.fused op.
//
//===----------------------------------------------------------------------===//

#include "dlc/NN/Region.h"
#include "dlc/Passes/Passes.h"
#include "dlc/Target/CostModel.h"

#include "llvm/ADT/MapVector.h"

#include "llvm/ADT/Statistic.h"

namespace dlc {
#define GEN_PASS_DEF_FORMBANDS
#include "dlc/Passes/Passes.h.inc"
} // namespace dlc

using namespace dlc;
using namespace dlc::nn;

#define DEBUG_TYPE "form-bands"
ALWAYS_ENABLED_STATISTIC(numStages, "Kernels that became stages of a band");

/// Each thread computes the overlap of all windows before its first band.
static constexpr size_t maxStages = 4;

namespace {
struct Chain {
  SmallVector<FusedOp> stages;
  int64_t axis;
  /// Of the filters, which every band reads again.
  int64_t filterBytes;
};
} // namespace

static int64_t getFilterBytes(FusedOp stage) {
  auto op = llvm::dyn_cast_if_present<ContractOp>(findAnchor(*stage.getBody()));
  return op && op.getBatchRank() == 0 ? estimateBytes(op.getFilter()) : 0;
}

/// The rows of a batched product, and else the axis after the batch.
static int64_t chooseAxis(FusedOp first) {
  auto op = llvm::dyn_cast_if_present<ContractOp>(findAnchor(*first.getBody()));
  return op ? std::max<int64_t>(op.getBatchRank(), 1) : 1;
}

static void outline(const Chain &chain) {
  numStages += chain.stages.size();
  FusedOp last = chain.stages.back();
  llvm::SetVector<Value> inputs;
  SmallVector<Location> nodes;
  for (FusedOp stage : chain.stages) {
    nodes.push_back(stage.getLoc());
    for (Value input : stage.getInputs())
      if (!llvm::is_contained(chain.stages, input.getDefiningOp<FusedOp>()))
        inputs.insert(input);
  }

  OpBuilder builder(last);
  auto banded = FusedOp::create(builder, builder.getFusedLoc(nodes),
                                last.getResultTypes(), inputs.getArrayRef());
  last.replaceAllUsesWith(banded.getResults());
  mlir::Block *body = builder.createBlock(&banded.getRegion());
  auto yield =
      YieldOp::create(builder, builder.getUnknownLoc(), last.getResults());
  yield.setBandAxis(chain.axis);
  mlir::IRMapping arguments;
  for (Value input : inputs)
    arguments.map(input,
                  body->addArgument(input.getType(), builder.getUnknownLoc()));
  for (FusedOp stage : chain.stages) {
    stage->moveBefore(yield);
    for (mlir::OpOperand &input : stage->getOpOperands())
      input.set(arguments.lookupOrDefault(input.get()));
  }
}

namespace {
struct FormBands : dlc::impl::FormBandsBase<FormBands> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target))
      return signalPassFailure();

    std::vector<Chain> chains;
    DenseMap<Operation *, size_t> chainOf;
    for (auto entry : getOperation().getOps<mlir::func::FuncOp>()) {
      for (FusedOp stage : entry.getOps<FusedOp>()) {
        Value input = getBandedInput(stage);
        auto found = chainOf.find(input ? input.getDefiningOp() : nullptr);
        if (found != chainOf.end() &&
            canExtend(*target, chains[found->second], stage)) {
          Chain &chain = chains[found->second];
          chain.stages.push_back(stage);
          chain.filterBytes += getFilterBytes(stage);
          chainOf.insert({stage, size_t(found->second)});
        } else if (getBandWindow(stage, chooseAxis(stage))) {
          chainOf[stage] = chains.size();
          chains.push_back({{stage}, chooseAxis(stage), getFilterBytes(stage)});
        }
      }
    }
    for (const Chain &chain : chains)
      if (chain.stages.size() > 1)
        outline(chain);
  }

  static bool canExtend(const Target &target, const Chain &chain,
                        FusedOp next) {
    FusedOp last = chain.stages.back();
    // Its bands are whole patches, which leaves no room for another filter.
    if (auto winograd =
            llvm::dyn_cast_if_present<WinogradOp>(findAnchor(*last.getBody()));
        winograd && (!isa<PoolOp>(findAnchor(*next.getBody())) ||
                     !staysInL2(target, estimateBytes(winograd.getFilter()))))
      return false;
    return chain.stages.size() < maxStages && last.getNumResults() == 1 &&
           last->hasOneUse() && getBandWindow(next, chain.axis) &&
           isWorthBanding(target, estimateBytes(last.getResult(0)),
                          chain.filterBytes + getFilterBytes(next));
  }
};
} // namespace
