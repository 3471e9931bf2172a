//===- FuzzParams.cpp - Fuzzes both readers of .params files --------------===//
//
// The compiler has one reader and the runtime another. Where both accept an
// array, they must agree on it.
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"

#include "Reader.h"

#include <optional>

using namespace dlc;

/// The runtime decodes only shapes that its model expects, so none is huge.
static std::optional<size_t> countIfSmall(std::span<const int64_t> shape) {
  constexpr int64_t mostElements = 1 << 16;
  int64_t count = 1;
  for (int64_t extent : shape) {
    if (extent < 0 || extent > mostElements || count * extent > mostElements)
      return std::nullopt;
    count *= extent;
  }
  return count;
}

/// Null unless exactly one array answers to the name.
static const Array *findOnly(const std::vector<Array> &arrays,
                             std::string_view name) {
  auto matches = [&](const Array &array) { return array.name.ends_with(name); };
  if (std::ranges::count_if(arrays, matches) != 1)
    return nullptr;
  return &*std::ranges::find_if(arrays, matches);
}

static void decodeAndCompare(const DlcStoredArray &stored,
                             const Array *expected) {
  std::span shape(stored.shape, stored.rank);
  std::optional<size_t> count = countIfSmall(shape);
  dlc_error error;
  for (int code = DLC_FLOAT32; count && code <= DLC_BOOL; ++code) {
    if (dlcCheckType(&stored, code, &error) != DLC_OK)
      continue;
    size_t size = *count * getElementSize(static_cast<dlc_dtype>(code));
    auto dense = std::make_unique<std::byte[]>(size);
    if (dlcDecodeArray(&stored, code, dense.get(), &error) == DLC_OK &&
        expected && expected->dtype == code)
      fuzz::require(
          std::ranges::equal(shape, expected->shape) &&
              std::ranges::equal(Bytes(dense.get(), size), expected->bytes),
          "both readers give the same array");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<Array> arrays =
      fuzz::parseAndCheckArrays(std::as_bytes(std::span(data, size)));

  DlcStoredArray wanted[2] = {};
  wanted[0].name = "first"; // The seeds' names.
  wanted[1].name = "second";
  dlc_error error;
  if (dlcFindArrays(data, size, {wanted, std::size(wanted)}, &error) == DLC_OK)
    for (const DlcStoredArray &stored : wanted)
      if (stored.isFound)
        decodeAndCompare(stored, findOnly(arrays, stored.name));
  return 0;
}
