//===- TileContraction.cpp - Convolutions and products on AMX -------------===//
//
// A tile is loaded from 16 rows at one distance, with no mask, so it can
// neither skip padding nor wrap from line to line. A work item therefore first
// copies the input of its box of output rows into scratch memory (see Staging),
// and splits each number into two pieces of bf16 on the way. Then, from the
// outside in:
//
//   block   two tiles of places, by one panel of the filter's columns
//   step    32 channels of one tap
//
// A thread that goes on to more panels of the same box keeps the copy.
//
//===----------------------------------------------------------------------===//

#include "../Arithmetic.h"
#include "Accumulator.h"
#include "Generators.h"
#include "TileUnit.h"
#include "VectorUnit.h"
#include "dlc/Target/Staging.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

namespace {
class TileGenerator {
public:
  TileGenerator(const Generation &generation, ContractOp op);
  KernelInfo generate();

private:
  /// Up to two tiles of places, through one panel.
  struct Block {
    Extent firstPlace, panel;
    int64_t height;
  };
  using Step =
      function_ref<void(TileUnit::Operand rows, TileUnit::Operand columns)>;

  void stagePlace(ArrayRef<Extent> plane, ArrayRef<Extent> place);
  void forEachStep(const Block &block, Step body);
  void multiply(const Block &block, ArrayRef<Prefetcher> prefetchers);
  void forEachOutputRow(const Block &block,
                        function_ref<void(const Extent &, const Index &)> body);
  void emitBlock(const Block &block, ArrayRef<Prefetcher> prefetchers);
  void emitPanels(const Extent &first, const Extent &count);

  /// The rows of a tile lie one after another, whichever place it starts at.
  Extent getStagedOffset(const Extent &plane, const Extent &channels,
                         int64_t piece, const Extent &place) const {
    return (((plane * blocks + channels) * pieces + piece) * capacity + place) *
           tileDepth;
  }
  TileAddress getFilterTile(int64_t piece, const Extent &panel,
                            const Extent &channels, ArrayRef<Extent> tap,
                            int64_t column) const;
  /// From coordinates along `rows` to those of the op.
  Index locate(const Index &row) const {
    return shift(shape.isPointwise() ? delinearize(row[0], part.size) : row,
                 part.begin);
  }

  const Generation &generation;
  KernelBuilder &builder;
  ExpressionEmitter &emitter;
  ContractOp op;
  Lanes lanes = {DlcTileRows};
  int64_t pieces, batchRank;
  Shape batches;
  Extent groups, panels, blocks;
  ContractionShape shape;
  /// The output rows to compute, and their axes: one if they are pointwise.
  Box part;
  Shape rows;
  Staging staging;
  /// The places of one plane. It is odd, which spreads the cache sets.
  Extent capacity;
  /// Scratch memory starts with a block's sums, and ends in the staged input.
  Memory sums, staged;

  // The work item.
  Index batch;
  Extent group, hasTiles;
  Box box;
};
} // namespace

static constexpr int64_t blockRows = 2 * DlcTileRows;

/// Scratch memory has one size for all items, so the largest band counts.
static Shape getMostRows(const Generation &generation, ContractOp op,
                         bool isPointwise) {
  ArrayRef<Extent> largest = generation.largestBand;
  Shape all = join({largest, shapeOf(op).drop_front(largest.size())});
  ArrayRef<Extent> rows =
      ArrayRef(all).drop_front(op.getBatchRank()).drop_back();
  return isPointwise ? Shape{product(rows)} : Shape(rows);
}

TileGenerator::TileGenerator(const Generation &generation, ContractOp op)
    : generation(generation), builder(generation.builder),
      emitter(generation.emitter), op(op), pieces(op.getResidue() ? 2 : 1),
      batchRank(op.getBatchRank()), batches(generation.restrict(shapeOf(op))),
      groups(shapeOf(op.getFilter())[batchRank]),
      panels(shapeOf(op.getFilter())[batchRank + 1]),
      blocks(shapeOf(op.getFilter())[batchRank + 2]),
      shape{Shape(shapeOf(op.getInput()).drop_front(batchRank).drop_back()),
            Window(op.getWindow()),
            floorDiv(shapeOf(op.getInput()).back(), groups), op.getColumns()},
      part{Index(llvm::drop_begin(generation.locate(Index(rankOf(op) - 1)),
                                  batchRank)),
           Shape(ArrayRef(batches).drop_front(batchRank).drop_back())},
      rows(shape.isPointwise() ? Shape{product(part.size)} : part.size),
      staging(generation.target, shape,
              getMostRows(generation, op, shape.isPointwise()), pieces),
      capacity(floorDiv(product(staging.getPlane(staging.box)), 2) * 2 + 1),
      sums{generation.scratch, builder.getF32Type()},
      staged{builder.getAddress(generation.scratch, builder.getI8Type(),
                                VectorUnit::scratchBytes),
             builder.getBF16Type()} {
  batches.resize(batchRank);
  staging.width = shapeOf(op.getFilter()).back().getConstant() / 2;
}

