//===- ShapeCodes.h - New shapes that refer to the old one ----------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_SHAPECODES_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_SHAPECODES_H

#include "Common.h"

namespace dlc::mxnet {

/// If the division is not exact, the rule of the reshape that uses it objects.
Extent divideSize(const Extent &total, const Extent &part);

/// The numbers in an operator's new shape that are no extents. Reshape and
/// _npx_reshape have the same moves under different numbers.
struct ShapeCodes {
  static constexpr int64_t infer = -1;

  /// Follows `codes` with a cursor over the input's extents, from the back if
  /// `isReversed`.
  Shape decode(Node &node, Builder &b, Ints codes, Shape input,
               bool isReversed) const;
  /// Whether `codes` need only the input's first extent and its size.
  bool needOnlyRows(ArrayRef<int64_t> codes) const;

  StringRef attribute;
  int64_t copy, copyRest, merge, split;
  std::optional<int64_t> dropOne = std::nullopt;
};

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_SHAPECODES_H
