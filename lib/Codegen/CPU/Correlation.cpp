//===- Correlation.cpp - Gradients of filters and matrices ----------------===//
//
// From the outside in:
//
//   work item   a box of rows, and a block of the result: channels by columns,
//               for every tap. Its sums lie in scratch memory
//   chunk       some of the rows. Both operands are copied, since pixels that
//               lie a power of two apart would evict each other from the cache
//   panel, point   a tap of the window, or one of Winograd's points
//   tile        a few channels by the panel's columns, summed in registers
//   rows
//
//===----------------------------------------------------------------------===//

#include "Correlation.h"

#include "../Arithmetic.h"

#include "dlc/Support/ElementType.h"

#include <cmath>

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

static constexpr int64_t floatsPerLine = 16;

namespace {
/// Fetches a few channels of consecutive pixels, a line or so at a time.
class PixelPrefetcher {
public:
  /// It gets to the end of `pixels` if it advances `turns` times for each.
  PixelPrefetcher(const Generation &generation, Value tensor,
                  const Index &first, const Extent &pixels, int64_t channels,
                  double turns);
  void advance(KernelBuilder &builder) const;

private:
  Memory memory;
  Extent start, pitch, end;
  Variable cursor;
  int64_t linesPerPixel, linesPerTurn = 0;
};

} // namespace

PixelPrefetcher::PixelPrefetcher(const Generation &generation, Value tensor,
                                 const Index &first, const Extent &pixels,
                                 int64_t channels, double turns)
    : linesPerPixel(llvm::divideCeilSigned(channels, floatsPerLine)) {
  auto locate = [&](size_t axis, int64_t distance) {
    Index index = first;
    index[axis] += distance;
    return generation.emitter.getAccesses(tensor, index);
  };
  KernelBuilder &builder = generation.builder;
  auto accesses = locate(0, 0);
  size_t last = first.size() - 1;
  if (accesses.size() != 1 ||
      locate(last, 1).front().offset - accesses.front().offset != 1)
    return;
  memory = accesses.front().memory;
  start = builder.name(accesses.front().offset);
  pitch = builder.name(locate(last - 1, 1).front().offset -
                       accesses.front().offset);
  end = builder.name(pixels * linesPerPixel);
  cursor = builder.declare(builder.emit(0));
  linesPerTurn =
      std::min<int64_t>(int64_t(std::ceil(double(linesPerPixel) / turns)), 4);
}

void PixelPrefetcher::advance(KernelBuilder &builder) const {
  if (linesPerTurn == 0)
    return;
  Extent line = builder.bind(builder.read(cursor));
  Extent pixel = builder.name(floorDiv(line, linesPerPixel));
  prefetch(builder, memory,
           start + pixel * pitch +
               (line - pixel * linesPerPixel) * floatsPerLine,
           linesPerTurn * floatsPerLine);
  builder.write(cursor, builder.emit(min(line + linesPerTurn, end)));
}

CorrelationGenerator::CorrelationGenerator(const Generation &generation,
                                           CorrelateOp op)
    : generation(generation), builder(generation.builder),
      emitter(generation.emitter), op(op), blocks(generation.target, op),
      lanes{generation.target.lanes},
      scratch{generation.scratch, getWorkingType(elementTypeOf(op))}, window(1),
      channels(shapeOf(op).drop_back().back()),
      columns(floorDiv(shapeOf(op).back(), int64_t(op.getGroups()))),
      width(blocks.tile.vectors * lanes.count) {
  llvm::append_range(window, op.getWindow());
  points = Shape(shapeOf(op).drop_back(2).take_back(op.getWindow().size()));
  chunk = chooseBox(op.getBox().value_or(op.getRows()), blocks.rowsPerChunk);

  // An odd number of cache lines spreads the pixels over all sets.
  pitch = blocks.channels <= floatsPerLine
              ? int64_t(llvm::PowerOf2Ceil(blocks.channels))
              : (llvm::divideCeilSigned(blocks.channels, floatsPerLine) | 1) *
                    floatsPerLine;
}

Box CorrelationGenerator::getCovered(const Box &positions) {
  Box covered;
  for (auto [begin, size, axis, extent] : llvm::zip(
           positions.begin, positions.size, window, shapeOf(op.getInput()))) {
    Extent first =
        builder.name(max(axis.getInputPosition(begin, Extent(0)), 0));
    Extent end =
        min(axis.getInputPosition(begin + size - 1, Extent(axis.size - 1)) + 1,
            extent);
    covered.begin.push_back(first);
    covered.size.push_back(builder.name(max(end - first, 0)));
  }
  return covered;
}

std::pair<Extent, Lanes> CorrelationGenerator::getColumn(const Extent &place) {
  Extent column = firstColumn + place + builder.getLane(lanes.count);
  return {group * columns + column,
          mod(columns, width) == 0 ? lanes
                                   : lanes.where(builder, column, columns)};
}

