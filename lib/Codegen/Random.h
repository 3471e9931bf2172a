//===- Random.h - Code for nn.random --------------------------------------===//

#ifndef DLC_LIB_CODEGEN_RANDOM_H
#define DLC_LIB_CODEGEN_RANDOM_H

#include "KernelBuilder.h"

namespace dlc::codegen {

/// A vector of f64, as dlc/Runtime/Random.h defines it.
Value emitRandom(KernelBuilder &builder, uint64_t stream,
                 const Extent &position, int64_t lanes);

} // namespace dlc::codegen

#endif // DLC_LIB_CODEGEN_RANDOM_H
