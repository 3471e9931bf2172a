//===- Contraction.cpp - Convolutions and matrix products -----------------===//
//
// From the outside in:
//
//   work item   a box of output rows, and one panel of the filter's columns
//   block       some of the channels, so that their weights stay in L2
//   region      rows of the box whose windows have the same taps inside the
//               input; padding is thus a shorter loop, never a copy or a test
//   tile        a few rows of the region, whose sums stay in registers
//   taps, then channels
//
// Where lines are short, a tile wraps from one line of the region to the next.
//
//===----------------------------------------------------------------------===//

#include "../Arithmetic.h"
#include "Accumulator.h"
#include "Generators.h"

#include "dlc/Support/ElementType.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

namespace {
struct Region {
  Box rows;
  Index firstTap, endTap;
};

class ContractionGenerator {
public:
  ContractionGenerator(const Generation &generation, ContractOp op);
  KernelInfo generate();

private:
  int64_t getRowsPerItem() const {
    bool isAlone =
        generation.band.size.empty() && product(batches) * groups * panels == 1;
    return isAlone ? chooseRowsPerOnlyPanel(shape, tile)
                   : chooseRowsPerItem(tile);
  }
  void emitBox();
  Prefetcher prefetchNextBlock(const Extent &block);
  void prefetchRows(ArrayRef<Index> tileRows, const Extent &firstChannel,
                    const Extent &iteration);
  void forEachRegion(Region region, function_ref<void(const Region &)> body);
  void emitRegion(const Region &region, const Extent &block,
                  const Prefetcher &prefetcher);
  SmallVector<Index> getTileRows(const Box &region, const Extent &first,
                                 int64_t height);
  void accumulate(Accumulator &sums, ArrayRef<Index> tileRows,
                  const Region &region, const Extent &block,
                  const Prefetcher &prefetcher);
  void finish(Accumulator &sums, ArrayRef<Index> tileRows, const Extent &block);

  Index getFilterIndex(const Extent &block, ArrayRef<Extent> tap,
                       const Extent &step, const Extent &column) const {
    return join(
        {batch, {group, panel, block}, tap, {step, column * shape.pack}});
  }
  Value loadOperand(Value tensor, ArrayRef<Extent> index) {
    if (shape.pack == 1)
      return emitter.evaluate(tensor, index, {target.lanes});
    auto [memory, offset] = emitter.getAccesses(tensor, index).front();
    return loadPairs(builder, memory, offset, target.lanes);
  }
  Index getOutputRow(const Index &row) const {
    if (!shape.isPointwise())
      return row;
    return shift(delinearize(row[0], part.size), part.begin);
  }

  const Generation &generation;
  KernelBuilder &builder;
  ExpressionEmitter &emitter;
  const Target &target;
  ContractOp op;
  ContractionShape shape;
  Shape batches;
  /// `depth` counts the steps of a block.
  Extent groups, panels, blocks, depth;
  int64_t width;
  RegisterTile tile;
  SmallVector<int64_t> heights;
  /// The output rows to compute.
  Box part;
  /// Their axes: a single one if the contraction is pointwise.
  Shape rows;
  Window window;
  Shape boxLimit;

  // The work item.
  Index batch;
  Extent group, panel;
  Box box;
};
} // namespace

ContractionGenerator::ContractionGenerator(const Generation &generation,
                                           ContractOp op)
    : generation(generation), builder(generation.builder),
      emitter(generation.emitter), target(generation.target), op(op) {
  ArrayRef<Extent> input = shapeOf(op.getInput());
  ArrayRef<Extent> filter = shapeOf(op.getFilter());
  int64_t batchRank = op.getBatchRank();
  Shape outer = generation.restrict(shapeOf(op).drop_back());
  Index origin = generation.locate(Index(outer.size()));
  batches.assign(ArrayRef(outer).take_front(batchRank));
  part = {Index(ArrayRef(origin).drop_front(batchRank)),
          Shape(ArrayRef(outer).drop_front(batchRank))};
  groups = filter[batchRank];
  panels = filter[batchRank + 1];
  blocks = filter[batchRank + 2];
  depth = filter.drop_back().back();
  width = filter.back().getConstant() / op.getPack();
  shape = {Shape(input.drop_front(batchRank).drop_back()),
           Window(op.getWindow()), floorDiv(input.back(), groups),
           op.getColumns(), op.getPack()};
  tile = chooseTile(target, shape, width / target.lanes);

  heights = getTileHeights(part.size, shape.isPointwise(), tile.height);

  rows = part.size;
  window = shape.window;
  if (shape.isPointwise()) {
    rows = {product(rows)};
    window.resize(1);
  }

  boxLimit = chooseBox(rows, getRowsPerItem());
  if (shape.isPointwise())
    boxLimit[0] = ceilDiv(boxLimit[0], tile.height) * tile.height;
}

