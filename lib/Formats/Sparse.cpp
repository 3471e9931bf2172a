//===- Sparse.cpp - MXNet's sparse arrays, made dense ---------------------===//

#include "Sparse.h"

#include "ByteReader.h"

#include <algorithm>

using namespace dlc;

std::vector<int64_t> dlc::readIndices(const Array &array) {
  if (array.shape.size() != 1 ||
      (array.dtype != DLC_INT64 && array.dtype != DLC_INT32))
    throw FormatError("its indices are ", formatShape(array.shape), " of ",
                      getDtypeName(array.dtype),
                      ", and not a list of int32 or int64");
  std::vector<int64_t> indices(array.shape.front());
  ByteReader reader(array.bytes);
  for (int64_t &index : indices)
    index = array.dtype == DLC_INT64 ? reader.read<int64_t>("an index")
                                     : reader.read<int32_t>("an index");
  return indices;
}

/// Copies the pieces of `values` to their `indices` among the `extent` pieces
/// of `dense`.
static void scatterPieces(Bytes values, std::span<int64_t> indices,
                          std::span<std::byte> dense, int64_t extent) {
  for (size_t position = 0; position < indices.size(); ++position) {
    int64_t index = indices[position];
    if (index < 0 || index >= extent)
      throw FormatError("its index ", index, " is outside an axis of ", extent);
    size_t size = dense.size() / extent;
    std::ranges::copy(values.subspan(position * size, size),
                      dense.subspan(index * size).begin());
  }
  // SciPy would add the two values up, and MXNet would keep either.
  std::ranges::sort(indices);
  if (auto twice = std::ranges::adjacent_find(indices); twice != indices.end())
    throw FormatError("its index ", *twice, " appears twice");
}

static void checkValueShape(const Array &values,
                            const std::vector<int64_t> &expected) {
  if (values.shape != expected)
    throw FormatError("its values have shape ", formatShape(values.shape),
                      ", but its indices call for ", formatShape(expected));
}

static void fillRowSparse(const SparseArray &sparse,
                          std::span<std::byte> dense) {
  std::vector<int64_t> rows = readIndices(sparse.indices);
  std::vector<int64_t> valueShape = sparse.shape;
  valueShape.front() = std::ssize(rows);
  checkValueShape(sparse.values, valueShape);
  scatterPieces(sparse.values.bytes, rows, dense, sparse.shape.front());
}

static void fillCsr(const SparseArray &sparse, std::span<std::byte> dense) {
  std::vector<int64_t> columns = readIndices(sparse.indices);
  std::vector<int64_t> starts = readIndices(*sparse.rowStarts);
  checkValueShape(sparse.values, {std::ssize(columns)});
  int64_t numRows = sparse.shape.front();
  if (std::ssize(starts) != numRows + 1 || starts.front() != 0 ||
      starts.back() != std::ssize(columns) || !std::ranges::is_sorted(starts))
    throw FormatError("its indptr does not divide ", columns.size(),
                      " values among ", numRows, " rows");

  size_t elementSize = getElementSize(sparse.values.dtype);
  size_t rowSize = sparse.shape.back() * elementSize;
  for (int64_t row = 0; row < numRows; ++row)
    scatterPieces(
        sparse.values.bytes.subspan(starts[row] * elementSize),
        std::span(columns).subspan(starts[row], starts[row + 1] - starts[row]),
        dense.subspan(row * rowSize, rowSize), sparse.shape.back());
}

Array dlc::makeDense(const SparseArray &sparse, ExpansionBudget &budget) {
  if (sparse.rowStarts ? sparse.shape.size() != 2 : sparse.shape.empty())
    throw FormatError("a ", sparse.rowStarts ? "csr" : "row_sparse",
                      " array cannot have shape ", formatShape(sparse.shape));
  size_t size = getByteSize(sparse.values.dtype, sparse.shape);
  budget.spend(size, "save it dense, after tostype('default')");
  std::shared_ptr<std::byte> memory = allocateZeros(size);
  std::span dense(memory.get(), size);
  // MXNet leaves even the row starts out of an array that is all zeros.
  if (!sparse.values.bytes.empty() || !sparse.indices.bytes.empty())
    (sparse.rowStarts ? fillCsr : fillRowSparse)(sparse, dense);
  return {"", sparse.values.dtype, sparse.shape, dense, memory};
}
