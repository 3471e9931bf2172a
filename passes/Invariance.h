//===- Invariance.h - Which values are the same in every run --------------===//

#ifndef DLC_PASSES_INVARIANCE_H
#define DLC_PASSES_INVARIANCE_H

#include "dlc/NN/NNDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace dlc {

/// Tells the values that depend on weights and constants alone from those that
/// depend on an input, a run-time extent or chance. Ops built later count as
/// invariant until they are marked.
class Invariance {
public:
  explicit Invariance(mlir::func::FuncOp entry);

  bool isInvariant(Value value) const { return !varying.contains(value); }
  /// The operand of a broadcast, if it is invariant and varies along the last
  /// axis only; else null.
  Value getPerChannelNumbers(Value value) const;
  void markVarying(Value value) { varying.insert(value); }

private:
  DenseSet<Value> varying;
};

} // namespace dlc

#endif // DLC_PASSES_INVARIANCE_H
