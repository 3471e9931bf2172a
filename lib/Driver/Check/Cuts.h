//===- Cuts.h - Finding where a model starts to go wrong ------------------===//

#ifndef DLC_LIB_DRIVER_CHECK_CUTS_H
#define DLC_LIB_DRIVER_CHECK_CUTS_H

#include "dlc/Support/MLIR.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace dlc {

/// The results of the model's nodes that `value` depends on, producers first.
SmallVector<Value> findNodeResultsBefore(Value value);

/// A copy of the module in which `entry` returns `results`, and does no more.
mlir::OwningOpRef<ModuleOp> cutAt(mlir::func::FuncOp entry,
                                  ArrayRef<Value> results);

/// Given a value that differs, finds one that does too, although those that it
/// is computed from do not. As in `git bisect`, all that leads to a value that
/// agrees is taken to agree.
FailureOr<Value> bisect(Value differing,
                        function_ref<FailureOr<bool>(Value)> differs);

} // namespace dlc

#endif // DLC_LIB_DRIVER_CHECK_CUTS_H
