//===- NumPy.h - What the operators of NumPy mode share -------------------===//
//
// Unlike the classic operators, these mix element types, answer comparisons in
// bool, and have tensors without axes. Many were renamed from _np_ to _npi_ in
// MXNet 2.0.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_NUMPY_NUMPY_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_NUMPY_NUMPY_H

#include "../Positions.h"

namespace dlc::mxnet::numpy {

using enum RankRule;

// One for each file in this folder.
void addCreation(OperatorTable &table);
void addDiagonals(OperatorTable &table);
void addElementwise(OperatorTable &table);
void addIndexing(OperatorTable &table);
void addJoining(OperatorTable &table);
void addProducts(OperatorTable &table);
void addRearranging(OperatorTable &table);
void addReductions(OperatorTable &table);
void addReshaping(OperatorTable &table);

/// Adds an operator that means the same as the classic one of `classicName`.
Operator &addTwin(OperatorTable &table, ArrayRef<StringRef> names,
                  StringRef classicName);

/// The type in which two meet. Unlike in NumPy, any float beats any integer.
Type promote(Type first, Type second);
/// All of a node's inputs, in the type in which they meet.
SmallVector<Value> getPromotedInputs(Node &node, Builder &b);

/// 1 where `condition` is not 0, in `type`.
Value toTruth(Builder &b, Value condition, Type type);

/// The axes that an attribute lists, or all if it is absent. A scalar answers
/// to axis 0, but has none.
Axes getAxesOrAll(Node &node, StringRef name, Value x);
/// Reads attribute "axis". If it is absent, flattens `x` and returns 0.
int64_t getAxisOrFlatten(Node &node, Builder &b, Value &x);

/// Like dropAxes, but it may leave a scalar.
Shape removeAxes(ArrayRef<Extent> shape, ArrayRef<int64_t> axes);
Value flatten(Builder &b, Value x);

/// The positions 0, 1, ... below `count`, in i64.
Value countTo(Builder &b, const Extent &count);

/// Replaces two axes by a last one, along which the column is the row plus `k`.
Value takeDiagonal(Builder &b, Value x, int64_t k, int64_t rowAxis,
                   int64_t columnAxis);

} // namespace dlc::mxnet::numpy

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_NUMPY_NUMPY_H
