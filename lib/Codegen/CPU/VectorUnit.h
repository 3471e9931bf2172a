//===- VectorUnit.h - What TileUnit does, without tiles -------------------===//

#ifndef DLC_LIB_CODEGEN_CPU_VECTORUNIT_H
#define DLC_LIB_CODEGEN_CPU_VECTORUNIT_H

#include "TileUnit.h"

namespace dlc::codegen {

/// For a process that Linux denies the tiles. Each step widens its operands to
/// f32 once, so that the products run as in any other kernel.
class VectorUnit {
  /// The rows and columns of two tiles, and the channels of a step.
  static constexpr int64_t side = 2 * DlcTileRows;

public:
  /// For the sums, and both operands of a step.
  static constexpr int64_t scratchBytes = 3 * side * side * sizeof(float);

  /// The sums are one matrix at the start of `scratch`, and begin at zero.
  VectorUnit(KernelBuilder &builder, int64_t height, int64_t width,
             Memory scratch);

  void addProducts(int64_t pieces, TileUnit::Operand rows,
                   TileUnit::Operand columns);

private:
  /// The sums of the pieces of one row of a tile: of its even elements, and of
  /// its odd ones.
  std::array<Value, 2> widen(int64_t pieces, TileUnit::Operand operand,
                             int64_t tile, const Extent &row);

  KernelBuilder &builder;
  int64_t height, width;
  Memory scratch;
  Lanes lanes = {DlcTileRows};
};

} // namespace dlc::codegen

#endif // DLC_LIB_CODEGEN_CPU_VECTORUNIT_H
