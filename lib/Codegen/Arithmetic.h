//===- Arithmetic.h - nn's functions on vectors ---------------------------===//
//
// Kernels compute in floating point only. Each element type has a working
// type, f32 or f64, that holds its values; results are rounded to the element
// type after each op, as in the reference interpreter.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_LIB_CODEGEN_ARITHMETIC_H
#define DLC_LIB_CODEGEN_ARITHMETIC_H

#include "KernelBuilder.h"

#include "dlc/NN/NNDialect.h"

namespace dlc::codegen {

Type getWorkingType(Type elementType);
/// The LLVM type of an element in memory.
Type getStoredType(Type elementType);

Value fromStored(KernelBuilder &builder, Value stored, Type elementType);
/// The value must already be one that the element type holds.
Value toStored(KernelBuilder &builder, Value value, Type elementType);
/// Rounds a vector of any working type to what the element type holds.
Value convert(KernelBuilder &builder, Value value, Type elementType);

Value emitNumber(KernelBuilder &builder, double number, Type elementType,
                 int64_t lanes);
Value emitExtent(KernelBuilder &builder, const Extent &extent, Type elementType,
                 int64_t lanes);

/// What nn.map computes on elements of a type, rounded to that type.
Value emitMap(KernelBuilder &builder, nn::Function function,
              ArrayRef<Value> operands, Type elementType);
/// A function in the operands' working type.
Value emitFunction(KernelBuilder &builder, nn::Function function,
                   ArrayRef<Value> operands);

} // namespace dlc::codegen

#endif // DLC_LIB_CODEGEN_ARITHMETIC_H
