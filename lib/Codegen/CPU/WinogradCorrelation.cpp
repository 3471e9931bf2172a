//===- WinogradCorrelation.cpp - A product for each point and patch -------===//
//
// Winograd's y = A ((G w) . (B x)) is linear in w, so the gradient of w is
// G' ((A' dy) . (B x)). The products are summed over all patches first, and
// other ops apply G' once.
//
//===----------------------------------------------------------------------===//

#include "Correlation.h"
#include "Transformer.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

namespace {
class WinogradCorrelation final : public CorrelationGenerator {
public:
  WinogradCorrelation(const Generation &generation, CorrelateOp op)
      : CorrelationGenerator(generation, op),
        patch(toShape(op.getTile().value_or(ArrayRef<int64_t>()))),
        down(builder, lanes.count, patch[0].getConstant(), window[1].size),
        across(builder, lanes.count, patch[1].getConstant(), window[2].size) {
    patch.insert(patch.begin(), 1);
    pitch = std::max(pitch, lanes.count);
  }

private:
  std::pair<Box, Box> getPixels(const Box &rows) override;
  std::pair<Extent, Extent> countStaged() const override {
    return {getStaged(product(points), 0), getStaged(product(points), 0)};
  }
  void addChunk(const Box &rows, KernelBuilder::Body prefetch) override;

  void stagePatch(const Index &corner, const Extent &number);
  /// An odd distance keeps the points out of each other's cache sets.
  Extent getStaged(const Extent &point, const Extent &number) const {
    return point * (floorDiv(product(chunk), 2) * 2 + 1) + number;
  }

  /// Its size, with an axis for the batch.
  Shape patch;
  Transformer down, across;
};
} // namespace

std::pair<Box, Box> WinogradCorrelation::getPixels(const Box &rows) {
  Box pixels;
  for (auto [begin, size, scale, extent] :
       llvm::zip(rows.begin, rows.size, patch, shapeOf(op.getOutput()))) {
    pixels.begin.push_back(begin * scale);
    pixels.size.push_back(min(size * scale, extent - begin * scale));
  }
  return {getCovered(pixels), pixels};
}

void WinogradCorrelation::stagePatch(const Index &corner,
                                     const Extent &number) {
  Index padded = {corner[0], corner[1] - window[1].low,
                  corner[2] - window[2].low};
  forEachVector(builder, 0, numChannels, lanes.count,
                [&](const Extent &channel, Lanes active) {
                  transformPatch(
                      emitter, op.getInput(),
                      join({padded, firstChannel + channel}), active, down,
                      across, Transformer::Input,
                      [&](int64_t point, Value value) {
                        store(builder, scratch,
                              getInputPlace(getStaged(point, number)) + channel,
                              lanes, value);
                      });
                });
  builder.loopNest(
      {0, 0}, {ceilDiv(numColumns, width), blocks.tile.vectors},
      [&](ArrayRef<Extent> at) {
        Extent place = at[1] * lanes.count;
        auto [column, active] = getColumn(at[0] * width + place);
        transformPatch(emitter, op.getOutput(), join({corner, column}), active,
                       down, across, Transformer::Output,
                       [&](int64_t point, Value value) {
                         store(builder, scratch,
                               getOutputPlace(at[0], getStaged(point, number)) +
                                   place + builder.getLane(lanes.count),
                               lanes, value);
                       });
      });
}

void WinogradCorrelation::addChunk(const Box &rows,
                                   KernelBuilder::Body prefetch) {
  builder.loopNest(
      Index(rows.size.size()), rows.size, [&](ArrayRef<Extent> offset) {
        Index corner = shift(Index(offset), rows.begin);
        for (auto [coordinate, count, scale] :
             llvm::zip_equal(corner, op.getRows(), patch))
          coordinate = builder.name(coordinate, count - 1) * scale;
        stagePatch(corner,
                   builder.name(dot(offset, getDenseStrides(rows.size))));
      });

  Extent count = builder.name(product(rows.size));
  builder.loopNest(
      {0, 0}, {product(points), ceilDiv(numColumns, width)},
      [&](ArrayRef<Extent> at) {
        const Extent &point = at[0], &panel = at[1];
        forEachTile(
            point, panel, [&](Accumulator &sums, const Extent &channel) {
              auto loadInput = [&](int64_t index, const Extent &number) {
                return load(builder, scratch,
                            getInputPlace(getStaged(point, number)) + channel +
                                index,
                            lanes);
              };
              auto loadOutput = [&](int64_t vector, const Extent &number) {
                return load(builder, scratch,
                            getOutputPlace(panel, getStaged(point, number)) +
                                vector * lanes.count +
                                builder.getLane(lanes.count),
                            lanes);
              };
              sums.addProducts(count, loadInput, loadOutput, prefetch);
            });
      });
}

KernelInfo codegen::generateWinogradCorrelation(const Generation &generation,
                                                CorrelateOp op) {
  return WinogradCorrelation(generation, op).generate();
}
