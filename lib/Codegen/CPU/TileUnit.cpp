//===- TileUnit.cpp - The instructions of AMX -----------------------------===//

#include "TileUnit.h"
#include "../Arithmetic.h"
#include "dlc/Support/ElementType.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace mlir;

static constexpr int64_t firstRowTile = 4, firstColumnTile = 6;

TileUnit::TileUnit(KernelBuilder &builder, int64_t height, int64_t width)
    : builder(builder), height(height), width(width) {
  for (int64_t row = 0; row < height; ++row)
    for (int64_t column = 0; column < width; ++column)
      emit("tilezero", getSum(row, column));
}

void TileUnit::emit(StringRef instruction, ArrayRef<int64_t> tiles,
                    const TileAddress *address) {
  SmallVector<Value> arguments;
  for (int64_t tile : tiles)
    arguments.push_back(arith::ConstantIntOp::create(builder, tile, 8));
  if (address) {
    Type type = address->memory.elementType;
    arguments.push_back(builder.getAddress(
        address->memory.pointer, getStoredType(type), address->offset));
    arguments.push_back(builder.emit(address->pitch * getByteWidth(type)));
  }
  LLVM::CallIntrinsicOp::create(
      builder, builder.getStringAttr("llvm.x86." + instruction), arguments);
}

void TileUnit::addProducts(int64_t pieces, Operand rows, Operand columns) {
  // In this order each pass keeps one of its operands from the pass before.
  using Pass = std::pair<int64_t, int64_t>;
  static constexpr Pass splitPasses[] = {{0, 1}, {0, 0}, {1, 0}};
  Pass loaded = {-1, -1};
  for (Pass pass :
       pieces == 1 ? ArrayRef(splitPasses[1]) : ArrayRef(splitPasses)) {
    // A load comes just before its first use, so it overlaps the products that
    // do not need its register.
    auto load = [&](int64_t tile, const TileAddress &address) {
      emit("tileloadd64", tile, &address);
    };
    for (int64_t row = 0; row < height; ++row) {
      if (pass.first != loaded.first)
        load(firstRowTile + row, rows(row, pass.first));
      for (int64_t column = 0; column < width; ++column) {
        if (row == 0 && pass.second != loaded.second)
          load(firstColumnTile + column, columns(column, pass.second));
        emit("tdpbf16ps", {getSum(row, column), firstRowTile + row,
                           firstColumnTile + column});
      }
    }
    loaded = pass;
  }
}

void TileUnit::store(const TileAddress &sums) {
  for (int64_t row = 0; row < height; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      TileAddress part = sums;
      part.offset += (row * sums.pitch + column) * DlcTileRows;
      emit("tilestored64", getSum(row, column), &part);
    }
  }
}

/// On the bits, which keeps the rounded numbers at hand as f32, and needs no
/// more than AVX-512. Halves round away from zero.
std::array<Value, 2> codegen::storeTileRow(KernelBuilder &builder,
                                           Memory memory, const Extent &offset,
                                           std::array<Value, 2> halves) {
  auto integers = VectorType::get(DlcTileRows, builder.getI32Type());
  auto words = VectorType::get(2 * DlcTileRows, builder.getI16Type());
  auto number = [&](uint32_t bits) -> Value {
    return arith::ConstantOp::create(
        builder, DenseElementsAttr::get(integers, int32_t(bits)));
  };
  SmallVector<Value, 2> rounded;
  for (Value &half : halves) {
    Value bits = arith::BitcastOp::create(builder, integers, half);
    // A carry could turn NaN into 0.
    Value isNumber =
        arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD, half, half);
    bits = arith::SelectOp::create(
        builder, isNumber, arith::AddIOp::create(builder, bits, number(0x8000)),
        bits);
    rounded.push_back(vector::BitCastOp::create(builder, words, bits));
    bits = arith::AndIOp::create(builder, bits, number(0xffff0000));
    half = arith::SubFOp::create(
        builder, half, arith::BitcastOp::create(builder, half.getType(), bits));
  }
  auto upperWords =
      llvm::map_to_vector(llvm::seq<int64_t>(2 * DlcTileRows),
                          [](int64_t lane) { return 2 * lane + 1; });
  LLVM::StoreOp::create(
      builder,
      vector::ShuffleOp::create(builder, rounded[0], rounded[1], upperWords),
      builder.getAddress(memory.pointer, builder.getI16Type(), offset),
      /*alignment=*/1);
  return halves;
}