/// Padding becomes zeros, and so do the channels that fill the last block.
void TileGenerator::stagePlace(ArrayRef<Extent> plane, ArrayRef<Extent> place) {
  Index source = locate(shift(box.begin, place));
  // Negative for a position in the padding, or past the last that a tap reads,
  // which a band's input does not hold.
  Extent clearance = 0;
  if (!shape.isPointwise()) {
    for (auto [position, axis, extent, phase, offset, size] : llvm::zip_equal(
             source, shape.window, shape.inputRows, plane, place, box.size)) {
      position = builder.name(position * axis.stride + phase) - axis.low;
      Extent untilLast =
          (size - 1 - offset) * axis.stride + axis.getSpan() - 1 - phase;
      if (axis != WindowAxis())
        clearance = min(min(clearance, untilLast),
                        min(position, extent - 1 - position));
    }
  }

  auto stage = [&](const Extent &block, bool isInside, bool isWhole) {
    std::array<Value, 2> halves;
    for (auto [index, half] : llvm::enumerate(halves)) {
      Extent channel = block * tileDepth + int64_t(index) * lanes.count +
                       builder.getLane(lanes.count);
      half = emitNumber(builder, 0, sums.elementType, lanes.count);
      if (!isInside)
        continue;
      Lanes active =
          isWhole ? lanes : lanes.where(builder, channel, shape.channels);
      half = active.select(
          builder,
          emitter.evaluate(
              op.getInput(),
              join({batch, source, group * shape.channels + channel}), active),
          half);
    }
    Extent at = dot(place, getDenseStrides(staging.getPlane(staging.box)));
    for (int64_t piece = 0; piece < pieces; ++piece)
      halves = storeTileRow(
          builder, staged,
          getStagedOffset(dot(plane, getDenseStrides(staging.planes)), block,
                          piece, at),
          halves);
  };
  auto stageAll = [&](bool isInside) {
    Extent whole = floorDiv(shape.channels, tileDepth);
    builder.loop(whole, [&](const Extent &block) {
      stage(block, isInside, /*isWhole=*/true);
    });
    builder.loop(whole, blocks, [&](const Extent &block) {
      stage(block, isInside, /*isWhole=*/false);
    });
  };
  builder.ifAtLeast(
      clearance, 0, [&] { stageAll(true); }, [&] { stageAll(false); });
}

TileAddress TileGenerator::getFilterTile(int64_t piece, const Extent &panel,
                                         const Extent &channels,
                                         ArrayRef<Extent> tap,
                                         int64_t column) const {
  auto access = [&](int64_t pair) {
    Index index = join(
        {batch, {group, panel, channels}, tap, {pair, column * tileDepth}});
    return emitter.getAccesses(op->getOperand(1 + piece), index).front();
  };
  auto [memory, offset] = access(0);
  return {memory, offset, access(1).offset - offset};
}

/// Taps are the inner loop: they read nearly the same rows, which stay in L1.
void TileGenerator::forEachStep(const Block &block, Step body) {
  Shape steps = join({blocks, toShape(getSizes(shape.window))});
  builder.loopNest(Index(steps.size()), steps, [&](ArrayRef<Extent> at) {
    ArrayRef<Extent> tap = at.drop_front();
    Index plane, offset;
    for (auto [step, axis] : llvm::zip(tap, staging.window)) {
      plane.push_back(mod(step * axis.dilation, axis.stride));
      offset.push_back(floorDiv(step * axis.dilation, axis.stride));
    }
    Extent place = block.firstPlace +
                   dot(offset, getDenseStrides(staging.getPlane(staging.box)));
    auto getRows = [&](int64_t tile, int64_t piece) -> TileAddress {
      return {staged,
              getStagedOffset(dot(plane, getDenseStrides(staging.planes)),
                              at.front(), piece, place + tile * DlcTileRows),
              tileDepth};
    };
    body(getRows, [&](int64_t tile, int64_t piece) {
      return getFilterTile(piece, block.panel, at.front(), tap, tile);
    });
  });
}

void TileGenerator::multiply(const Block &block,
                             ArrayRef<Prefetcher> prefetchers) {
  auto addSteps = [&](auto &unit) {
    forEachStep(block, [&](TileUnit::Operand rows, TileUnit::Operand columns) {
      unit.addProducts(pieces, rows, columns);
      for (const Prefetcher &prefetcher : prefetchers)
        prefetcher.advance(builder);
    });
  };
  int64_t width = staging.width / DlcTileRows;
  auto onTiles = [&] {
    TileUnit unit(builder, block.height, width);
    addSteps(unit);
    unit.store({sums, 0, staging.width});
  };
  builder.ifAtLeast(hasTiles, 1, onTiles, [&] {
    VectorUnit unit(builder, block.height, width, sums);
    addSteps(unit);
  });
}

