//===- Invariance.h - Which values are the same in every run --------------===//

#ifndef DLC_PASSES_INVARIANCE_H
#define DLC_PASSES_INVARIANCE_H

#include "dlc/NN/NNDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace dlc {

/// Tells the values that are the same in every run, or in every step of a loop,
/// from the others. Ops built later count as invariant until they are marked.
class Invariance {
public:
  /// Invariant is what depends on weights and constants alone.
  explicit Invariance(mlir::func::FuncOp entry);
  /// Invariant is what does not depend on the states.
  explicit Invariance(nn::LoopOp loop);

  bool isInvariant(Value value) const { return !varying.contains(value); }
  /// The operand of a broadcast, if it is invariant and varies along the last
  /// axis only; else null.
  Value getPerChannelNumbers(Value value) const;
  void markVarying(Value value) { varying.insert(value); }

  /// What to compute once, ahead of the block.
  struct Split {
    /// Some are in both, being cheaper to compute again than to load.
    DenseSet<Operation *> hoisted, kept;
    /// What `kept` needs from `hoisted`, in the order of its use.
    SmallVector<Value> stored;

    void eraseAllButKept(mlir::Block &block) const;
  };
  Split split(mlir::Block &block) const;

private:
  void spread(mlir::Block &block, function_ref<bool(Operation *)> varies);
  DenseSet<Value> findStorable(mlir::Block &block) const;

  DenseSet<Value> varying;
};

} // namespace dlc

#endif // DLC_PASSES_INVARIANCE_H
