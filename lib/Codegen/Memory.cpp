//===- Memory.cpp - Loads and stores of vectors ---------------------------===//

#include "Memory.h"

#include "Arithmetic.h"
#include "GPU/DeviceMemory.h"

#include "dlc/Support/ElementType.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace mlir;

/// Up to this stride, loading the gaps too is faster than a gather.
static constexpr int64_t maxShuffledStride = 4;

static Value allLanes(KernelBuilder &builder, Lanes lanes) {
  return lanes.mask ? lanes.mask
                    : builder.splat(arith::ConstantIntOp::create(builder, 1, 1),
                                    lanes.count);
}

Lanes Lanes::where(KernelBuilder &builder, const Extent &lhs,
                   const Extent &rhs) const {
  if (rhs.isAtLeast(lhs + 1))
    return *this;
  if (builder.isOnDevice())
    return restrictOnDevice(builder, *this, lhs, rhs);
  Extent lane = builder.getLane(count), limit = rhs - lhs + lane;
  Value holds;
  if (builder.variesByLane(limit)) {
    holds = arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                  builder.splat(builder.emit(lhs), count),
                                  builder.splat(builder.emit(rhs), count));
  } else {
    // The mask is a prefix, which lanes of 32 bits can compute.
    auto narrow = [&](const Extent &extent) -> Value {
      return arith::TruncIOp::create(
          builder, VectorType::get(count, builder.getI32Type()),
          builder.splat(builder.emit(extent), count));
    };
    holds =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, narrow(lane),
                              narrow(max(min(limit, count), 0)));
  }
  return {count, mask ? arith::AndIOp::create(builder, mask, holds) : holds};
}

Value Lanes::select(KernelBuilder &builder, Value active,
                    Value inactive) const {
  return mask ? arith::SelectOp::create(builder, mask, active, inactive)
              : active;
}

int64_t codegen::getPowerOfTwoFactor(const Extent &extent) {
  uint64_t bits = uint64_t(1) << 32 | uint64_t(extent.getOffset());
  for (const Extent::Term &term : extent.getTerms())
    bits |= uint64_t(term.coefficient);
  return int64_t(1) << llvm::countr_zero(bits);
}

int64_t codegen::getAlignment(Memory memory, const Extent &offset) {
  int64_t bytes = getByteWidth(memory.elementType);
  return std::min(std::max(memory.alignment, bytes),
                  getPowerOfTwoFactor(offset) * bytes);
}

std::optional<int64_t> codegen::getLaneStride(const Extent &offset,
                                              StringRef lane) {
  std::optional<Extent::Linear> linear = offset.asLinearIn(lane);
  if (!linear || !linear->slope.isConstant())
    return std::nullopt;
  return linear->slope.getConstant();
}

int64_t codegen::getAccessCost(const Extent &offset, StringRef lane,
                               int64_t lanes) {
  std::optional<int64_t> stride = getLaneStride(offset, lane);
  if (stride && *stride >= 0 && *stride <= maxShuffledStride)
    return std::max<int64_t>(*stride * 2 - 1, 1);
  // A gather, and perhaps divisions in each lane.
  return offset.asLinearIn(lane) ? 2 * lanes : 6 * lanes;
}

namespace {
/// One load or store.
class Access {
public:
  Access(KernelBuilder &builder, Memory memory, const Extent &offset,
         Lanes lanes)
      : builder(builder), memory(memory), offset(offset), lanes(lanes),
        storedType(getStoredType(memory.elementType)),
        vectorType(VectorType::get(lanes.count, storedType)) {
    Extent lane = builder.getLane(lanes.count);
    stride = lanes.count == 1 ? 0 : getLaneStride(offset, lane.getSymbol());
    if (stride && builder.variesByLane(offset - lane * *stride))
      stride.reset();
    if (stride)
      first = builder.getAddress(memory.pointer, storedType,
                                 offset - lane * *stride);
  }

  Value load() {
    if (stride == 0)
      return loadOne();
    if (stride == 1)
      return loadRun(vectorType, lanes.mask);
    if (stride && *stride > 1 && *stride <= maxShuffledStride)
      return loadAndShuffle(*stride);
    if (stride && !lanes.mask)
      return loadEach(*stride);
    return LLVM::masked_gather::create(builder, vectorType, getAddresses(),
                                       allLanes(builder, lanes),
                                       getZeros(vectorType), 1);
  }

  void store(Value value) {
    if (stride > 1 && !lanes.mask)
      storeEach(*stride, value);
    else if (stride != 1 && (lanes.count > 1 || !stride))
      LLVM::masked_scatter::create(builder, value, getAddresses(),
                                   allLanes(builder, lanes), 1);
    else if (lanes.mask)
      LLVM::MaskedStoreOp::create(builder, value, first, lanes.mask, 1);
    else
      LLVM::StoreOp::create(builder, value, first, /*alignment=*/1);
  }

private:
  Value getZeros(VectorType type) {
    return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  }

