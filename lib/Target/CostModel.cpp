//===- CostModel.cpp - How sums of products are tiled ---------------------===//

#include "dlc/Target/CostModel.h"

#include "dlc/Runtime/Tiles.h"
#include "dlc/Support/ElementType.h"
#include "dlc/Target/Staging.h"
#include "dlc/Target/Winograd.h"

#include <map>

using namespace dlc;

static constexpr int64_t floatBytes = 4;

// What the cores of the last ten years have in common.
static constexpr double fmasPerCycle = 2, loadsPerCycle = 2, fmaLatency = 4;
static constexpr double l2BytesPerCycle = 24;
/// To start a tile, and to find the addresses of a row that may have wrapped.
static constexpr double cyclesPerTile = 10, cyclesPerWrappingRow = 8;
/// For weights, which a large network reads from main memory in every run.
static constexpr double memoryBytesPerCycle = 5, l3BytesPerCycle = 10;

int64_t dlc::estimateBytes(Value tensor) {
  ArrayRef<Extent> shape = nn::shapeOf(tensor);
  Extent batch = shape.front().estimate(1);
  return (batch * product(shape.drop_front()) *
          getByteWidth(nn::elementTypeOf(tensor)))
      .estimate();
}

Shape ContractionShape::getOutputRows() const {
  Shape rows;
  for (auto [extent, axis] : llvm::zip_equal(inputRows, window))
    rows.push_back(axis.getOutputExtent(extent));
  return rows;
}

int64_t ContractionShape::getTaps() const {
  return llvm::product_of(nn::getSizes(window));
}

bool ContractionShape::isPointwise() const {
  return window == nn::Window(window.size());
}

bool ContractionShape::isDense() const {
  return llvm::all_of(
      window, [](const nn::WindowAxis &axis) { return axis.stride == 1; });
}

ContractionShape ContractionShape::getTypical() const {
  ContractionShape typical = {
      {}, window, channels.estimate(), columns.estimate(), pack};
  for (const Extent &extent : inputRows) {
    bool isBatch = typical.inputRows.empty() && window.size() > 1;
    typical.inputRows.push_back(
        std::max<int64_t>(isBatch ? extent.estimate(1) : extent.estimate(), 1));
  }
  // A tile that suits a row or two would be slow on a large batch, while a tall
  // one costs a small batch nothing.
  constexpr int64_t fewRows = 8, batch = 24;
  if (!inputRows.front().isConstant() &&
      product(typical.inputRows).getConstant() < fewRows)
    typical.inputRows.front() = batch;
  return typical;
}

/// The cycles of one step of the reduction, in which a tile loads a vector for
/// each column and a number for each row, and multiplies all pairs.
static double getStepCycles(const Target &target, RegisterTile tile) {
  auto fmas = double(tile.height * tile.vectors);
  auto loads = double(tile.height + tile.vectors);
  auto filterBytes = double(tile.vectors * target.lanes * floatBytes);
  // Loads that do not bind still compete for issue slots.
  return std::max({fmas / fmasPerCycle, loads / loadsPerCycle, fmaLatency,
                   filterBytes / l2BytesPerCycle}) +
         loads / 16;
}

SmallVector<int64_t> dlc::getTileHeights(ArrayRef<Extent> rows, bool isOneRun,
                                         int64_t height) {
  SmallVector<int64_t> heights = {height};
  Extent rest = mod(product(rows), height);
  if (isOneRun && rest.isConstant()) {
    if (rest != 0)
      heights.push_back(rest.getConstant());
    return heights;
  }
  while (heights.back() > 1)
    heights.push_back(heights.back() > 4 ? 4 : heights.back() / 2);
  return heights;
}

namespace {
/// Output rows that have the same taps inside the input.
struct Region {
  int64_t rows, taps;
  /// How many such regions there are.
  int64_t count = 1;
};
} // namespace

/// Of a shape without run-time extents.
static SmallVector<Region> getRegions(const ContractionShape &shape,
                                      bool wraps) {
  if (shape.isPointwise())
    return {{product(shape.inputRows).getConstant(), 1}};
  SmallVector<Region> regions = {{1, 1}};
  for (auto [extent, axis] : llvm::zip_equal(shape.inputRows, shape.window)) {
    int64_t input = extent.getConstant();
    int64_t output =
        std::max<int64_t>(axis.getOutputExtent(input).getConstant(), 1);
    // Only positions near an end can lose taps; the first few stand for all.
    int64_t border = axis.isPadded() ? std::min<int64_t>(output / 2, 8) : 0;
    std::map<std::pair<bool, int64_t>, int64_t> rowsByTaps;
    rowsByTaps[{false, axis.size}] = output - 2 * border;
    for (int64_t i = 0; i < border; ++i) {
      for (int64_t position : {i, output - 1 - i}) {
        int64_t taps = axis.getEndTap(position, input).getConstant() -
                       axis.getFirstTap(position).getConstant();
        ++rowsByTaps[{position != i && taps != axis.size, taps}];
      }
    }
    SmallVector<Region> refined;
    for (Region region : regions)
      for (auto [key, rows] : rowsByTaps)
        if (wraps)
          refined.push_back({region.rows * rows, region.taps * key.second});
        else
          refined.push_back(
              {rows, region.taps * key.second, region.count * region.rows});
    regions = refined;
  }
  return regions;
}

