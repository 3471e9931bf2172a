//===- Sparse.h - MXNet's sparse arrays, made dense -----------------------===//

#ifndef DLC_LIB_FORMATS_SPARSE_H
#define DLC_LIB_FORMATS_SPARSE_H

#include "Expansion.h"

#include "dlc/Formats/Array.h"

#include <optional>

namespace dlc {

/// Without `rowStarts` it is "row_sparse": `values` holds whole rows, and
/// `indices` says which. With them it is a "csr" matrix: `indices` holds each
/// value's column, and row r has the values from rowStarts[r] to rowStarts[r +
/// 1].
struct SparseArray {
  std::vector<int64_t> shape;
  Array values;
  Array indices;
  std::optional<Array> rowStarts;
};

/// Throws FormatError unless `array` is a list of int32 or int64.
std::vector<int64_t> readIndices(const Array &array);

/// Throws FormatError unless the parts agree and every index is valid.
Array makeDense(const SparseArray &sparse, ExpansionBudget &budget);

} // namespace dlc

#endif // DLC_LIB_FORMATS_SPARSE_H
