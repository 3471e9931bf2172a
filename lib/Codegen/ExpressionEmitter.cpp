//===- ExpressionEmitter.cpp - Evaluates a kernel's ops at an index -------===//

#include "ExpressionEmitter.h"

#include "Arithmetic.h"
#include "Random.h"

#include "dlc/NN/Region.h"
#include "dlc/Support/ElementType.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

ExpressionEmitter::ExpressionEmitter(KernelBuilder &builder, mlir::Block &body,
                                     ArrayRef<Buffer> inputs,
                                     ArrayRef<Buffer> results)
    : builder(builder), body(body), results(results) {
  for (auto [argument, buffer] : llvm::zip_equal(body.getArguments(), inputs))
    buffers[argument] = buffer;
  for (ConstantOp op : body.getOps<ConstantOp>())
    buffers.insert({op, defineConstant(op)});
  for (Operation &op : body)
    if (isAnchor(&op))
      anchorResults.push_back(op.getResult(0));
}

ExpressionEmitter::Buffer ExpressionEmitter::defineConstant(ConstantOp op) {

  Type type = getWorkingType(elementTypeOf(op));
  auto values = llvm::map_to_vector(op.getValues(), [&](double value) {
    return mlir::Attribute(
        builder.getFloatAttr(type, roundTo(elementTypeOf(op), value)));
  });
  return {{builder.defineArray(type, values), type},
          getDenseStrides(shapeOf(op))};
}

ArrayRef<Extent> ExpressionEmitter::getResultShape() const {
  return shapeOf(body.getTerminator()->getOperand(0));
}

Value ExpressionEmitter::evaluate(Value tensor, ArrayRef<Extent> index,
                                  Lanes lanes) {
  Known known;
  return evaluate(tensor, index, lanes, known);
}

SmallVector<Value> ExpressionEmitter::evaluateAll(ValueRange tensors,
                                                  ArrayRef<Extent> index,
                                                  Lanes lanes) {
  Known known;
  return llvm::map_to_vector(tensors, [&](Value tensor) {
    return evaluate(tensor, index, lanes, known);
  });
}

void ExpressionEmitter::storeResults(ArrayRef<Extent> index, Lanes lanes,
                                     ArrayRef<Value> anchors) {
  Known known;
  for (auto [tensor, value] : llvm::zip_equal(anchorResults, anchors))
    known[tensor] = convert(builder, value, elementTypeOf(tensor));
  storeResultsFrom(std::move(known), index, lanes);
}

void ExpressionEmitter::storeResultsFrom(Known known, ArrayRef<Extent> index,
                                         Lanes lanes) {
  // A result may overwrite an input, so every load comes before every store.
  SmallVector<Value> values;
  for (Value result : body.getTerminator()->getOperands())
    values.push_back(evaluate(result, index, lanes, known));
  for (auto [value, buffer] : llvm::zip_equal(values, results))
    store(builder, buffer.memory, buffer.locate(index), lanes, value);
}

Value ExpressionEmitter::evaluate(Value tensor, ArrayRef<Extent> index,
                                  Lanes lanes, Known &known) {
  if (Value value = known.lookup(tensor))
    return value;
  auto buffer = buffers.find(tensor);
  Value value = buffer == buffers.end()
                    ? evaluateOp(tensor.getDefiningOp(), index, lanes, known)
                    : load(builder, buffer->second.memory,
                           buffer->second.locate(index), lanes);
  return known[tensor] = value;
}

Value ExpressionEmitter::evaluateOp(Operation *op, ArrayRef<Extent> index,
                                    Lanes lanes, Known &known) {
  Type type = elementTypeOf(op->getResult(0));
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](MapOp map) { return evaluateMap(map, index, lanes, known); })
      .Case([&](CastOp cast) {
        return convert(builder, evaluate(cast.getInput(), index, lanes, known),
                       type);
      })
      .Case([&](ViewOp view) {
        return evaluate(op->getOperand(0), view.getSourceIndex(index), lanes);
      })
      .Case([&](PadOp pad) { return evaluatePad(pad, index, lanes); })
      .Case(
          [&](GatherOp gather) { return evaluateGather(gather, index, lanes); })
      .Case([&](FillOp fill) {
        return emitNumber(builder, roundTo(type, fill.getNumber()), type,
                          lanes.count);
      })
      .Case([&](ExtentOp extent) {
        return emitExtent(builder, extent.getValue(), type, lanes.count);
      })
      .Case([&](IotaOp iota) {
        return emitExtent(builder, index[iota.getAxis()], type, lanes.count);
      })
      .Case([&](RandomOp random) {
        Extent position = dot(index, getDenseStrides(shapeOf(random)));
        return emitRandom(builder, random.getStream(), position, lanes.count);
      })
      .DefaultUnreachable("an anchor's value comes from its generator");
}

Value ExpressionEmitter::evaluateMap(MapOp op, ArrayRef<Extent> index,
                                     Lanes lanes, Known &known) {
  Type type = elementTypeOf(op);
  SmallVector<Value> operands;
  for (Value input : op.getInputs())
    operands.push_back(evaluate(input, index, lanes, known));
  return emitMap(builder, op.getFunction(), operands, type);
}