/// Visits the rows of a block that are no halo, and their first results.
void TileGenerator::forEachOutputRow(
    const Block &block,
    function_ref<void(const Extent &, const Index &)> body) {
  Extent count = min(block.height * DlcTileRows,
                     staging.getPlaces(box.size) - block.firstPlace);
  builder.loop(count, [&](const Extent &row) {
    Index place =
        delinearize(builder.name(block.firstPlace + row),
                    llvm::map_to_vector<4>(staging.getPlane(staging.box),
                                           [&](const Extent &extent) {
                                             return builder.name(extent);
                                           }));
    Extent clearance = 0;
    for (size_t axis = 1; axis < place.size(); ++axis) {
      place[axis] = builder.name(place[axis]);
      clearance = min(clearance, box.size[axis] - 1 - place[axis]);
    }
    builder.ifAtLeast(clearance, 0, [&] {
      body(row, join({batch, locate(shift(place, box.begin)),
                      group * shape.columns + block.panel * staging.width}));
    });
  });
}

void TileGenerator::emitBlock(const Block &block,
                              ArrayRef<Prefetcher> prefetchers) {
  // Results too large for the cache would make the epilogue wait for memory.
  builder.ifAtLeast(product(shapeOf(op)) * 2 * int64_t(sizeof(float)),
                    generation.target.l2Bytes, [&] {
                      forEachOutputRow(
                          block, [&](const Extent &, const Index &first) {
                            emitter.prefetchResults(first, staging.width);
                          });
                    });
  multiply(block, prefetchers);
  forEachOutputRow(block, [&](const Extent &row, const Index &first) {
    for (int64_t start = 0; start < staging.width; start += lanes.count) {
      Extent column = start + builder.getLane(lanes.count);
      Index index = first;
      index.back() += column;
      emitter.storeResults(
          index,
          lanes.where(builder, block.panel * staging.width + column,
                      shape.columns),
          load(builder, sums, row * staging.width + column, lanes));
    }
  });
}

void TileGenerator::emitPanels(const Extent &first, const Extent &count) {
  // The next item's panels lie after these, and most come from main memory.
  Extent places = staging.getPlaces(box.size);
  SmallVector<Prefetcher, 2> prefetchers;
  if (batchRank == 0 && !staging.panelsPerItem.isAtLeast(groups * panels)) {
    for (int64_t piece = 0; piece < pieces; ++piece) {
      TileAddress next =
          getFilterTile(piece, first + count, 0, Index(shape.window.size()), 0);
      prefetchers.emplace_back(builder, next.memory, next.offset, blockRows,
                               tileDepth * staging.width, places,
                               staging.getPlaces(staging.box));
    }
  }
  forEachTile(builder, ceilDiv(places, DlcTileRows), {2, 1},
              [&](const Extent &tile, int64_t height) {
                builder.loop(first, first + count, [&](const Extent &panel) {
                  emitBlock({tile * DlcTileRows, panel, height}, prefetchers);
                });
              });
}

KernelInfo TileGenerator::generate() {
  Partition partition;
  partition.addAxis(product(batches), 1);
  partition.addAxis(groups, 1);
  for (auto [extent, limit] : llvm::zip_equal(rows, staging.box))
    partition.addAxis(extent, limit);
  partition.addAxis(panels, staging.panelsPerItem);

  hasTiles =
      builder.bind(builder.call("dlcClaimTiles", {}, builder.getI64Type()), 1);
  generation.forEachItem(partition.getItems(), [&](const Extent &item,
                                                   const Extent &previous) {
    Box whole = partition.getBox(builder, item);
    batch = generation.locate(delinearize(whole.begin[0], batches));
    group = whole.begin[1];
    box = {Index(ArrayRef(whole.begin).slice(2, rows.size())),
           Shape(ArrayRef(whole.size).slice(2, rows.size()))};

    // The items of this box are the `siblings` from `eldest` on.
    Extent siblings = builder.name(ceilDiv(panels, staging.panelsPerItem));
    Extent eldest = floorDiv(item, siblings) * siblings;
    builder.ifAtLeast(
        max(eldest - 1 - previous, previous - eldest - siblings), 0, [&] {
          Shape all = join({staging.planes, staging.getPlane(box.size)});
          builder.loopNest(Index(all.size()), all, [&](ArrayRef<Extent> at) {
            stagePlace(at.take_front(rows.size()), at.drop_front(rows.size()));
          });
        });
    emitPanels(whole.begin.back(), whole.size.back());
  });
  builder.call("dlcReleaseTiles", {});

  // The last tile may read a little past the last plane.
  Extent stagedElements =
      getStagedOffset(product(staging.planes), 0, 0, blockRows);
  return {.algorithm = pieces == 1 ? "amx bf16" : "amx split bf16",
          .items = partition.getItems(),
          .flops = product(shapeOf(op)) * shape.channels * shape.getTaps() * 2,
          .scratchBytes = VectorUnit::scratchBytes + stagedElements * 2};
}

KernelInfo codegen::generateOnTiles(const Generation &generation,
                                    ContractOp op) {
  return TileGenerator(generation, op).generate();
}