void CorrelationGenerator::forEachTile(
    const Extent &point, const Extent &panel,
    function_ref<void(Accumulator &, const Extent &)> accumulate) {
  SmallVector<int64_t> heights =
      getTileHeights(numChannels, /*isOneRun=*/true, blocks.tile.height);
  codegen::forEachTile(
      builder, numChannels, heights,
      [&](const Extent &channel, int64_t height) {
        Accumulator sums(builder, {height, blocks.tile.vectors},
                         scratch.elementType, lanes.count);
        accumulate(sums, channel);
        auto forEachSum =
            [&](function_ref<void(const Extent &place, Variable)> visit) {
              sums.forEach([&](int64_t row, int64_t vector, Variable sum) {
                visit(getSumPlace(point, channel + row,
                                  panel * width + vector * lanes.count +
                                      builder.getLane(lanes.count)),
                      sum);
              });
            };
        builder.ifAtLeast(chunkNumber, 1, [&] {
          forEachSum([&](const Extent &place, Variable sum) {
            builder.write(sum,
                          emitFunction(builder, Function::Add,
                                       {load(builder, scratch, place, lanes),
                                        builder.read(sum)}));
          });
        });
        forEachSum([&](const Extent &place, Variable sum) {
          store(builder, scratch, place, lanes, builder.read(sum));
        });
      });
}

void CorrelationGenerator::emitChunks(const Box &box) {
  Partition chunks;
  for (auto [extent, size] : llvm::zip_equal(box.size, chunk))
    chunks.addAxis(extent, builder.name(size));
  auto getRows = [&](const Extent &number) {
    Box rows = chunks.getBox(builder, number);
    rows.begin = shift(rows.begin, box.begin);
    return rows;
  };
  int64_t pixelsPerRow =
      llvm::product_of(op.getTile().value_or(ArrayRef<int64_t>()));
  double turns =
      double(product(points).getConstant() * blocks.channels * blocks.columns) /
      double(blocks.tile.height * width * Accumulator::unrolling *
             pixelsPerRow);

  Extent count = builder.name(chunks.getItems());
  builder.ifAtLeast(0, count, [&] {
    Value zero = emitNumber(builder, 0, scratch.elementType, lanes.count);
    forEachVector(builder, 0, getSumPlace(product(points), 0, 0), lanes.count,
                  [&](const Extent &place, Lanes active) {
                    store(builder, scratch, place, active, zero);
                  });
  });
  builder.loop(count, [&](const Extent &number) {
    chunkNumber = number;
    auto [nextInput, nextOutput] =
        getPixels(getRows(builder.name(min(number + 1, count - 1))));
    PixelPrefetcher input(generation, op.getInput(),
                          join({nextInput.begin, firstChannel}),
                          product(nextInput.size), blocks.channels, turns);
    PixelPrefetcher output(
        generation, op.getOutput(),
        join({nextOutput.begin, group * columns + firstColumn}),
        product(nextOutput.size), blocks.columns, turns);
    addChunk(getRows(number), [&](const Extent &) {
      input.advance(builder);
      output.advance(builder);
    });
  });
}

void CorrelationGenerator::storeResults(const Extent &part) {
  builder.loopNest(
      Index(points.size() + 1), join({points, numChannels}),
      [&](ArrayRef<Extent> at) {
        ArrayRef<Extent> point = at.drop_back();
        forEachVector(
            builder, 0, numColumns, lanes.count,
            [&](const Extent &column, Lanes active) {
              Index index = join({op.getBox() ? Index{part} : Index(),
                                  point,
                                  {firstChannel - group * channels + at.back(),
                                   group * columns + firstColumn + column}});
              emitter.storeResults(
                  index, active,
                  load(builder, scratch,
                       getSumPlace(dot(point, getDenseStrides(points)),
                                   at.back(), column),
                       lanes));
            });
      });
}

KernelInfo CorrelationGenerator::generate() {
  Shape rows = op.getRows();
  Partition boxes, partition;
  for (auto [extent, size] : llvm::zip(rows, op.getBox().value_or(Shape())))
    boxes.addAxis(extent, builder.name(size));
  partition.addAxis(op.getBox() ? shapeOf(op).front() : 1, 1);
  partition.addAxis(int64_t(op.getGroups()), 1);
  partition.addAxis(channels, blocks.channels);
  partition.addAxis(columns, blocks.columns);
  generation.forEachBox(partition, [&](const Box &item) {
    group = item.begin[1];
    firstChannel = group * channels + item.begin[2];
    firstColumn = item.begin[3];
    numChannels =
        mod(channels, blocks.channels) == 0 ? blocks.channels : item.size[2];
    numColumns =
        mod(columns, blocks.columns) == 0 ? blocks.columns : item.size[3];

    emitChunks(op.getBox() ? boxes.getBox(builder, item.begin[0])
                           : Box{Index(rows.size()), rows});
    storeResults(item.begin[0]);
  });

  std::string algorithm = "correlate";
  if (std::optional<ArrayRef<int64_t>> tile = op.getTile())
    algorithm += llvm::formatv(" winograd {0}x{1},", (*tile)[0], (*tile)[1]);
  return {.algorithm = llvm::formatv("{0} {1}x{2}", algorithm,
                                     blocks.tile.height, width),
          .items = partition.getItems(),
          .flops = product(shapeOf(op.getOutput())) * channels *
                   llvm::product_of(getSizes(window)) * 2,
          .scratchBytes = getInputPlace(countStaged().second) *
                          getByteWidth(scratch.elementType)};
}

KernelInfo codegen::generateCorrelation(const Generation &generation,
                                        CorrelateOp op) {
  return op.getTile() ? generateWinogradCorrelation(generation, op)
                      : generateDirectCorrelation(generation, op);
}
