//===- VectorUnit.cpp - What TileUnit does, without tiles -----------------===//

#include "VectorUnit.h"

#include "../Arithmetic.h"
#include "Accumulator.h"
#include "Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace mlir;

VectorUnit::VectorUnit(KernelBuilder &builder, int64_t height, int64_t width,
                       Memory scratch)
    : builder(builder), height(height), width(width), scratch(scratch) {
  forEachVector(builder, 0, height * width * DlcTileRows * DlcTileRows,
                lanes.count, [&](const Extent &place, Lanes) {
                  store(
                      builder, scratch, place, lanes,
                      emitNumber(builder, 0, scratch.elementType, lanes.count));
                });
}

std::array<Value, 2> VectorUnit::widen(int64_t pieces,
                                       TileUnit::Operand operand, int64_t tile,
                                       const Extent &row) {
  auto integers = VectorType::get(lanes.count, builder.getI32Type());
  auto number = [&](int32_t bits) -> Value {
    return arith::ConstantOp::create(builder,
                                     DenseElementsAttr::get(integers, bits));
  };
  std::array<Value, 2> sums;
  for (int64_t piece = 0; piece < pieces; ++piece) {
    auto [memory, offset, pitch] = operand(tile, piece);
    Value pairs = loadPairs(
        builder, memory,
        offset + row * pitch + 2 * builder.getLane(lanes.count), lanes.count);
    Value bits = arith::BitcastOp::create(builder, integers, pairs);
    std::array<Value, 2> halves = {
        arith::ShLIOp::create(builder, bits, number(16)),
        arith::AndIOp::create(builder, bits, number(~0xffff))};
    for (auto [sum, half] : llvm::zip_equal(sums, halves)) {
      half = arith::BitcastOp::create(builder, pairs.getType(), half);
      sum = sum ? emitFunction(builder, nn::Function::Add, {sum, half}) : half;
    }
  }
  return sums;
}

void VectorUnit::addProducts(int64_t pieces, TileUnit::Operand rows,
                             TileUnit::Operand columns) {
  // Both operands have their even channels first, and then the odd ones.
  auto getRowPlace = [](const Extent &row, const Extent &channel) {
    return (side + row) * side + channel;
  };
  Extent lane = builder.getLane(lanes.count);
  auto getColumnPlace = [&](const Extent &channel, int64_t vector) {
    return (2 * side + channel) * side + vector * lanes.count + lane;
  };
  builder.loop(DlcTileRows, [&](const Extent &row) {
    for (int64_t tile = 0; tile < height; ++tile)
      for (auto [odd, value] : llvm::enumerate(widen(pieces, rows, tile, row)))
        store(builder, scratch,
              getRowPlace(tile * DlcTileRows + row,
                          int64_t(odd) * lanes.count + lane),
              lanes, value);
    for (int64_t tile = 0; tile < width; ++tile)
      for (auto [odd, value] :
           llvm::enumerate(widen(pieces, columns, tile, row)))
        store(builder, scratch,
              getColumnPlace(int64_t(odd) * lanes.count + row, tile), lanes,
              value);
  });

  RegisterTile tile = {DlcTileRows / 2, width};
  builder.loop(2 * height, [&](const Extent &part) {
    Extent first = part * tile.height;
    Accumulator sums(builder, tile, scratch.elementType, lanes.count);
    sums.addProducts(
        side,
        [&](int64_t row, const Extent &channel) {
          return load(builder, scratch, getRowPlace(first + row, channel),
                      lanes);
        },
        [&](int64_t vector, const Extent &channel) {
          return load(builder, scratch, getColumnPlace(channel, vector), lanes);
        });
    sums.forEach([&](int64_t row, int64_t vector, Variable sum) {
      Extent place = ((first + row) * width + vector) * lanes.count + lane;
      store(builder, scratch, place, lanes,
            emitFunction(
                builder, nn::Function::Add,
                {builder.read(sum), load(builder, scratch, place, lanes)}));
    });
  });
}
