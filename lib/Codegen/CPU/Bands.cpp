//===- Bands.cpp - Several stages, one band of rows at a time -------------===//
//
// A work item computes a few rows of the last stage, and before that just the
// rows of each earlier stage that those need. What passes between stages lives
// in the thread's scratch memory, and so in its cache.
//
// Windows make neighbouring bands overlap. A thread that goes on to the next
// band keeps the shared rows instead of computing them again. The same goes for
// the rows that a Winograd convolution computes ahead, to finish its patches.
//
//===----------------------------------------------------------------------===//

#include "Generators.h"

#include "dlc/NN/Region.h"
#include "dlc/Support/ElementType.h"
#include "dlc/Target/CostModel.h"

#include <numeric>

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;
using Buffer = ExpressionEmitter::Buffer;

namespace {
struct Rows {
  Extent begin, end;
};

class BandGenerator {
public:
  explicit BandGenerator(const Generation &generation)
      : whole(generation), builder(generation.builder),
        stages(generation.emitter.getBody().getOps<FusedOp>()),
        axis(*getBandAxis(generation.emitter.getBody())) {}

  KernelInfo generate();

private:
  ArrayRef<Extent> getShape(size_t stage) {
    return shapeOf(stages[stage].getResult(0));
  }
  Extent getRowLength(size_t stage) {
    return product(getShape(stage).drop_front(axis + 1));
  }
  /// How a stage reads the rows of the one before it.
  WindowAxis getWindow(size_t stage) {
    return *getBandWindow(stages[stage], axis);
  }

  /// The first stage computes up to a multiple of so many rows.
  int64_t getGrain() {
    auto op =
        llvm::dyn_cast_if_present<WinogradOp>(findAnchor(*stages[0].getBody()));
    return op ? op.getTile().front() : 1;
  }

  Extent chooseHeight();
  SmallVector<Extent> getHeights(const Extent &height);
  SmallVector<Extent> getOffsets(const Extent &height);
  SmallVector<Rows> getRows(const Extent &begin, const Extent &end);
  void keepRows(size_t stage, Memory memory, const Extent &from,
                const Extent &count);

  const Generation &whole;
  KernelBuilder &builder;
  SmallVector<FusedOp> stages;
  int64_t axis;
};
} // namespace

/// The most rows of each stage that `height` rows of the last one need.
SmallVector<Extent> BandGenerator::getHeights(const Extent &height) {
  SmallVector<Extent> heights(stages.size(), height);
  for (size_t stage = stages.size() - 1; stage > 0; --stage)
    heights[stage - 1] = (heights[stage] - 1) * getWindow(stage).stride +
                         getWindow(stage).getSpan();
  heights[0] += getGrain() - 1;
  return heights;
}

/// Where in scratch memory each stage's rows start, in bytes, for a band of
/// `height`. The last stage has none there: its entry is where they all end.
SmallVector<Extent> BandGenerator::getOffsets(const Extent &height) {
  SmallVector<Extent> heights = getHeights(height), offsets = {0};
  for (size_t stage = 0; stage + 1 < stages.size(); ++stage) {
    Extent rowBytes = getRowLength(stage) *
                      getByteWidth(elementTypeOf(stages[stage].getResult(0)));
    offsets.push_back(offsets.back() +
                      heights[stage] * ceilDiv(rowBytes, DLC_BUFFER_ALIGNMENT) *
                          DLC_BUFFER_ALIGNMENT);
  }
  return offsets;
}

/// The rows of each stage that some rows of the last one need.
SmallVector<Rows> BandGenerator::getRows(const Extent &begin,
                                         const Extent &end) {
  SmallVector<Rows> rows(stages.size(),
                         {builder.name(begin), builder.name(end)});
  for (size_t stage = stages.size() - 1; stage > 0; --stage) {
    WindowAxis window = getWindow(stage);
    auto clamp = [&](const Extent &row) {
      return builder.name(max(min(row, getShape(stage - 1)[axis]), 0));
    };
    rows[stage - 1] = {
        clamp(window.getInputPosition<Extent>(rows[stage].begin, 0)),
        clamp(window.getInputPosition<Extent>(rows[stage].end - 1,
                                              window.size - 1) +
              1)};
  }
  if (int64_t grain = getGrain(); grain > 1)
    rows[0].end = builder.name(
        min(ceilDiv(rows[0].end, grain) * grain, getShape(0)[axis]));
  return rows;
}

