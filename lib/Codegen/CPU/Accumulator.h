//===- Accumulator.h - A tile of sums of products in registers ------------===//

#ifndef DLC_LIB_CODEGEN_CPU_ACCUMULATOR_H
#define DLC_LIB_CODEGEN_CPU_ACCUMULATOR_H

#include "../Memory.h"

#include "dlc/Target/CostModel.h"

namespace dlc::codegen {

/// Brings the filter into the L2 cache ahead of its use, a little in each
/// iteration of the innermost loop.
class Prefetcher {
public:
  /// Starts at `offset`, and keeps pace with tiles of `height` that take `rows`
  /// rows. Each reads `elements` in one iteration. With fewer than `usualRows`,
  /// some lines are left out.
  Prefetcher(KernelBuilder &builder, Memory filter, const Extent &offset,
             int64_t height, int64_t elements, const Extent &rows,
             const Extent &usualRows);

  void advance(KernelBuilder &builder) const;

private:
  Memory filter;
  Variable cursor;
  Extent step;
  /// The elements that one iteration asks for.
  int64_t count;
};

/// The innermost loop of every convolution and matrix product.
class Accumulator {
public:
  /// The steps of the reduction in each iteration of the loop.
  static constexpr int64_t unrolling = 4;

  /// Starts at zero. For bf16 operands, a step takes a pair from each lane.
  Accumulator(KernelBuilder &builder, RegisterTile tile, Type elementType,
              int64_t lanes);

  /// A vector for a row or for a column of the tile, at a step.
  using Operand = function_ref<Value(int64_t, const Extent &step)>;
  /// Adds the outer products of `steps` steps. `prefetch` is part of each
  /// iteration, and gets its number.
  void addProducts(const Extent &steps, Operand row, Operand column,
                   KernelBuilder::Body prefetch = nullptr);

  void forEach(function_ref<void(int64_t row, int64_t column, Variable)> visit);

private:
  Value multiplyAdd(Value lhs, Value rhs, Value sum);

  KernelBuilder &builder;
  RegisterTile tile;
  bool takesPairs;
  SmallVector<Variable> sums;
};

} // namespace dlc::codegen

#endif // DLC_LIB_CODEGEN_CPU_ACCUMULATOR_H
