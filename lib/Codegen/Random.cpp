//===- Random.cpp - Code for nn.random ------------------------------------===//

#include "Random.h"
#include "Arithmetic.h"
#include "dlc/Runtime/Random.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace mlir;

Value codegen::emitRandom(KernelBuilder &builder, uint64_t stream,
                          const Extent &position, int64_t lanes) {
  auto number = [&](uint64_t value) {
    return builder.splat(
        arith::ConstantIntOp::create(builder, int64_t(value), 64), lanes);
  };
  auto shiftDown = [&](Value bits, uint64_t distance) -> Value {
    return arith::ShRUIOp::create(builder, bits, number(distance));
  };
  auto fold = [&](Value bits, uint64_t distance) -> Value {
    return arith::XOrIOp::create(builder, bits, shiftDown(bits, distance));
  };
  auto times = [&](Value bits, uint64_t factor) -> Value {
    return arith::MulIOp::create(builder, bits, number(factor));
  };
  auto getBits = [&](Value key, const Extent &at) {
    Value steps = builder.splat(builder.emit(at + 1), lanes);
    Value bits =
        arith::AddIOp::create(builder, key, times(steps, DLC_RANDOM_STEP));
    bits = times(fold(bits, 30), DLC_RANDOM_FIRST_FACTOR);
    return fold(times(fold(bits, 27), DLC_RANDOM_SECOND_FACTOR), 31);
  };

  Value key =
      getBits(builder.splat(builder.loadRandomKey(), lanes), int64_t(stream));
  Value odd = arith::OrIOp::create(
      builder, shiftDown(getBits(key, position), 11), number(1));
  Value unit = emitNumber(builder, 0x1p-53, builder.getF64Type(), lanes);
  return arith::MulFOp::create(
      builder, arith::SIToFPOp::create(builder, unit.getType(), odd), unit);
}