static double getCyclesOver(ArrayRef<Region> regions, const Target &target,
                            const ContractionShape &shape, RegisterTile tile) {
  auto steps = double(shape.getSteps().estimate());
  double cycles = 0;
  for (Region region : regions) {
    for (int64_t height :
         getTileHeights(shape.inputRows, shape.isPointwise(), tile.height)) {
      int64_t tiles = region.count * (region.rows / height);
      double setUp = cyclesPerTile +
                     (tile.wraps ? cyclesPerWrappingRow * double(height) : 0);
      cycles += double(tiles) *
                (setUp + steps * double(region.taps) *
                             getStepCycles(target, {height, tile.vectors}));
      region.rows %= height;
    }
  }
  return cycles *
         double(ceilDiv(shape.columns, tile.vectors * target.lanes).estimate());
}

/// The best tile, and its cycles.
static std::pair<RegisterTile, double>
searchTiles(const Target &target, const ContractionShape &shape,
            std::optional<int64_t> fixedVectors) {
  std::pair best(RegisterTile{1, fixedVectors.value_or(1)},
                 std::numeric_limits<double>::infinity());
  // Lines that are not far longer than a tile at the typical size may be too
  // short to fill one at run time.
  constexpr int64_t longLine = 48;
  bool mayHaveShortLines = !shape.isPointwise() &&
                           !shape.inputRows.back().isConstant() &&
                           shape.getOutputRows().back().estimate() < longLine;
  for (bool wraps : {false, true}) {
    if (!wraps && mayHaveShortLines)
      continue;
    SmallVector<Region> regions = getRegions(shape.getTypical(), wraps);
    // There are only so many registers for addresses, and so many ways in the
    // set of L1 that rows share when they lie whole pages apart.
    bool sharesOneSet = mod(shape.getSteps() * floatBytes, 4096) == 0;
    int64_t maxHeight = wraps || sharesOneSet ? 8 : 14;
    for (int64_t vectors = fixedVectors.value_or(1);
         vectors <= fixedVectors.value_or(getMostVectors(target)); ++vectors) {
      // Beside the sums, registers hold a row of the filter and one number.
      int64_t fitting = (target.registers - vectors - 1) / vectors;
      for (int64_t height = 1; height <= std::min(fitting, maxHeight);
           ++height) {
        RegisterTile tile = {height, vectors, wraps};
        if (double cycles = getCyclesOver(regions, target, shape, tile);
            cycles < best.second)
          best = {tile, cycles};
      }
    }
  }
  return best;
}

RegisterTile dlc::chooseTile(const Target &target,
                             const ContractionShape &shape,
                             std::optional<int64_t> vectors) {
  return searchTiles(target, shape, vectors).first;
}

double dlc::getArithmeticCycles(const Target &target,
                                const ContractionShape &shape,
                                RegisterTile tile) {
  return getCyclesOver(getRegions(shape.getTypical(), tile.wraps), target,
                       shape, tile);
}

/// Arithmetic and fetching overlap, but never perfectly.
double dlc::addFetching(double arithmetic, int64_t bytes, int64_t bytesAgain) {
  double fetching = double(bytes) / memoryBytesPerCycle +
                    double(bytesAgain) / l3BytesPerCycle;
  return std::max(arithmetic, fetching) + std::min(arithmetic, fetching) / 4;
}

static double getCycles(const Target &target, const ContractionShape &shape) {
  Extent weights = shape.getSteps() * shape.columns * shape.getTaps();
  return addFetching(searchTiles(target, shape, std::nullopt).second,
                     (weights * floatBytes).estimate());
}

/// From Intel's description of the unit, not from measurements: a product of
/// two tiles takes 16 cycles, and so does a load from L1 of two.
static double getCyclesOnTiles(const Target &target,
                               const ContractionShape &actual,
                               bool isFilterFixed) {
  // Of one block of channels, for 16 x 16 results, with waits for L2.
  constexpr double plainCycles = 32, splitCycles = 72;
  constexpr double cyclesPerEpilogue = 64, cyclesPerStagedRow = 8,
                   cyclesPerItem = 400, cyclesToPackWeight = 2;

  ContractionShape shape = actual.getTypical();
  int64_t pieces = target.precision == Precision::Bf16 ? 1 : 2;
  Shape rows = shape.getOutputRows();
  if (shape.isPointwise())
    rows = {product(rows)};
  Staging staging(target, shape, rows, pieces);
  auto toNumber = [](const Extent &extent) {
    return double(extent.getConstant());
  };
  Extent boxes = 1, blocks = ceilDiv(shape.channels, tileDepth);
  for (auto [extent, size] : llvm::zip_equal(rows, staging.box))
    boxes *= max(ceilDiv(extent, size), 1);
  Extent panels = ceilDiv(shape.columns, staging.width);
  Extent tiles = ceilDiv(staging.getPlaces(staging.box), DlcTileRows) * panels *
                 (staging.width / DlcTileRows);
  Extent steps = blocks * shape.getTaps();
  Extent weights = steps * tileDepth * panels * staging.width;

  double perBox =
      toNumber(tiles) *
          (toNumber(steps) * (pieces == 1 ? plainCycles : splitCycles) +
           cyclesPerEpilogue) +
      toNumber(product(staging.getPlane(staging.box)) *
               product(staging.planes) * blocks) *
          cyclesPerStagedRow +
      toNumber(ceilDiv(panels, staging.panelsPerItem)) * cyclesPerItem;
  return addFetching(perBox * toNumber(boxes),
                     (weights * pieces * 2).getConstant()) +
         (isFilterFixed ? 0 : toNumber(weights) * cyclesToPackWeight);
}

