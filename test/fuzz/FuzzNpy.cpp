//===- FuzzNpy.cpp - Fuzzes the reader of .npy files ----------------------===//

#include "Fuzzing.h"

using namespace dlc;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // The other formats have a target of their own.
  if (size == 0 || data[0] != 0x93)
    return -1;
  fuzz::parseAndCheckArrays(std::as_bytes(std::span(data, size)));
  return 0;
}
