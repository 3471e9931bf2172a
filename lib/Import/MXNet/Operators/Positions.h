//===- Positions.h - Working with positions in tensors --------------------===//
//
// MXNet usually holds positions in floats, which are truncated towards zero.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_POSITIONS_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_POSITIONS_H

#include "Common.h"

namespace dlc::mxnet {

/// Positions as whole numbers, in a type that can count any axis.
Value toWholeNumbers(Builder &b, Value positions);

/// Whether each element's coordinate along `axis` of `shape` stands in
/// `relation` to `positions`, which are broadcast to that shape.
Value compareCoordinate(Builder &b, Function relation, int64_t axis,
                        ArrayRef<Extent> shape, Value positions,
                        Type resultType);

/// Takes a tensor apart along its first axis, which has a coordinate for each
/// of the first axes of another, of `rank`.
SmallVector<Value> splitCoordinates(Node &node, Builder &b, Value indices,
                                    int64_t rank);

/// The part of x that attributes "begin", "end" and "step" choose.
Value sliceAsAttributesSay(Node &node, Builder &b, Value x);

/// These take a batch of sequences, (T, N, ...), and the length of each, (N).
/// Without `lengths` they are all T.
/// @{
/// Sets what lies past the end of each sequence to `value`.
Value maskSequences(Builder &b, Value x, Value lengths, double value);
/// Leaves what lies past the end where it is.
Value reverseSequences(Builder &b, Value x, Value lengths);
/// The result is (N, ...).
Value getLastSteps(Builder &b, Value x, Value lengths);
/// @}

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_POSITIONS_H
