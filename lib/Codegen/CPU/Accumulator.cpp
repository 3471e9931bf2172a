//===- Accumulator.cpp - A tile of sums of products in registers ----------===//

#include "Accumulator.h"

#include "../Arithmetic.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace dlc;
using namespace dlc::codegen;

Prefetcher::Prefetcher(KernelBuilder &builder, Memory filter,
                       const Extent &offset, int64_t height, int64_t elements,
                       const Extent &rows, const Extent &usualRows)
    : filter(filter), cursor(builder.declare(builder.emit(offset))) {
  // Every tile reads the same weights, and fetches its share of the next.
  auto getStep = [&](const Extent &count) {
    return ceilDiv(elements, max(ceilDiv(count, height), 1));
  };
  step = builder.name(getStep(rows));
  // With a single tile the loop is a plain stream, which hardware follows.
  count =
      Extent(height).isAtLeast(usualRows) ? 0 : getStep(usualRows).estimate();
}

void Prefetcher::advance(KernelBuilder &builder) const {
  Extent position = builder.bind(builder.read(cursor));
  prefetch(builder, filter, position, count);
  builder.write(cursor, builder.emit(position + step));
}

Accumulator::Accumulator(KernelBuilder &builder, RegisterTile tile,
                         Type elementType, int64_t lanes)
    : builder(builder), tile(tile), takesPairs(elementType.isBF16()) {
  Value zero = emitNumber(builder, 0, elementType, lanes);
  for (int64_t sum = 0; sum < tile.height * tile.vectors; ++sum)
    sums.push_back(builder.declare(zero));
}

void Accumulator::forEach(
    function_ref<void(int64_t row, int64_t column, Variable)> visit) {
  for (auto [index, sum] : llvm::enumerate(sums))
    visit(int64_t(index) / tile.vectors, int64_t(index) % tile.vectors, sum);
}

Value Accumulator::multiplyAdd(Value lhs, Value rhs, Value sum) {
  if (!takesPairs)
    return mlir::vector::FMAOp::create(builder, lhs, rhs, sum);
  auto asPairs = [&](Value bits) -> Value {
    return mlir::vector::BitCastOp::create(
        builder, mlir::VectorType::get(32, builder.getBF16Type()), bits);
  };
  return mlir::LLVM::CallIntrinsicOp::create(
             builder, sum.getType(),
             builder.getStringAttr("llvm.x86.avx512bf16.dpbf16ps.512"),
             {sum, asPairs(rhs), asPairs(lhs)})
      .getResults();
}

void Accumulator::addProducts(const Extent &steps, Operand row, Operand column,
                              KernelBuilder::Body prefetch) {
  auto addStep = [&](const Extent &step) {
    // LLVM would load this step's operands while the last step's still take up
    // their registers.
    builder.keepOrder();
    SmallVector<Value> columns;
    for (int64_t j = 0; j < tile.vectors; ++j)
      columns.push_back(column(j, step));
    Value number;
    forEach([&](int64_t i, int64_t j, Variable sum) {
      number = j == 0 ? row(i, step) : number;
      builder.write(sum, multiplyAdd(number, columns[j], builder.read(sum)));
    });
  };

  Extent iterations = floorDiv(steps, unrolling);
  builder.loop(iterations, [&](const Extent &iteration) {
    if (prefetch)
      prefetch(iteration);
    for (int64_t step = 0; step < unrolling; ++step)
      addStep(iteration * unrolling + step);
  });
  if (!steps.isConstant())
    return builder.loop(iterations * unrolling, steps, addStep);
  for (int64_t step = iterations.getConstant() * unrolling;
       step < steps.getConstant(); ++step)
    addStep(step);
}
