//===- ViewDepth.h - How far a load lies behind its views -----------------===//

#ifndef DLC_PASSES_FUSE_VIEWDEPTH_H
#define DLC_PASSES_FUSE_VIEWDEPTH_H

#include "dlc/NN/Region.h"

namespace dlc {

/// A kernel rewrites an index once for each view on the way to a load, and a
/// reshape may double the formula. A value is stored before that gets too much.
class ViewDepth {
public:
  static constexpr int64_t limit = 24;

  /// 0 for a value in memory.
  int64_t get(Value value) const { return depths.lookup(value); }

  /// Ops must come in program order.
  void add(Operation *op) {
    if (!nn::isComputedOnDemand(op) || op->getNumOperands() == 0)
      return;
    int64_t depth = isa<nn::ReshapeOp>(op) ? 3 : 1;
    for (Value operand : op->getOperands())
      depth += get(operand);
    depths[op->getResult(0)] = depth;
  }

private:
  DenseMap<Value, int64_t> depths;
};

} // namespace dlc

#endif // DLC_PASSES_FUSE_VIEWDEPTH_H
