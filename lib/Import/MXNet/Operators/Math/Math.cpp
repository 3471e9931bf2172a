//===- Math.cpp - Linear algebra, sampling and optimizers -----------------===//

#include "../Common.h"

void dlc::mxnet::addMathOperators(OperatorTable &table) {}