/// Blocks lie in the order of their use, also from one layer to the next, and
/// most come from main memory. The next is fetched while this one is used.
Prefetcher ContractionGenerator::prefetchNextBlock(const Extent &block) {
  Index origin = getFilterIndex(block, Index(shape.window.size()), 0, 0);
  auto [memory, offset] = emitter.getAccesses(op.getFilter(), origin).front();
  Extent steps = depth * shape.getTaps();
  int64_t pitch = width * shape.pack;
  Extent next = offset + steps * pitch, count = product(box.size);
  return {builder,
          memory,
          next,
          tile.height,
          Accumulator::unrolling * pitch,
          count,
          product(boxLimit)};
}

/// A tile reads a little of many rows, which hardware does not follow. If they
/// come from main memory, each iteration asks for a line of some later rows.
void ContractionGenerator::prefetchRows(ArrayRef<Index> tileRows,
                                        const Extent &firstChannel,
                                        const Extent &iteration) {
  constexpr int64_t stepsPerLine = 16, tilesAhead = 2;
  constexpr int64_t turns = stepsPerLine / Accumulator::unrolling;
  if (!shape.isPointwise() || !generation.band.size.empty() ||
      estimateBytes(op.getInput()) <= 4 * target.l2Bytes)
    return;
  auto locate = [&](const Extent &row) {
    Index index = join({batch, getOutputRow({row}), firstChannel});
    return emitter.getAccesses(op.getInput(), index).front();
  };
  auto [memory, offset] = locate(tileRows.front()[0]);
  Extent pitch = locate(1).offset - locate(0).offset;
  int64_t share = llvm::divideCeilSigned(std::ssize(tileRows), turns);
  for (int64_t row = 0; row < share; ++row) {
    Extent ahead =
        tilesAhead * tile.height + mod(iteration, turns) * share + row;
    prefetch(builder, memory,
             offset + ahead * pitch +
                 floorDiv(iteration, turns) * stepsPerLine * shape.pack,
             1);
  }
}

/// Extends `region`, which covers the first few axes, along the others.
void ContractionGenerator::forEachRegion(
    Region region, function_ref<void(const Region &)> body) {
  size_t index = region.firstTap.size();
  if (index == rows.size())
    return body(region);
  const WindowAxis &axis = window[index];
  auto extend = [&](const Extent &begin, const Extent &size,
                    const Extent &first, const Extent &end) {
    region.firstTap.push_back(first);
    region.endTap.push_back(end);
    auto descend = [&](const Extent &from, const Extent &count) {
      region.rows.begin.push_back(from);
      region.rows.size.push_back(count);
      forEachRegion(region, body);
    };
    if (tile.wraps || index + 1 == rows.size())
      return descend(begin, size);
    builder.loop(begin, begin + size,
                 [&](const Extent &line) { descend(line, 1); });
  };
  if (!axis.isPadded())
    return extend(box.begin[index], box.size[index], 0, axis.size);

  Extent input = shape.inputRows[index],
         end = box.begin[index] + box.size[index];
  builder.loopInLeaps(box.begin[index], end, [&](const Extent &position) {
    Extent firstTap = builder.name(min(axis.getFirstTap(position), axis.size));
    Extent endTap = builder.name(max(axis.getEndTap(position, input), 0));
    // The range changes where the tap before it enters the input, or where its
    // last tap leaves. Adding `end` disarms the case with no such tap.
    auto reaches = [&](const Extent &tap, const Extent &place) {
      return ceilDiv(place + axis.low - tap * axis.dilation, axis.stride);
    };
    Extent enters = reaches(firstTap - 1, 0);
    Extent leaves = reaches(endTap - 1, input);
    Extent next =
        min(max(enters, end * (1 - firstTap)), max(leaves, end * (1 - endTap)));
    Extent size = builder.name(min(next, end) - position, boxLimit[index]);
    extend(position, size, firstTap, endTap);
    return position + size;
  });
}

