//===- Vision.cpp - Detection, sampling and image operators ---------------===//

#include "../Common.h"

void dlc::mxnet::addVisionOperators(OperatorTable &table) {}