static Index getSourceIndex(PadOp op, ArrayRef<Extent> index) {
  Index source(index);
  for (auto [coordinate, low] : llvm::zip_equal(source, op.getLow()))
    coordinate = coordinate - low;
  return source;
}

Value ExpressionEmitter::evaluatePad(PadOp op, ArrayRef<Extent> index,
                                     Lanes lanes) {
  Index source = getSourceIndex(op, index);
  for (auto [coordinate, extent, low, high] : llvm::zip_equal(
           source, shapeOf(op.getInput()), op.getLow(), op.getHigh())) {
    if (low != 0)
      lanes = lanes.where(builder, -1, coordinate);
    if (high != 0)
      lanes = lanes.where(builder, coordinate, extent);
    // A load with no active lane should still point into the tensor: on a page
    // that is not mapped it is slow, and qemu 7.2 faults.
    if ((low != 0 || high != 0) && !builder.isOnDevice() &&
        !builder.variesByLane(coordinate))
      coordinate = max(min(coordinate, extent - 1), 0);
  }
  Type type = elementTypeOf(op);
  double padding = roundTo(type, op.getValueAttr().getValueAsDouble());
  return lanes.select(builder, evaluate(op.getInput(), source, lanes),
                      emitNumber(builder, padding, type, lanes.count));
}

Extent ExpressionEmitter::lookUp(Value indices, ArrayRef<Extent> index,
                                 Lanes lanes, const Extent &length) {
  namespace arith = mlir::arith;
  Type i64 = builder.getI64Type();
  Value wanted = evaluate(indices, index, lanes);
  wanted = toStored(builder, convert(builder, wanted, i64), i64);
  if (llvm::none_of(index, [&](const Extent &coordinate) {
        return builder.variesByLane(coordinate);
      }))
    wanted = mlir::vector::ExtractOp::create(builder, wanted, 0);
  wanted = arith::MaxSIOp::create(
      builder, wanted,
      arith::ConstantOp::create(builder,
                                builder.getZeroAttr(wanted.getType())));
  return min(builder.bind(wanted), length - 1);
}

Value ExpressionEmitter::evaluateGather(GatherOp op, ArrayRef<Extent> index,
                                        Lanes lanes) {
  size_t axis = op.getAxis(), rank = rankOf(op.getIndices());
  Extent coordinate = lookUp(op.getIndices(), index.slice(axis, rank), lanes,
                             shapeOf(op.getInput())[axis]);
  return evaluate(
      op.getInput(),
      join({index.take_front(axis), coordinate, index.drop_front(axis + rank)}),
      lanes);
}

void ExpressionEmitter::collectAccesses(Value tensor, ArrayRef<Extent> index,
                                        DenseSet<Value> &seen,
                                        SmallVector<Access> &accesses) const {
  if (!seen.insert(tensor).second)
    return;
  Operation *op = tensor.getDefiningOp();
  if (auto buffer = buffers.find(tensor); buffer != buffers.end())
    accesses.push_back({buffer->second.memory, buffer->second.locate(index)});
  else if (auto view = dyn_cast<ViewOp>(op))
    accesses.append(getAccesses(op->getOperand(0), view.getSourceIndex(index)));
  else if (auto pad = dyn_cast<PadOp>(op))
    accesses.append(getAccesses(pad.getInput(), getSourceIndex(pad, index)));
  else if (auto gather = dyn_cast<GatherOp>(op))
    accesses.append(getAccesses(
        gather.getIndices(),
        index.slice(gather.getAxis(), rankOf(gather.getIndices()))));
  else if (!isAnchor(op))
    for (Value operand : op->getOperands())
      collectAccesses(operand, index, seen, accesses);
}

SmallVector<ExpressionEmitter::Access>
ExpressionEmitter::getAccesses(Value tensor, ArrayRef<Extent> index) const {
  DenseSet<Value> seen;
  SmallVector<Access> accesses;
  collectAccesses(tensor, index, seen, accesses);
  return accesses;
}

SmallVector<ExpressionEmitter::Access>
ExpressionEmitter::getResultAccesses(ArrayRef<Extent> index) const {
  DenseSet<Value> seen;
  SmallVector<Access> accesses;
  for (Value result : body.getTerminator()->getOperands())
    collectAccesses(result, index, seen, accesses);
  for (const Buffer &buffer : results)
    accesses.push_back({buffer.memory, buffer.locate(index)});
  return accesses;
}

void ExpressionEmitter::prefetchResults(const Index &index, int64_t count) {
  Index next = index, channelOnly(index.size());
  next.back() += 1;
  channelOnly.back() = index.back();
  for (auto [access, neighbour, shared] :
       llvm::zip_equal(getResultAccesses(index), getResultAccesses(next),
                       getResultAccesses(channelOnly))) {
    // What all rows share, such as a bias, is in the cache already.
    if (neighbour.offset - access.offset == 1 && access.offset != shared.offset)
      prefetch(builder, access.memory, access.offset, count);
  }
}
