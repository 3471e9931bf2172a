//===- Vision.cpp - Detection, sampling and image operators ---------------===//

#include "Vision.h"

void dlc::mxnet::addVisionOperators(OperatorTable &table) {
  using namespace vision;
  table.startFamily("Detection");
  addBoxOperators(table);
  addMultiBoxOperators(table);
  addProposals(table);
  addRegionPooling(table);
  table.startFamily("Warping and sliding windows");
  addWarping(table);
  addWindowOperators(table);
  table.startFamily("Images");
  addImageOperators(table);
  addResizing(table);
  addColorOperators(table);
}
