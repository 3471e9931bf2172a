//===- StoredType.h - The types of elements in files ----------------------===//

#ifndef DLC_LIB_FORMATS_STOREDTYPE_H
#define DLC_LIB_FORMATS_STOREDTYPE_H

#include "dlc/Formats/Array.h"

#include <string_view>

namespace dlc {

/// Files know more types than a model library does. Those are read as a wider
/// type that holds the same values.
struct StoredType {
  std::string_view npyCode; ///< As in an .npy header, less the byte order.
  size_t size;
  dlc_dtype readAs;
  /// Null if the type is `readAs` itself.
  std::vector<std::byte> (*widen)(Bytes) = nullptr;

  /// Throws FormatError for a shape past dlc's limits.
  size_t getByteSize(std::span<const int64_t> shape) const {
    return dlc::getByteSize(DLC_UINT8, shape) * size;
  }

  /// Gives `array`, whose bytes are of this type, its dtype.
  void decode(Array &array) const;
};

/// Indexed by MXNet's code for the type, which extends dlc_dtype.
std::span<const StoredType> getStoredTypes();

} // namespace dlc

#endif // DLC_LIB_FORMATS_STOREDTYPE_H
