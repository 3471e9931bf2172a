//===- Upgrade.h - Symbol files that MXNet itself does not upgrade --------===//

#ifndef DLC_LIB_IMPORT_MXNET_UPGRADE_H
#define DLC_LIB_IMPORT_MXNET_UPGRADE_H

#include "Symbol.h"

namespace dlc::mxnet {

/// Whether MXNet 0.7 may have written the file's pooling. It rounded sizes up,
/// and 0.8 rounds them down, yet the files of the two look alike.
bool mayPredatePoolingChange(const Symbol &symbol);

/// Makes each pooling that names no convention compute what it did in 0.7.
void restoreOldPooling(mlir::MLIRContext &context, Symbol &symbol);

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_UPGRADE_H
