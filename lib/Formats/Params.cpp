//===- Params.cpp - MXNet's list of arrays --------------------------------===//
//
// A header, the arrays, then their names. Each array starts with the version
// of its own layout, except in files from before MXNet 0.11, where it starts
// with its rank.
//
//===----------------------------------------------------------------------===//

#include "Params.h"

#include "ByteReader.h"
#include "Sparse.h"
#include "StoredType.h"

#include <optional>

using namespace dlc;

static constexpr uint64_t listMagic = 0x112;
static constexpr uint32_t version1 = 0xF993FAC8; // Extents have 64 bits.
static constexpr uint32_t version2 = 0xF993FAC9; // Adds the kind of storage.
static constexpr uint32_t version3 = 0xF993FACA; // Rank 0 is a scalar.

bool dlc::isParams(Bytes file) {
  return file.size() >= sizeof(listMagic) &&
         ByteReader(file).read<uint64_t>("the header") == listMagic;
}

namespace {

enum class Storage : int32_t { Undefined = -1, Dense, RowSparse, Csr };

/// Reads the record of one array.
class RecordReader {
public:
  explicit RecordReader(ByteReader &reader)
      : reader(reader), version(reader.read<uint32_t>("its header")) {}

  /// Nothing for an array that had no shape yet.
  std::optional<Array> read(ExpansionBudget &budget) {
    Storage storage = readStorage();
    bool isSparse = storage > Storage::Dense;
    Extents valueShape = isSparse ? readPartShape() : Extents();
    std::optional<Extents> shape = readShape();
    if (!shape)
      return std::nullopt;
    reader.take(8, "its device");
    const StoredType &type = readType();
    if (!isSparse)
      return readElements({type, *shape});

    // All parts are described before the first one's elements.
    std::optional<Part> rowStarts;
    if (storage == Storage::Csr)
      rowStarts.emplace(Part{readType(), readPartShape()});
    Part indices = {readType(), readPartShape()};
    SparseArray sparse = {*shape, readElements({type, valueShape}), {}, {}};
    if (rowStarts)
      sparse.rowStarts = readElements(*rowStarts);
    sparse.indices = readElements(indices);
    return makeDense(sparse, budget);
  }

private:
  using Extents = std::vector<int64_t>;
  struct Part {
    const StoredType &type;
    Extents shape;
  };

  Storage readStorage() {
    if (version != version2 && version != version3)
      return Storage::Dense;
    auto storage = reader.read<Storage>("its kind of storage");
    if (storage < Storage::Undefined || storage > Storage::Csr)
      throw FormatError("unknown kind of storage ", int32_t(storage));
    return storage;
  }

  std::optional<Extents> readShape() {
    bool isVersioned = version >= version1 && version <= version3;
    int64_t rank = version;
    if (isVersioned)
      rank = reader.read<int32_t>("its rank");
    if (rank == (version == version3 ? -1 : 0))
      return std::nullopt;
    if (rank < 0 || rank > DLC_MAX_RANK)
      throw FormatError("rank ", rank, " is outside the limits of 0 to ",
                        DLC_MAX_RANK);
    Extents shape(rank);
    for (int64_t &extent : shape)
      extent = isVersioned ? reader.read<int64_t>("its shape")
                           : reader.read<uint32_t>("its shape");
    return shape;
  }

  /// A part of a sparse array that has no shape is empty.
  Extents readPartShape() { return readShape().value_or(Extents{0}); }

  const StoredType &readType() {
    auto code = reader.read<int32_t>("its type");
    if (code < 0 || code >= std::ssize(getStoredTypes()))
      throw FormatError("unknown type code ", code);
    return getStoredTypes()[code];
  }

  Array readElements(const Part &part) {
    Array array;
    array.shape = part.shape;
    array.bytes = reader.take(part.type.getByteSize(part.shape), "its data");
    part.type.decode(array);
    return array;
  }

  ByteReader &reader;
  uint32_t version;
};

} // namespace

std::vector<Array> dlc::parseParams(Bytes file, ExpansionBudget &budget) {
  ByteReader reader(file);
  reader.take(16, "the header");
  auto count = reader.read<uint64_t>("the number of arrays");
  reader.checkCount(count, sizeof(uint32_t), "arrays");

  std::vector<Array> arrays;
  std::vector<bool> isKept;
  for (uint64_t index = 0; index < count; ++index) {
    try {
      std::optional<Array> array = RecordReader(reader).read(budget);
      isKept.push_back(array.has_value());
      if (array)
        arrays.push_back(std::move(*array));
    } catch (const FormatError &error) {
      // Names come last, so all that is known of the array is its place.
      throw FormatError("array ", index + 1, " of ", count, ": ", error.what());
    }
  }

  auto numNames = reader.read<uint64_t>("the number of names");
  if (numNames != 0 && numNames != count)
    throw FormatError("it has ", count, " arrays but ", numNames, " names");
  auto next = arrays.begin();
  for (uint64_t index = 0; index < numNames; ++index) {
    auto length = reader.read<uint64_t>("the length of an array's name");
    std::string_view name = asText(reader.take(length, "an array's name"));
    if (isKept[index])
      (next++)->name = name;
  }
  return arrays;
}
