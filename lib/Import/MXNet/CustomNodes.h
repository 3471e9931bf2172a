//===- CustomNodes.h - The shapes of Custom nodes -------------------------===//

#ifndef DLC_LIB_IMPORT_MXNET_CUSTOMNODES_H
#define DLC_LIB_IMPORT_MXNET_CUSTOMNODES_H

#include "Symbol.h"

namespace dlc::mxnet {

/// Gives each Custom node the signature of the first --custom option that
/// matches its name or its op_type. Throws if an option matches none.
void declareCustomNodes(mlir::MLIRContext &context, Symbol &symbol,
                        llvm::ArrayRef<std::string> options);

/// Throws, with the options to add, if some of `nodes` have no signature.
void checkCustomNodesAreDeclared(const Symbol &symbol,
                                 llvm::ArrayRef<uint32_t> nodes);

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_CUSTOMNODES_H
