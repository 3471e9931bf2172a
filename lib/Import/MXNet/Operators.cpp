//===- Operators.cpp - MXNet's operators ----------------------------------===//

#include "Operators.h"

const dlc::OperatorTable &dlc::mxnet::getOperators() {
  static const OperatorTable operators = [] {
    OperatorTable table;
    addActivations(table);
    addArithmetic(table);
    addConvolutions(table);
    addCreation(table);
    addImageOperators(table);
    addIndexing(table);
    addLossHeads(table);
    addMatrixProducts(table);
    addNormalizations(table);
    addPooling(table);
    addRecurrentLayers(table);
    addReductions(table);
    addRepetition(table);
    addReshaping(table);
    addSlicing(table);
    addMathOperators(table);
    addNumPyOperators(table);
    addVisionOperators(table);

    return table;
  }();
  return operators;
}
