//===- Invariance.cpp - Which values are the same in every run ------------===//

#include "Invariance.h"
#include "dlc/NN/Region.h"

using namespace dlc;

void Invariance::spread(mlir::Block &block,
                        function_ref<bool(Operation *)> varies) {
  for (Operation &op : block)
    if (isa<nn::RandomOp, nn::LoopOp, nn::CustomOp>(op) || varies(&op) ||
        llvm::any_of(op.getOperands(),
                     [&](Value operand) { return varying.contains(operand); }))
      varying.insert_range(op.getResults());
}

Invariance::Invariance(mlir::func::FuncOp entry) {
  varying.insert_range(entry.getArguments());
  spread(entry.front(), nn::usesRuntimeExtents);
}

Invariance::Invariance(nn::LoopOp loop) {
  mlir::Block &body = nn::getBody(loop).front();
  varying.insert_range(body.getArguments().take_front(loop.getStates().size()));
  spread(body, [](Operation *) { return false; });
}

Value Invariance::getPerChannelNumbers(Value value) const {
  auto broadcast = value.getDefiningOp<nn::BroadcastOp>();
  if (!broadcast)
    return {};
  Value numbers = broadcast.getInput();
  bool isPerChannel = isInvariant(numbers) && nn::rankOf(numbers) > 0 &&
                      product(nn::shapeOf(numbers).drop_back()) == 1;
  return isPerChannel ? numbers : Value();
}

/// The invariant values that are worth storing. A kernel computes fills and
/// broadcasts faster than it loads them, and so whatever views them.
DenseSet<Value> Invariance::findStorable(mlir::Block &block) const {
  using namespace nn;
  DenseSet<Value> storable(llvm::from_range, block.getArguments());
  for (TensorOp op : block.getOps<TensorOp>()) {
    Value result = op->getResult(0);
    if (!isInvariant(result) || isa<FillOp, IotaOp, ExtentOp, BroadcastOp>(*op))
      continue;
    if (!isa<ViewOp>(*op) || storable.contains(op->getOperand(0)))
      storable.insert(result);
  }
  return storable;
}

Invariance::Split Invariance::split(mlir::Block &block) const {
  DenseSet<Value> storable = findStorable(block);
  Split split;
  for (Operation &op : llvm::reverse(block)) {
    auto isUsedBy = [&](const DenseSet<Operation *> &ops) {
      return llvm::any_of(op.getUsers(),
                          [&](Operation *user) { return ops.contains(user); });
    };
    bool isNeeded = op.getNumResults() == 0 || isUsedBy(split.kept);
    bool isStored =
        isNeeded && isa<nn::TensorOp>(op) && storable.contains(op.getResult(0));
    if (isStored)
      split.stored.push_back(op.getResult(0));
    else if (isNeeded)
      split.kept.insert(&op);
    if (isStored || isUsedBy(split.hoisted))
      split.hoisted.insert(&op);
  }

  DenseMap<Value, int64_t> firstUse;
  for (Operation &op : block)
    if (split.kept.contains(&op))
      for (Value operand : op.getOperands())
        firstUse.try_emplace(operand, firstUse.size());
  llvm::sort(split.stored, [&](Value lhs, Value rhs) {
    return firstUse.at(lhs) < firstUse.at(rhs);
  });
  return split;
}

void Invariance::Split::eraseAllButKept(mlir::Block &block) const {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (!kept.contains(&op))
      op.erase();
}
