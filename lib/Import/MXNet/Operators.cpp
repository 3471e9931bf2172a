//===- Operators.cpp - MXNet's operators ----------------------------------===//

#include "Operators.h"

const dlc::OperatorTable &dlc::mxnet::getOperators() {
  static const OperatorTable operators = [] {
    OperatorTable table;
    // In the order of docs/operators.md.
    addConvolutions(table);
    addMatrixProducts(table);
    addAttention(table);
    addRecurrentLayers(table);
    addPooling(table);
    addNormalizations(table);
    addActivations(table);
    addLossHeads(table);
    addUnaryFunctions(table);
    addArithmetic(table);
    addCasts(table);
    addReductions(table);
    addSorting(table);
    addReshaping(table);
    addSlicing(table);
    addSplitting(table);
    addRepetition(table);
    addIndexing(table);
    addScattering(table);
    addDiagonals(table);
    addSequenceOperators(table);
    addCreation(table);
    addControlFlow(table);
    addCustom(table);
    addMathOperators(table);
    addNumPyOperators(table);
    addVisionOperators(table);
    addMissingOperators(table);

    return table;
  }();
  return operators;
}
