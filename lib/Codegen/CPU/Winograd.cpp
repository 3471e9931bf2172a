//===- Winograd.cpp - Convolution with fewer multiplications --------------===//
//
// A work item takes a block of patches through one panel of the filter:
//
//   1. transform each patch of the input, into scratch memory
//   2. for each point, multiply patches by channels with channels by columns
//   3. transform each patch's products, and apply the epilogue
//
// What is transformed never leaves the thread's cache, and a thread that goes
// on to another panel of the same block skips step 1.
//
//===----------------------------------------------------------------------===//

#include "../Arithmetic.h"
#include "Accumulator.h"
#include "Generators.h"
#include "Transformer.h"

#include "dlc/Target/Winograd.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

using Vectors = Transformer::Vectors;

namespace {
class WinogradGenerator {
public:
  WinogradGenerator(const Generation &generation, WinogradOp op);
  KernelInfo generate();

private:
  void transformInput(const Extent &patch);
  void prefetchPixels(const Extent &point, const Extent &from, int64_t height);
  void multiply();
  Index getCorner(const Extent &patch);
  void transformOutput(const Extent &patch);
  bool isStage() const { return !generation.band.size.empty(); }

  // Scratch memory holds the transformed input, and then the products. One
  // cache line between the points keeps them out of each other's cache sets.
  static constexpr int64_t gap = 16;
  Extent getInputPlace(const Extent &point, const Extent &patch) const {
    return point * (limit * paddedChannels + gap) + patch * paddedChannels;
  }
  Extent getProductPlace(const Extent &point, const Extent &patch) const {
    return getInputPlace(points, 0) + point * (limit * width + gap) +
           patch * width;
  }

  const Generation &generation;
  KernelBuilder &builder;
  ExpressionEmitter &emitter;
  WinogradOp op;
  Lanes lanes;
  Memory scratch;
  Transformer down, across;
  ArrayRef<Extent> input, output;
  /// Of one group.
  Extent channels, columns;
  int64_t width, paddedChannels, cachedElements;
  Extent groups = floorDiv(input.back(), channels);
  Extent panels = ceilDiv(columns, width);
  WinogradBlocks blocks;
  int64_t points = blocks.points;
  /// Images, and patches down and across each.
  Shape patches = blocks.products.inputRows;
  RegisterTile tile = blocks.tile;
  Extent limit = blocks.patchesPerItem;

  // The work item.
  Extent first, count, group, panel;
};
} // namespace

static ContractionShape describe(WinogradOp op) {
  ArrayRef<Extent> input = shapeOf(op.getInput());
  Window window(1);
  llvm::append_range(window, op.getWindow());
  return {Shape(input.drop_back()), window, shapeOf(op.getFilter())[3],
          int64_t(op.getColumns())};
}

WinogradGenerator::WinogradGenerator(const Generation &generation,
                                     WinogradOp op)
    : generation(generation), builder(generation.builder),
      emitter(generation.emitter), op(op), lanes{generation.target.lanes},
      scratch{generation.scratch, builder.getF32Type()},
      down(builder, lanes.count, op.getTile()[0], op.getWindow()[0].size),
      across(builder, lanes.count, op.getTile()[1], op.getWindow()[1].size),
      input(shapeOf(op.getInput())), output(shapeOf(op)),
      channels(shapeOf(op.getFilter())[3]), columns(int64_t(op.getColumns())),
      width(shapeOf(op.getFilter()).back().getConstant()),
      paddedChannels(int64_t(llvm::alignTo(channels.getConstant(), gap))),
      cachedElements(generation.target.l2Bytes / int64_t(sizeof(float))),
      blocks(generation.target, describe(op),
             {Axes(op.getTile()), width / lanes.count}) {}

/// The first output pixel of a patch, which is numbered within the item.
Index WinogradGenerator::getCorner(const Extent &patch) {
  Index corner = delinearize(first + patch, patches);
  for (auto [coordinate, extent] : llvm::zip_equal(corner, patches))
    coordinate = builder.name(coordinate, extent - 1);
  corner[1] *= op.getTile()[0];
  corner[2] *= op.getTile()[1];
  return corner;
}