/// Moves rows to the front of a stage's buffer.
void BandGenerator::keepRows(size_t stage, Memory memory, const Extent &from,
                             const Extent &count) {
  Extent length = getRowLength(stage);
  forEachVector(builder, 0, count * length, whole.target.lanes,
                [&](const Extent &position, Lanes active) {
                  store(
                      builder, memory, position, active,
                      load(builder, memory, from * length + position, active));
                });
}

Extent BandGenerator::chooseHeight() {
  ArrayRef<Extent> shape = getShape(stages.size() - 1);
  Extent height = chooseBandHeight(whole.target, shape[axis],
                                   product(shape.take_front(axis)),
                                   getOffsets(1).back() - getOffsets(0).back());
  // Bands that advance by whole grains all do the same work.
  int64_t unit = getGrain();
  for (size_t stage = 1; stage < stages.size(); ++stage)
    unit /= std::gcd(unit, getWindow(stage).stride);
  return ceilDiv(height, unit) * unit;
}

KernelInfo BandGenerator::generate() {
  ArrayRef<Extent> shape = getShape(stages.size() - 1);
  ArrayRef<Extent> outer = shape.take_front(axis);
  Extent height = chooseHeight();
  SmallVector<Extent> offsets = getOffsets(height);
  Partition partition;
  partition.addAxis(product(outer), 1);
  partition.addAxis(shape[axis], height);

  Extent item = builder.getItem(partition.getItems());
  Box box = partition.getBox(builder, item);
  Index image = delinearize(box.begin[0], outer);
  Extent first = box.begin[1], gap = item - 1 - builder.getPreviousItem();
  SmallVector<Rows> rows = getRows(first, first + box.size[1]);
  SmallVector<Rows> before = getRows(max(first - height, 0), first);
  // 1 if the band before this one is still in scratch memory, and else 0.
  Extent goesOn = builder.name(min(first, max(1 - max(gap, -gap), 0)), 1);

  auto getScratch = [&](const Extent &offset) {
    return builder.getAddress(whole.scratch, builder.getI8Type(), offset);
  };
  KernelInfo info = {.algorithm = "bands:", .items = partition.getItems()};
  DenseMap<Value, Buffer> buffers = whole.emitter.getBuffers();
  bool overlaps = getGrain() > 1;
  for (size_t stage = 1; stage < stages.size(); ++stage)
    overlaps |= getWindow(stage).getSpan() != 1;

  for (auto [index, stage] : llvm::enumerate(stages)) {
    Extent begin = rows[index].begin;
    SmallVector<Buffer> results(whole.emitter.getResults());
    if (index + 1 < stages.size()) {
      Value result = stage.getResult(0);
      Shape strides = getDenseStrides(shapeOf(result));
      std::fill_n(strides.begin(), axis, 0);
      Memory memory = {getScratch(offsets[index]), elementTypeOf(result)};
      results = {buffers[result] = {memory, strides, -begin * strides[axis]}};
      if (overlaps) {
        Extent kept = builder.name(goesOn * max(before[index].end - begin, 0));
        keepRows(index, memory, begin - before[index].begin, kept);
        begin = builder.name(begin + kept);
      }
    }

    auto inputs = llvm::map_to_vector(
        stage.getInputs(), [&](Value input) { return buffers.at(input); });
    ExpressionEmitter emitter(builder, *stage.getBody(), inputs, results);
    Box band = {
        join({image, begin}),
        join({Shape(axis, 1), builder.name(max(rows[index].end - begin, 0))})};
    KernelInfo part = codegen::generate(
        {builder, emitter, whole.target, getScratch(offsets.back()), band,
         join({Shape(axis, 1), getHeights(height)[index]})});
    info.algorithm += (index == 0 ? " " : ", ") + part.algorithm;
    info.flops += part.flops;
    info.scratchBytes =
        max(info.scratchBytes, offsets.back() + part.scratchBytes);
  }
  return info;
}

KernelInfo codegen::generateBands(const Generation &generation) {
  return BandGenerator(generation).generate();
}
