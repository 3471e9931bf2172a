//===- RoutineCall.cpp - Kernels that call a routine ----------------------===//

#include "../Arithmetic.h"
#include "Generators.h"
#include "dlc/NN/Routine.h"
#include "dlc/Target/CostModel.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

KernelInfo codegen::generateRoutineCall(const Generation &generation,
                                        RoutineOp op) {
  KernelBuilder &builder = generation.builder;
  ExpressionEmitter &emitter = generation.emitter;
  ShapeSolver verifier;
  RoutineCall call(op, verifier);
  Type f64 = builder.getF64Type();
  Memory result = emitter.getResults().front().memory;
  Extent members = product(call.batch), length = product(call.resultShape);

  Value sizes = builder.defineLocalArray(llvm::map_to_vector(
      call.sizes, [&](const Extent &size) { return builder.emit(size); }));
  Value numbers = builder.defineLocalArray(
      llvm::map_to_vector(op.getNumbers(), [&](double number) -> Value {
        return mlir::arith::ConstantOp::create(builder,
                                               builder.getF64FloatAttr(number));
      }));

  // A routine takes many steps for each element that it touches.
  Extent elements = llvm::accumulate(call.strides, length);
  Partition partition;
  partition.addAxis(members, splitEvenly(members, ceilDiv(minWorkPerItem / 4,
                                                          max(elements, 1))));
  generation.forEachLine(partition, [&](const Extent &member, const Box &) {
    int64_t lanes = generation.target.lanes;
    forEachVector(builder, member * length, length, lanes,
                  [&](const Extent &position, Lanes active) {
                    store(builder, result, position, active,
                          emitNumber(builder, 0, f64, lanes));
                  });
    SmallVector<Value> inputs;
    for (auto [input, stride] : llvm::zip_equal(op.getInputs(), call.strides))
      inputs.push_back(builder.getAddress(
          emitter.getBuffers().at(input).memory.pointer, f64, member * stride));
    builder.call(("dlc" + op.getRoutine()).str(),
                 {builder.defineLocalArray(inputs),
                  builder.getAddress(result.pointer, f64, member * length),
                  sizes, numbers, generation.scratch});
  });
  return {.algorithm = ("routine " + op.getRoutine()).str(),
          .items = partition.getItems(),
          .scratchBytes = call.scratchElements * int64_t(sizeof(double))};
}
