//===- FuzzArchive.cpp - Fuzzes the readers of tar, gzip and zip ----------===//

#include "Fuzzing.h"

#include "dlc/Formats/Archive.h"

using namespace dlc;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Bytes file = std::as_bytes(std::span(data, size));
  if (!isArchive(file))
    return 0;
  try {
    for (const auto &[path, read] : parseArchive({file, nullptr})) {
      std::string enclosed = "/" + path + "/";
      fuzz::require(enclosed.find("/../") == enclosed.npos &&
                        enclosed.find("//") == enclosed.npos,
                    "a path stays inside its archive");
      fuzz::touch(read().bytes);
    }
  } catch (const FormatError &) {
    return 0;
  }
  return 0;
}