/// The coordinates of `height` rows of a region. Only the first needs
/// divisions; the others count on from it.
SmallVector<Index> ContractionGenerator::getTileRows(const Box &region,
                                                     const Extent &first,
                                                     int64_t height) {
  namespace arith = mlir::arith;
  size_t outermost = 0;
  while (outermost + 1 < rows.size() && region.size[outermost] == 1)
    ++outermost;
  Index offset = delinearize(first, region.size);
  for (Extent &coordinate : llvm::drop_begin(offset, outermost + 1))
    coordinate = builder.name(coordinate);

  SmallVector<Index> tileRows;
  for (int64_t row = 0; row < height; ++row) {
    tileRows.push_back(shift(offset, region.begin));

    Extent carry = 1;
    for (size_t axis = rows.size() - 1; axis > outermost; --axis) {
      Value next = builder.emit(offset[axis] + carry);
      Value wraps =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next,
                                builder.emit(region.size[axis]));
      offset[axis] = builder.bind(
          arith::SelectOp::create(builder, wraps, builder.emit(0), next));
      carry = builder.bind(
          arith::ExtUIOp::create(builder, builder.getI64Type(), wraps), 1);
    }
    offset[outermost] = carry == 1 ? offset[outermost] + 1
                                   : builder.name(offset[outermost] + carry);
  }
  return tileRows;
}

void ContractionGenerator::accumulate(Accumulator &sums,
                                      ArrayRef<Index> tileRows,
                                      const Region &region, const Extent &block,
                                      const Prefetcher &prefetcher) {
  Extent firstChannel = group * shape.channels + block * depth * shape.pack;
  Extent steps = builder.name(min(depth, shape.getSteps() - block * depth));
  Lanes lanes = {target.lanes};
  builder.loopNest(region.firstTap, region.endTap, [&](ArrayRef<Extent> at) {
    Index tap = shape.isPointwise() ? Index(shape.window.size()) : Index(at);
    auto loadInput = [&](int64_t row, const Extent &step) {
      Index source = getOutputRow(tileRows[row]);
      for (auto [position, offset, axis] :
           llvm::zip_equal(source, tap, shape.window))
        position = axis.getInputPosition(position, offset);
      return loadOperand(
          op.getInput(),
          join({batch, source, firstChannel + step * shape.pack}));
    };
    auto loadFilter = [&](int64_t vector, const Extent &step) {
      Extent column = vector * lanes.count + builder.getLane(lanes.count);
      return loadOperand(op.getFilter(),
                         getFilterIndex(block, tap, step, column));
    };
    sums.addProducts(steps, loadInput, loadFilter,
                     [&](const Extent &iteration) {
                       prefetcher.advance(builder);
                       prefetchRows(tileRows, firstChannel, iteration);
                     });
  });
}

