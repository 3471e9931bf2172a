//===- SeededArrays.h - Values that suit their use ------------------------===//

#ifndef DLC_LIB_DRIVER_CHECK_SEEDEDARRAYS_H
#define DLC_LIB_DRIVER_CHECK_SEEDEDARRAYS_H

#include "dlc/Driver/ReadInputs.h"
#include "dlc/NN/Evaluation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace dlc {

/// Indices lie within what they index, and other real numbers from `least`
/// to 1.
NamedArrays seedInputs(mlir::func::FuncOp entry,
                       const nn::ExtentValues &extents, double least);

/// Scaled so that activations neither vanish nor explode.
NamedArrays seedWeights(mlir::func::FuncOp entry);

} // namespace dlc

#endif // DLC_LIB_DRIVER_CHECK_SEEDEDARRAYS_H