  Value getAddresses() {
    return LLVM::GEPOp::create(
        builder, VectorType::get(lanes.count, memory.pointer.getType()),
        storedType, memory.pointer,
        ValueRange(builder.splat(builder.emit(offset), lanes.count)));
  }

  Value loadOne() {
    Value address = first;
    if (lanes.mask) {
      Value isNeeded = vector::ReductionOp::create(
          builder, vector::CombiningKind::OR, lanes.mask);
      address = arith::SelectOp::create(builder, isNeeded, address,
                                        builder.getReadableAddress());
    }
    return builder.splat(
        LLVM::LoadOp::create(builder, storedType, address, /*alignment=*/1),
        lanes.count);
  }

  Value loadRun(VectorType type, Value mask) {
    if (!mask)
      return LLVM::LoadOp::create(builder, type, first, /*alignment=*/1);
    return LLVM::MaskedLoadOp::create(builder, type, first, mask,
                                      getZeros(type), 1);
  }

  /// No slower than a gather, which takes five times as long on the CPUs whose
  /// microcode guards against Gather Data Sampling.
  Value loadEach(int64_t step) {
    SmallVector<Value> elements;
    for (int64_t lane = 0; lane < lanes.count; ++lane)
      elements.push_back(LLVM::LoadOp::create(
          builder, storedType,
          builder.getAddress(first, storedType, lane * step), /*alignment=*/1));
    return vector::FromElementsOp::create(builder, vectorType, elements);
  }

  /// A scatter takes several times as long on AMD's CPUs.
  void storeEach(int64_t step, Value value) {
    for (int64_t lane = 0; lane < lanes.count; ++lane)
      LLVM::StoreOp::create(builder,
                            vector::ExtractOp::create(builder, value, lane),
                            builder.getAddress(first, storedType, lane * step),
                            /*alignment=*/1);
  }

  Value loadAndShuffle(int64_t step) {
    SmallVector<int64_t> spread, picked;
    for (int64_t position = 0; position < lanes.count * step; ++position) {
      spread.push_back(position % step == 0 ? position / step : lanes.count);
      if (position % step == 0)
        picked.push_back(position);
    }
    Value active = allLanes(builder, lanes);
    Value mask = vector::ShuffleOp::create(
        builder, active, getZeros(cast<VectorType>(active.getType())), spread);
    Value run = loadRun(VectorType::get(lanes.count * step, storedType), mask);
    // Where the result is used under an equal mask, LLVM 22 would fold the load
    // into vpermt2ps, which reads the lanes that are masked off too.
    if (lanes.mask)
      builder.keepOrder();
    return vector::ShuffleOp::create(builder, run, run, picked);
  }

  KernelBuilder &builder;
  Memory memory;
  Extent offset;
  Lanes lanes;
  Type storedType;
  VectorType vectorType;
  std::optional<int64_t> stride;
  /// The address of lane 0, if there is a stride.
  Value first;
};
} // namespace

Value codegen::load(KernelBuilder &builder, Memory memory, const Extent &offset,
                    Lanes lanes) {
  Value stored = builder.isOnDevice()
                     ? loadOnDevice(builder, memory, offset, lanes)
                     : Access(builder, memory, offset, lanes).load();
  return fromStored(builder, stored, memory.elementType);
}

void codegen::store(KernelBuilder &builder, Memory memory, const Extent &offset,
                    Lanes lanes, Value value) {
  if (builder.isOnDevice())
    return storeOnDevice(builder, memory, offset, lanes,
                         toStored(builder, value, memory.elementType));
  Access(builder, memory, offset, lanes)
      .store(toStored(builder, value, memory.elementType));
}

Value codegen::loadPairs(KernelBuilder &builder, Memory memory,
                         const Extent &offset, int64_t lanes) {
  Extent first = offset.substitute(builder.getLane(lanes).getSymbol(), 0);
  Memory pairs = {builder.getAddress(memory.pointer,
                                     getStoredType(memory.elementType), first),
                  builder.getF32Type()};
  return load(builder, pairs, floorDiv(offset - first, 2), {lanes});
}

void codegen::prefetch(KernelBuilder &builder, Memory memory,
                       const Extent &offset, int64_t count) {
  constexpr int64_t lineBytes = 64;
  for (int64_t at = 0; at < count;
       at += lineBytes / getByteWidth(memory.elementType))
    LLVM::Prefetch::create(builder,
                           builder.getAddress(memory.pointer,
                                              getStoredType(memory.elementType),
                                              offset + at),
                           /*rw=*/0, /*hint=*/2, /*cache=*/1);
}