/// Sums wait in scratch memory from one block to the next. After the last, they
/// go through the epilogue.
void ContractionGenerator::finish(Accumulator &sums, ArrayRef<Index> tileRows,
                                  const Extent &block) {
  Lanes lanes = {target.lanes};
  Extent lane = builder.getLane(lanes.count);
  Memory partial = {generation.scratch, getWorkingType(elementTypeOf(op))};
  Shape strides = getDenseStrides(box.size);
  auto getPlace = [&](int64_t row, int64_t vector) {
    return (dot(tileRows[row], strides) - dot(box.begin, strides)) * width +
           vector * lanes.count + lane;
  };

  builder.ifAtLeast(block, 1, [&] {
    sums.forEach([&](int64_t row, int64_t vector, Variable sum) {
      Value before = load(builder, partial, getPlace(row, vector), lanes);
      builder.write(sum, emitFunction(builder, Function::Add,
                                      {builder.read(sum), before}));
    });
  });
  auto storeResults = [&] {
    sums.forEach([&](int64_t row, int64_t vector, Variable sum) {
      Extent column = panel * width + vector * lanes.count + lane;
      emitter.storeResults(join({batch, getOutputRow(tileRows[row]),
                                 group * shape.columns + column}),
                           lanes.where(builder, column, shape.columns),
                           builder.read(sum));
    });
  };
  builder.ifAtLeast(block, blocks - 1, storeResults, [&] {
    sums.forEach([&](int64_t row, int64_t vector, Variable sum) {
      store(builder, partial, getPlace(row, vector), lanes, builder.read(sum));
    });
  });
}

void ContractionGenerator::emitRegion(const Region &region, const Extent &block,
                                      const Prefetcher &prefetcher) {
  auto emitTile = [&](const Extent &first, int64_t height) {
    SmallVector<Index> tileRows = getTileRows(region.rows, first, height);
    // Results too large for the cache would make the epilogue wait for memory.
    builder.ifAtLeast(product(shapeOf(op)) * 2 * int64_t(sizeof(float)),
                      target.l2Bytes, [&] {
                        for (const Index &row : tileRows)
                          emitter.prefetchResults(
                              join({batch, getOutputRow(row),
                                    group * shape.columns + panel * width}),
                              width);
                      });
    Accumulator sums(builder, {height, tile.vectors},
                     elementTypeOf(op.getInput()), target.lanes);
    accumulate(sums, tileRows, region, block, prefetcher);
    finish(sums, tileRows, block);
  };
  forEachTile(builder, product(region.rows.size), heights, emitTile);
}

void ContractionGenerator::emitBox() {
  builder.loop(blocks, [&](const Extent &block) {
    Prefetcher prefetcher = prefetchNextBlock(block);
    forEachRegion({}, [&](const Region &region) {
      emitRegion(region, block, prefetcher);
    });
  });
}

KernelInfo ContractionGenerator::generate() {
  // Neighbouring items go to one thread, and should share the larger operand.
  bool panelsGoFirst = (shape.columns * shape.getTaps()).estimate() >
                       product(shape.getTypical().getOutputRows()).estimate();
  Partition partition;
  partition.addAxis(product(batches), 1);
  partition.addAxis(groups, 1);
  size_t panelAxis = panelsGoFirst ? partition.addAxis(panels, 1) : 0;
  size_t firstRowAxis = panelsGoFirst ? 3 : 2;
  for (auto [extent, limit] : llvm::zip_equal(rows, boxLimit))
    partition.addAxis(extent, limit);
  if (!panelsGoFirst)
    panelAxis = partition.addAxis(panels, 1);

  generation.forEachBox(partition, [&](const Box &item) {
    batch = generation.locate(delinearize(item.begin[0], batches));
    group = item.begin[1];
    panel = item.begin[panelAxis];
    box = {Index(ArrayRef(item.begin).slice(firstRowAxis, rows.size())),
           Shape(ArrayRef(item.size).slice(firstRowAxis, rows.size()))};
    if (!shape.isPointwise())
      box.begin = shift(box.begin, part.begin);
    emitBox();
  });

  int64_t mostRows = getRowsPerItem();
  int64_t sumBytes = getByteWidth(getWorkingType(elementTypeOf(op)));
  return {.algorithm = llvm::formatv(
              "{0} {1}x{2}{3}", shape.isPointwise() ? "matmul" : "direct",
              tile.height, width, shape.pack == 1 ? "" : " bf16"),
          .items = partition.getItems(),
          .flops = product(shapeOf(op)) * shape.channels * shape.getTaps() * 2,
          .scratchBytes = blocks == 1 ? 0 : mostRows * width * sumBytes};
}

KernelInfo codegen::generateContraction(const Generation &generation,
                                        ContractOp op) {
  return ContractionGenerator(generation, op).generate();
}
