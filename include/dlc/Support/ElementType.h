//===- ElementType.h - The types of tensor elements -----------------------===//

#ifndef DLC_SUPPORT_ELEMENTTYPE_H
#define DLC_SUPPORT_ELEMENTTYPE_H

#include "dlc/Support/MLIR.h"
#include "dlc/dlc.h"

namespace dlc {

/// f32, f64, f16, ui8, i32, i8, i64 or i1. Signless integers are signed.
Type getElementType(MLIRContext *context, dlc_dtype dtype);
/// Nothing for a type that tensors cannot hold.
std::optional<dlc_dtype> getDType(Type elementType);
/// An i1 takes a whole byte.
int64_t getByteWidth(Type elementType);

/// What `value` becomes in an element of the given type. Integers truncate and
/// wrap around. NaN becomes 0; infinities, and all values of an i64, saturate.
double roundTo(Type elementType, double value);

} // namespace dlc

#endif // DLC_SUPPORT_ELEMENTTYPE_H
