//===- NumPy.cpp - The operators of NumPy mode ----------------------------===//

#include "../Common.h"

void dlc::mxnet::addNumPyOperators(OperatorTable &table) {}
