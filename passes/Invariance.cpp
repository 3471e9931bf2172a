//===- Invariance.cpp - Which values are the same in every run ------------===//

#include "Invariance.h"

using namespace dlc;

Invariance::Invariance(mlir::func::FuncOp entry) {
  varying.insert_range(entry.getArguments());
  for (Operation &op : entry.front()) {
    bool varies = nn::usesRuntimeExtents(&op) || isa<nn::RandomOp>(op) ||
                  llvm::any_of(op.getOperands(), [&](Value operand) {
                    return varying.contains(operand);
                  });
    if (varies)
      varying.insert_range(op.getResults());
  }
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
