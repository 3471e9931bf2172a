//===- StoredType.cpp - The types of elements in files --------------------===//

#include "StoredType.h"

#include "ByteReader.h"

#include <utility>

using namespace dlc;

/// A bfloat16 is the upper half of a float32, which `Shift` makes of it.
template <typename Stored, typename Wide, int Shift = 0>
static std::vector<std::byte> widenElements(Bytes bytes) {
  std::vector<std::byte> result(bytes.size() / sizeof(Stored) * sizeof(Wide));
  ByteReader reader(bytes);
  for (size_t offset = 0; offset < result.size(); offset += sizeof(Wide)) {
    auto stored = reader.read<Stored>("its data");
    if (!std::in_range<Wide>(stored))
      throw FormatError("its element ", stored, " does not fit in int64");
    Wide wide = static_cast<Wide>(stored) << Shift;
    std::memcpy(&result[offset], &wide, sizeof(wide));
  }
  return result;
}

std::span<const StoredType> dlc::getStoredTypes() {
  static constexpr StoredType types[] = {
      {"f4", 4, DLC_FLOAT32},
      {"f8", 8, DLC_FLOAT64},
      {"f2", 2, DLC_FLOAT16},
      {"u1", 1, DLC_UINT8},
      {"i4", 4, DLC_INT32},
      {"i1", 1, DLC_INT8},
      {"i8", 8, DLC_INT64},
      {"b1", 1, DLC_BOOL},
      {"i2", 2, DLC_INT32, widenElements<int16_t, int32_t>},
      {"u2", 2, DLC_INT32, widenElements<uint16_t, int32_t>},
      {"u4", 4, DLC_INT64, widenElements<uint32_t, int64_t>},
      {"u8", 8, DLC_INT64, widenElements<uint64_t, int64_t>},
      // NumPy has no bfloat16; "b2" is MXNet's invention.
      {"b2", 2, DLC_FLOAT32, widenElements<uint16_t, uint32_t, 16>}};
  return types;
}

void StoredType::decode(Array &array) const {
  array.dtype = readAs;
  if (widen)
    array.adopt(widen(array.bytes));
}
