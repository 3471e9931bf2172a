//===- Elements.h - An array's elements as doubles, and back --------------===//

#ifndef DLC_INTERPRETER_ELEMENTS_H
#define DLC_INTERPRETER_ELEMENTS_H

#include "dlc/Formats/Array.h"

#include <cstring>

namespace dlc {

/// Calls `visit` with a zero of the C++ type of a dtype's elements.
template <typename Visitor>
void withElementType(dlc_dtype dtype, Visitor visit) {
  switch (dtype) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the branches differ in their types.
  case DLC_FLOAT32:
    return visit(float());
  case DLC_FLOAT64:
    return visit(double());
  case DLC_FLOAT16:
    return visit(_Float16());
  case DLC_UINT8:
  case DLC_BOOL:
    return visit(uint8_t());
  case DLC_INT32:
    return visit(int32_t());
  case DLC_INT8:
    return visit(int8_t());
  case DLC_INT64:
    return visit(int64_t());
  }
}

inline std::vector<double> decodeElements(const Array &array) {
  std::vector<double> values;
  withElementType(array.dtype, [&](auto element) {
    for (size_t at = 0; at < array.bytes.size(); at += sizeof element) {
      std::memcpy(&element, &array.bytes[at], sizeof element);
      values.push_back(static_cast<double>(element));
    }
  });
  return values;
}

/// Gives `array` these elements, each of which its type must have room for.
inline void encodeElements(Array &array, std::span<const double> values) {
  std::vector<std::byte> bytes(values.size() * getElementSize(array.dtype));
  withElementType(array.dtype, [&](auto element) {
    for (size_t i = 0; i < values.size(); ++i) {
      element = static_cast<decltype(element)>(values[i]);
      std::memcpy(&bytes[i * sizeof element], &element, sizeof element);
    }
  });
  array.adopt(std::move(bytes));
}

} // namespace dlc

#endif // DLC_INTERPRETER_ELEMENTS_H
