//===- Winograd.cpp - The shape of work in Winograd's algorithm -----------===//

#include "dlc/Target/Winograd.h"

#include "dlc/NN/Winograd.h"

using namespace dlc;

static constexpr int64_t floatBytes = 4;

ContractionShape dlc::getPhases(const ContractionShape &shape) {
  ContractionShape phases = {shape.inputRows, shape.window, shape.channels,
                             shape.columns};
  if (shape.isDense())
    return phases;
  for (auto [extent, axis] : llvm::zip_equal(phases.inputRows, phases.window)) {
    int64_t taps = llvm::divideCeilSigned(axis.size, axis.stride);
    extent = axis.getOutputExtent(extent) + taps - 1;
    phases.channels *= axis.stride;
    axis = {.size = taps};
  }
  return phases;
}

static Axes getPoints(const ContractionShape &shape, ArrayRef<int64_t> patch) {
  return {patch[0] + shape.window[1].size - 1,
          patch[1] + shape.window[2].size - 1};
}

WinogradBlocks::WinogradBlocks(const Target &target,
                               const ContractionShape &shape,
                               const WinogradPlan &plan)
    : points(llvm::product_of(getPoints(shape, plan.patch))),
      products{shape.getOutputRows(), nn::Window(3), shape.channels,
               shape.columns},
      filterBytes((shape.channels * shape.columns).getConstant() * points *
                  floatBytes) {
  for (auto [extent, pixels] :
       llvm::zip(llvm::drop_begin(products.inputRows), plan.patch))
    extent = ceilDiv(extent, pixels);
  tile = chooseTile(target, products, plan.vectors);

  // A filter that stays in L2 leaves the rest of it to a few patches. A larger
  // one is fetched again for each item, so the items must be large.
  int64_t patches = 56;
  if (filterBytes <= 4 * target.l2Bytes)
    patches = staysInL2(target, filterBytes) ? 12 : 24;
  Extent even = splitEvenly(product(products.inputRows),
                            int64_t(llvm::alignTo(patches, tile.height)));
  patchesPerItem = ceilDiv(even, tile.height) * tile.height;
}

/// The error grows with the root of the channels, and doubles with every two
/// points on an axis. These limits keep it near that of split bf16, 5e-6.
static bool isAccurate(ArrayRef<int64_t> points, int64_t channels) {
  // For six points on each axis.
  constexpr int64_t maxChannels = 2048;
  int64_t limit = maxChannels;
  for (int64_t count : points)
    limit = count < 6 ? limit * 4 : limit >> (count - 6);
  return channels <= std::min(limit, maxChannels);
}

static SmallVector<Axes> listPatches(const ContractionShape &shape) {
  constexpr int64_t maxPixels = 9, maxPoints = 64;
  SmallVector<Axes> patches;
  for (int64_t down = 1; down <= maxPixels; ++down) {
    for (int64_t across = 1; across <= maxPixels; ++across) {
      if (!nn::WinogradTransform::exists(down, shape.window[1].size) ||
          !nn::WinogradTransform::exists(across, shape.window[2].size))
        continue;
      Axes points = getPoints(shape, {down, across});
      if (llvm::product_of(points) <= maxPoints &&
          isAccurate(points, shape.channels.getConstant()))
        patches.push_back({down, across});
    }
  }
  return patches;
}

/// Of a shape without run-time extents.
static double getCycles(const Target &target, const ContractionShape &shape,
                        const WinogradPlan &plan, bool isFilterFixed) {
  // To compute one transformed weight, and store it.
  constexpr double cyclesPerWeight = 3;
  // Of a transform, for one point and one vector of channels. A long axis takes
  // more operations, and with a second one outgrows the registers.
  double transformCycles = 4;
  Axes points = getPoints(shape, plan.patch);
  for (int64_t count : points)
    if (count > 6 && !llvm::is_contained(points, 1))
      transformCycles *= 1 + 0.15 * double(count - 6);

  WinogradBlocks blocks(target, shape, plan);
  Extent patches = product(blocks.products.inputRows);
  Extent vectors = ceilDiv(shape.channels, target.lanes) +
                   ceilDiv(shape.columns, target.lanes);
  double perPoint = getArithmeticCycles(target, blocks.products, blocks.tile) +
                    transformCycles * double((patches * vectors).estimate());
  if (!isFilterFixed)
    perPoint +=
        cyclesPerWeight * double((shape.channels * shape.columns).estimate());

  // Each item reads the filter, and each panel the item's transformed input.
  Extent items = ceilDiv(patches, blocks.patchesPerItem), bytesAgain;
  Extent patchBytes = shape.channels * blocks.points * floatBytes;
  if (!staysInL2(target, blocks.filterBytes))
    bytesAgain += (items - 1) * blocks.filterBytes;
  if (!staysInL2(target, (blocks.patchesPerItem * patchBytes).estimate()))
    bytesAgain += patches * patchBytes *
                  ceilDiv(shape.columns, plan.vectors * target.lanes);
  return addFetching(perPoint * double(blocks.points), blocks.filterBytes,
                     bytesAgain.estimate());
}

/// With fewer than two taps in each phase, the filter would be mostly zeros.
static bool suitsWinograd(const ContractionShape &shape) {
  auto suits = [&](const nn::WindowAxis &axis) {
    return axis.dilation == 1 && (shape.isDense() || axis.low >= 0) &&
           (axis.stride == 1 || axis.size / axis.stride >= 2);
  };
  return shape.window.size() == 3 && llvm::all_of(shape.window, suits) &&
         isStatic({shape.channels, shape.columns});
}

std::optional<WinogradPlan> dlc::planWinograd(const Target &target,
                                              const ContractionShape &shape,
                                              bool isFilterFixed,
                                              double &bestCycles) {
  // To copy one number into the phases.
  constexpr double cyclesPerCopy = 3;
  if (target.precision == Precision::Highest || !suitsWinograd(shape))
    return std::nullopt;

  ContractionShape dense = getPhases(shape.getTypical());
  Extent copies =
      shape.isDense() ? 0 : product(dense.inputRows) * dense.channels;
  std::optional<WinogradPlan> best;
  for (const Axes &patch : listPatches(dense)) {
    for (int64_t vectors = 1; vectors <= getMostVectors(target); ++vectors) {
      double cycles =
          getCycles(target, dense, {patch, vectors}, isFilterFixed) +
          cyclesPerCopy * double(copies.estimate());
      if (cycles < bestCycles) {
        best = {patch, vectors};
        bestCycles = cycles;
      }
    }
  }
  return best;
}
