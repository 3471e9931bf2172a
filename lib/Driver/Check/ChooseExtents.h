//===- ChooseExtents.h - Run-time extents that a model accepts ------------===//

#ifndef DLC_LIB_DRIVER_CHECK_CHOOSEEXTENTS_H
#define DLC_LIB_DRIVER_CHECK_CHOOSEEXTENTS_H

#include "dlc/NN/Evaluation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace dlc {

/// Small values that pass the entry's checks and, if possible, leave no tensor
/// empty. Nothing if the search finds none.
std::optional<nn::ExtentValues> chooseExtents(mlir::func::FuncOp entry);

} // namespace dlc

#endif // DLC_LIB_DRIVER_CHECK_CHOOSEEXTENTS_H