/// The transforms would wait for memory, while the products leave it idle. So
/// the first points fetch the next block's input, and the last ones the places
/// of this block's results, a pixel of each patch at a time.
void WinogradGenerator::prefetchPixels(const Extent &point, const Extent &from,
                                       int64_t height) {
  Shape patchShape = toShape(op.getTile());
  Extent pixels = product(patchShape);
  auto forEachPixel = [&](const Extent &pixel, const Extent &ahead,
                          function_ref<void(Index)> body) {
    builder.loop(from + ahead, from + ahead + height, [&](const Extent &patch) {
      body(
          shift(getCorner(patch), join({{0}, delinearize(pixel, patchShape)})));
    });
  };
  Extent isLastPanel = panel - (panels - 1);
  builder.ifAtLeast(min(pixels - 1 - point, isLastPanel), 0, [&] {
    forEachPixel(point, limit, [&](Index pixel) {
      // The lower right pixels are those that no earlier patch has read.
      for (auto [coordinate, axis] :
           llvm::zip(llvm::drop_begin(pixel), op.getWindow()))
        coordinate += axis.size - 1 - axis.low;
      auto [memory, offset] =
          emitter.getAccesses(op.getInput(), join({pixel, group * channels}))
              .front();
      prefetch(builder, memory, offset, channels.getConstant());
    });
  });
  if (isStage())
    return;
  builder.ifAtLeast(point, points - pixels, [&] {
    forEachPixel(point - (points - pixels), 0, [&](const Index &pixel) {
      emitter.prefetchResults(join({pixel, group * columns + panel * width}),
                              width);
    });
  });
}

void WinogradGenerator::transformInput(const Extent &patch) {
  Index corner = getCorner(patch);
  for (auto [coordinate, axis] :
       llvm::zip(llvm::drop_begin(corner), op.getWindow()))
    coordinate = coordinate - axis.low;
  forEachVector(builder, 0, channels, lanes.count,
                [&](const Extent &channel, Lanes active) {
                  transformPatch(emitter, op.getInput(),
                                 join({corner, group * channels + channel}),
                                 active, down, across, Transformer::Input,
                                 [&](int64_t point, Value value) {
                                   store(builder, scratch,
                                         getInputPlace(point, patch) + channel,
                                         lanes, value);
                                 });
                });
}

void WinogradGenerator::multiply() {
  Extent lane = builder.getLane(lanes.count);
  Extent own = group * panels + panel;
  auto [filter, start] =
      emitter.getAccesses(op.getFilter(), {own, 0, 0, 0, 0}).front();
  // The filter is read front to back, and fetched well ahead.
  constexpr int64_t distance = 32768;
  // Items shrink with a run-time batch, and then each tile must fetch more. A
  // single one would fetch nothing.
  Extent usual = limit;
  if (!limit.isConstant()) {
    WinogradBlocks typical(generation.target, describe(op).getTypical(),
                           {Axes(op.getTile()), tile.vectors});
    usual = max(typical.patchesPerItem, 2 * tile.height);
  }
  Prefetcher prefetcher(builder, filter, start + distance, tile.height,
                        Accumulator::unrolling * width, count, usual);

  builder.loop(points, [&](const Extent &point) {
    Index at = delinearize(point, shapeOf(op.getFilter()).slice(1, 2));
    forEachTile(
        builder, count,
        getTileHeights(patches, /*isOneRun=*/!isStage(), tile.height),
        [&](const Extent &patch, int64_t height) {
          builder.ifAtLeast(product(input) + product(output), cachedElements,
                            [&] { prefetchPixels(point, patch, height); });
          Accumulator sums(builder, {height, tile.vectors},
                           builder.getF32Type(), lanes.count);
          auto loadInput = [&](int64_t row, const Extent &channel) {
            return load(builder, scratch,
                        getInputPlace(point, patch + row) + channel, lanes);
          };
          auto loadFilter = [&](int64_t vector, const Extent &channel) {
            return emitter.evaluate(
                op.getFilter(),
                {own, at[0], at[1], channel, vector * lanes.count + lane},
                lanes);
          };
          sums.addProducts(
              channels, loadInput, loadFilter,
              [&](const Extent &) { prefetcher.advance(builder); });
          sums.forEach([&](int64_t row, int64_t vector, Variable sum) {
            store(builder, scratch,
                  getProductPlace(point, patch + row) + vector * lanes.count +
                      lane,
                  lanes, builder.read(sum));
          });
        });
  });
}

