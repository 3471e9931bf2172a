//===- Selection.h - The part of a graph that is compiled -----------------===//

#ifndef DLC_LIB_IMPORT_MXNET_SELECTION_H
#define DLC_LIB_IMPORT_MXNET_SELECTION_H

#include "Symbol.h"

namespace dlc::mxnet {

/// The outputs that --output names, or the file's heads if `requests` is empty.
std::vector<Edge> selectOutputs(const Symbol &symbol,
                                llvm::ArrayRef<std::string> requests);

/// Disconnects the labels of loss heads, which inference does not need.
void dropLabels(Symbol &symbol);

/// The nodes that `outputs` need, each after its inputs. Variables come in the
/// order of MXNet's list_arguments. Refuses a cycle.
std::vector<uint32_t> sortNeededNodes(const Symbol &symbol,
                                      llvm::ArrayRef<Edge> outputs);

/// Refuses every unknown operator among `nodes` in one message.
void checkOperatorsAreKnown(const Symbol &symbol,
                            llvm::ArrayRef<uint32_t> nodes);

/// Visits `nodes`, and what their subgraphs need.
void forEachNeededNode(const Symbol &symbol, llvm::ArrayRef<uint32_t> nodes,
                       llvm::function_ref<void(const SymbolNode &)> visit);

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_SELECTION_H