Algorithm dlc::chooseAlgorithm(const Target &target,
                               const ContractionShape &shape,
                               bool allowsWinograd, bool isFilterFixed) {
  // Tiles sum in one go, so the terms bound their error. Layers with few
  // channels would waste them, and the first costs most accuracy.
  constexpr int64_t maxTerms = 32768, minChannels = 16;
  // Their estimate is the rougher one, so they must win clearly.
  constexpr double margin = 0.85;

  // The CPUs with tiles multiply vectors of bf16 no faster than those of f32.
  ContractionShape onVectors = shape;
  onVectors.pack = target.hasTiles ? 1 : shape.pack;
  double cycles = getCycles(target, onVectors);
  Algorithm best;
  if (allowsWinograd)
    if (std::optional<WinogradPlan> plan =
            planWinograd(target, shape, isFilterFixed, cycles))
      best = {Algorithm::Winograd, *plan};
  if (target.hasTiles && shape.channels.estimate() >= minChannels &&
      (shape.channels * shape.getTaps()).estimate() <= maxTerms &&
      getCyclesOnTiles(target, shape, isFilterFixed) < margin * cycles)
    best = {Algorithm::Tiles};
  return best;
}

bool dlc::isWorthBanding(const Target &target, int64_t tensorBytes,
                         int64_t filterBytes) {
  return tensorBytes > target.l2Bytes / 2 && filterBytes <= target.l2Bytes / 4;
}

Extent dlc::chooseBandHeight(const Target &target, const Extent &rows,
                             const Extent &images, const Extent &rowBytes) {
  constexpr int64_t wantedItems = 12;
  Extent fitting = floorDiv(target.l2Bytes / 4, max(rowBytes, 1));
  return splitEvenly(
      rows, max(min(fitting, floorDiv(rows * images, wantedItems)), 1));
}

Extent dlc::splitEvenly(const Extent &total, const Extent &limit) {
  return max(ceilDiv(total, max(ceilDiv(total, limit), 1)), 1);
}

Shape dlc::chooseBox(ArrayRef<Extent> shape, Extent room) {
  Shape box(shape.size());
  for (auto [extent, size] : llvm::reverse(llvm::zip_equal(shape, box))) {
    size = splitEvenly(extent, room);
    room = max(floorDiv(room, size), 1);
  }
  return box;
}

/// One block of a panel and the next, which is being prefetched, share the L2
/// cache with the input. Blocks also bound the rounding error of long sums.
Extent dlc::chooseChannelBlocks(const Target &target,
                                const ContractionShape &shape, int64_t width) {
  int64_t terms =
      std::min<int64_t>(target.l2Bytes / 4 / (width * floatBytes), 2048);
  int64_t depth = std::max<int64_t>(terms / shape.getTaps(), 1);
  Extent blocks = max(ceilDiv(shape.getSteps(), depth), 1);
  // Blocks of equal depth need no shorter loop for the last one.
  if (blocks.isConstant())
    for (int64_t count = blocks.getConstant();
         count <= 2 * blocks.getConstant(); ++count)
      if (mod(shape.getSteps(), count) == 0)
        return count;
  return blocks;
}

int64_t dlc::chooseRowsPerItem(RegisterTile tile) {
  // Each item reads a whole panel, which too few rows do not pay for; with too
  // many, threads cannot share out the work, and the rows leave the cache.
  constexpr int64_t rows = 224;
  return int64_t(llvm::alignTo(rows, tile.height));
}

int64_t dlc::chooseRowsPerOnlyPanel(const ContractionShape &shape,
                                    RegisterTile tile) {
  // Enough products to be worth another thread's while.
  constexpr int64_t minProducts = 24576;
  Extent perRow = max(shape.getSteps() * shape.getTaps() * tile.vectors, 1);
  int64_t rows = llvm::divideCeilSigned(minProducts, perRow.estimate());
  return std::min(int64_t(llvm::alignTo(rows, tile.height)),
                  chooseRowsPerItem(tile));
}
