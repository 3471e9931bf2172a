//===- Expansion.h - Content that is larger than its file -----------------===//
//
// A few compressed or sparse bytes can stand for terabytes. So a file may
// expand to a fixed size plus a multiple of its own, and no further.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_LIB_FORMATS_EXPANSION_H
#define DLC_LIB_FORMATS_EXPANSION_H

#include "dlc/Formats/File.h"

#include <cstdint>

namespace dlc {

/// How many more bytes may be made of one file.
class ExpansionBudget {
public:
  explicit ExpansionBudget(uint64_t fileSize);

  /// Throws FormatError, ending in `advice`, once the budget is exceeded.
  void spend(uint64_t size, const char *advice);

private:
  uint64_t left;
};

/// Zeros that take no memory until they are written. Throws FormatError.
std::shared_ptr<std::byte> allocateZeros(size_t size);

bool isGzip(Bytes file);

/// What surrounds deflated data: nothing in a zip's entry.
enum class Framing : uint8_t { None, Gzip };

/// Throws FormatError.
SharedBytes decompress(Bytes deflated, Framing framing);

} // namespace dlc

#endif // DLC_LIB_FORMATS_EXPANSION_H
