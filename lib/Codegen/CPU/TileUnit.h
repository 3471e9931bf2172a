//===- TileUnit.h - The instructions of AMX -------------------------------===//

#ifndef DLC_LIB_CODEGEN_CPU_TILEUNIT_H
#define DLC_LIB_CODEGEN_CPU_TILEUNIT_H

#include "../Memory.h"
#include "dlc/Runtime/Tiles.h"

namespace dlc::codegen {

/// Where a tile lies: rows of 64 bytes, `pitch` elements apart.
struct TileAddress {
  Memory memory;
  Extent offset, pitch;
};

/// Up to 2 x 2 tiles of sums, with the other four registers for their operands.
/// Registers are assigned here and not by LLVM, so none is ever spilled.
class TileUnit {
public:
  TileUnit(KernelBuilder &builder, int64_t height, int64_t width);

  /// The address of a piece of an operand's i-th tile.
  using Operand = function_ref<TileAddress(int64_t i, int64_t piece)>;
  /// With two pieces, the product of the two small ones is left out.
  void addProducts(int64_t pieces, Operand rows, Operand columns);
  /// Writes the sums as one matrix of f32.
  void store(const TileAddress &sums);

private:
  int64_t getSum(int64_t row, int64_t column) const { return 2 * row + column; }
  void emit(StringRef instruction, ArrayRef<int64_t> tiles,
            const TileAddress *address = nullptr);

  KernelBuilder &builder;
  int64_t height, width;
};

/// Rounds two vectors of f32 to bf16, and stores them as one row of a tile.
/// Gives what the rounding lost.
std::array<Value, 2> storeTileRow(KernelBuilder &builder, Memory memory,
                                  const Extent &offset,
                                  std::array<Value, 2> halves);

} // namespace dlc::codegen

#endif // DLC_LIB_CODEGEN_CPU_TILEUNIT_H
