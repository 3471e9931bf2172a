//===- Operators.h - MXNet's operators ------------------------------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_H

#include "dlc/Import/Operator.h"

namespace dlc::mxnet {

constexpr llvm::StringLiteral frameworkName = "mxnet";

const OperatorTable &getOperators();

// One for each file in Operators/.
void addActivations(OperatorTable &table);
void addArithmetic(OperatorTable &table);
void addAttention(OperatorTable &table);
void addCasts(OperatorTable &table);
void addControlFlow(OperatorTable &table);
void addConvolutions(OperatorTable &table);
void addCustom(OperatorTable &table);
void addCreation(OperatorTable &table);
void addDiagonals(OperatorTable &table);
void addIndexing(OperatorTable &table);
void addLossHeads(OperatorTable &table);
void addMatrixProducts(OperatorTable &table);
void addMissingOperators(OperatorTable &table);
void addNormalizations(OperatorTable &table);
void addPooling(OperatorTable &table);
void addRecurrentLayers(OperatorTable &table);
void addReductions(OperatorTable &table);
void addRepetition(OperatorTable &table);
void addReshaping(OperatorTable &table);
void addScattering(OperatorTable &table);
void addSequenceOperators(OperatorTable &table);
void addSlicing(OperatorTable &table);
void addSorting(OperatorTable &table);
void addSplitting(OperatorTable &table);
void addUnaryFunctions(OperatorTable &table);

// One for each folder there.
void addMathOperators(OperatorTable &table);
void addNumPyOperators(OperatorTable &table);
void addVisionOperators(OperatorTable &table);

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_H