void WinogradGenerator::transformOutput(const Extent &patch) {
  Index corner = getCorner(patch);
  int64_t height = down.transform.getPoints();
  int64_t length = across.transform.getPoints();
  Extent firstRow = generation.locate(Index(2))[1];
  Extent used = min(width, columns - panel * width);
  builder.loop(ceilDiv(used, lanes.count), [&](const Extent &vector) {
    Extent place = vector * lanes.count + builder.getLane(lanes.count);
    SmallVector<Vectors> rows(op.getTile()[0]);
    for (int64_t column = 0; column < length; ++column) {
      Vectors values;
      for (int64_t row = 0; row < height; ++row)
        values.push_back(
            load(builder, scratch,
                 getProductPlace(row * length + column, patch) + place, lanes));
      for (auto [row, value] : llvm::zip_equal(rows, down.toOutputs(values)))
        row.push_back(value);
    }

    Extent channel = panel * width + place;
    Lanes active = mod(columns, lanes.count) == 0
                       ? lanes
                       : lanes.where(builder, channel, columns);
    for (auto [row, values] : llvm::enumerate(rows)) {
      Extent y = corner[1] + int64_t(row);
      builder.ifAtLeast(min(output[1] - 1 - y, y - firstRow), 0, [&] {
        Vectors pixels = across.toOutputs(values);
        for (auto [column, pixel] : llvm::enumerate(pixels)) {
          Extent x = corner[2] + int64_t(column);
          builder.ifAtLeast(output[2] - 1, x, [&] {
            emitter.storeResults({corner[0], y, x, group * columns + channel},
                                 active, pixel);
          });
        }
      });
    }
  });
}

KernelInfo WinogradGenerator::generate() {
  // The patches to compute, which also for a band lie one after another.
  Extent start, total = product(patches);
  if (isStage()) {
    auto [begin, size] = generation.band;
    Extent top = floorDiv(begin[1], op.getTile()[0]);
    Extent bottom = ceilDiv(begin[1] + size[1], op.getTile()[0]);
    start = builder.name((begin[0] * patches[1] + top) * patches[2]);
    total = builder.name((bottom - top) * patches[2] * min(size[1], 1));
  }
  Partition partition;
  partition.addAxis(groups, 1);
  partition.addAxis(total, limit);
  partition.addAxis(panels, 1);

  generation.forEachItem(partition.getItems(), [&](const Extent &item,
                                                   const Extent &previous) {
    Box box = partition.getBox(builder, item);
    group = box.begin[0];
    first = start + box.begin[1];
    count = box.size[1];
    panel = box.begin[2];

    // The items of this block are the `panels` from `sibling` on.
    Extent sibling = item - panel;
    builder.ifAtLeast(
        max(sibling - 1 - previous, previous - sibling - panels), 0, [&] {
          builder.loop(count,
                       [&](const Extent &patch) { transformInput(patch); });
        });
    multiply();
    builder.loop(count, [&](const Extent &patch) { transformOutput(patch); });
  });

  ArrayRef<WindowAxis> window = op.getWindow();
  return {
      .algorithm = llvm::formatv("winograd {0}x{1}, {2}x{3}", op.getTile()[0],
                                 op.getTile()[1], tile.height, width),
      .items = partition.getItems(),
      .flops = product(output) * channels * window[0].size * window[1].size * 2,
      .scratchBytes = getProductPlace(points, 0) * int64_t(sizeof(float))};
}

KernelInfo codegen::generateWinograd(const Generation &generation,
                                     WinogradOp op) {
  return WinogradGenerator(generation, op).generate();
}
