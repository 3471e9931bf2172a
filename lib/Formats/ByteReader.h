//===- ByteReader.h - A cursor that cannot leave its bytes ----------------===//

#ifndef DLC_LIB_FORMATS_BYTEREADER_H
#define DLC_LIB_FORMATS_BYTEREADER_H

#include "dlc/Formats/FormatError.h"
#include "dlc/Formats/MappedFile.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace dlc {

static_assert(std::endian::native == std::endian::little,
              "files are read and written in the host's byte order");

/// A fuzzer's changes would never get past a checksum.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool verifiesChecksums = false;
#else
constexpr bool verifiesChecksums = true;
#endif

inline std::string_view asText(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// Each method takes the name of what it reads, for the error that it throws
/// when too few bytes are left.
class ByteReader {
public:
  explicit ByteReader(Bytes bytes) : rest(bytes) {}

  size_t getRemaining() const { return rest.size(); }

  Bytes take(uint64_t size, const char *what) {
    if (size > rest.size())
      throw FormatError("the file is truncated: ", what, " needs ", size,
                        " bytes, but only ", rest.size(), " are left");
    Bytes taken = rest.first(size);
    rest = rest.subspan(size);
    return taken;
  }

  template <typename T>
  T read(const char *what) {
    T value;
    std::memcpy(&value, take(sizeof(T), what).data(), sizeof(T));
    return value;
  }

  /// Refuses a count of records that could not fit in what is left, or whose
  /// few bytes each would take gigabytes once they are read.
  void checkCount(uint64_t count, size_t leastRecordSize,
                  const char *what) const {
    if (count > rest.size() / leastRecordSize)
      throw FormatError("the file is truncated or damaged: it announces ",
                        count, " ", what, ", but only ", rest.size(),
                        " bytes are left");
    if (count > maxRecords)
      throw FormatError("its ", count, " ", what, " are past the limit of ",
                        maxRecords);
  }

private:
  static constexpr uint64_t maxRecords = 1'000'000;

  Bytes rest;
};

} // namespace dlc

#endif // DLC_LIB_FORMATS_BYTEREADER_H
