//===- DirectCorrelation.cpp - A product for each tap and position --------===//
//
// Padding is a shorter range of rows for some taps.
//
//===----------------------------------------------------------------------===//

#include "Correlation.h"

using namespace dlc;
using namespace dlc::codegen;
using namespace dlc::nn;

namespace {
class DirectCorrelation final : public CorrelationGenerator {
public:
  DirectCorrelation(const Generation &generation, CorrelateOp op)
      : CorrelationGenerator(generation, op) {
    for (auto [size, axis, extent] :
         llvm::zip(chunk, window, shapeOf(op.getInput())))
      inputChunk.push_back(
          min((size - 1) * axis.stride + axis.getSpan(), extent));
  }

private:
  std::pair<Box, Box> getPixels(const Box &rows) override {
    return {getCovered(rows), rows};
  }
  std::pair<Extent, Extent> countStaged() const override {
    return {product(chunk), product(inputChunk)};
  }
  void addChunk(const Box &rows, KernelBuilder::Body prefetch) override;

  void stageInput(const Box &source);
  void stageOutput(const Box &rows);
  void addTap(const Extent &panel, ArrayRef<Extent> tap, const Box &rows,
              const Box &source, KernelBuilder::Body prefetch);

  Extent locateInput(ArrayRef<Extent> pixel) const {
    return getInputPlace(dot(pixel, getDenseStrides(inputChunk)));
  }
  Extent locateOutput(const Extent &panel, ArrayRef<Extent> row,
                      int64_t vector) const {
    return getOutputPlace(panel, dot(row, getDenseStrides(chunk))) +
           vector * lanes.count + builder.getLane(lanes.count);
  }

  /// The most input pixels that a chunk reads.
  Shape inputChunk;
};
} // namespace

void DirectCorrelation::stageInput(const Box &source) {
  int64_t count = std::min(lanes.count, pitch);
  builder.loopNest(
      Index(source.size.size()), source.size, [&](ArrayRef<Extent> pixel) {
        forEachVector(builder, 0, numChannels, count,
                      [&](const Extent &channel, Lanes active) {
                        Index index = join({shift(Index(pixel), source.begin),
                                            firstChannel + channel});
                        store(builder, scratch, locateInput(pixel) + channel,
                              {count},
                              emitter.evaluate(op.getInput(), index, active));
                      });
      });
}

void DirectCorrelation::stageOutput(const Box &rows) {
  builder.loopNest(
      Index(rows.size.size()), rows.size, [&](ArrayRef<Extent> row) {
        builder.loop(ceilDiv(numColumns, width), [&](const Extent &panel) {
          for (int64_t vector = 0; vector < blocks.tile.vectors; ++vector) {
            auto [column, active] =
                getColumn(panel * width + vector * lanes.count);
            store(builder, scratch, locateOutput(panel, row, vector), lanes,
                  emitter.evaluate(
                      op.getOutput(),
                      join({shift(Index(row), rows.begin), column}), active));
          }
        });
      });
}

void DirectCorrelation::addTap(const Extent &panel, ArrayRef<Extent> tap,
                               const Box &rows, const Box &source,
                               KernelBuilder::Body prefetch) {
  // The rows of the chunk at which the tap is inside the input, and the staged
  // pixel that it reads at row 0. Along the batch, that is all of them.
  Index first = {0}, end = {rows.size[0]}, origin = {0};
  for (size_t index = 1; index < window.size(); ++index) {
    const WindowAxis &axis = window[index];
    origin.push_back(axis.getInputPosition(rows.begin[index], tap[index - 1]) -
                     source.begin[index]);
    Extent inside = ceilDiv(source.size[index] - origin.back(), axis.stride);
    first.push_back(builder.name(max(ceilDiv(-origin.back(), axis.stride), 0)));
    end.push_back(
        builder.name(max(min(inside, rows.size[index]), first.back())));
  }

  forEachTile(
      dot(tap, getDenseStrides(points)), panel,
      [&](Accumulator &sums, const Extent &channel) {
        builder.loopNest(
            ArrayRef(first).drop_back(), ArrayRef(end).drop_back(),
            [&](ArrayRef<Extent> line) {
              auto getRow = [&](const Extent &step) {
                return join({line, first.back() + step});
              };
              auto loadInput = [&](int64_t index, const Extent &step) {
                Index pixel = getRow(step);
                for (auto [position, axis, offset] :
                     llvm::zip_equal(pixel, window, origin))
                  position = position * axis.stride + offset;
                return load(builder, scratch,
                            locateInput(pixel) + channel + index, lanes);
              };
              auto loadOutput = [&](int64_t vector, const Extent &step) {
                return load(builder, scratch,
                            locateOutput(panel, getRow(step), vector), lanes);
              };
              sums.addProducts(builder.name(end.back() - first.back()),
                               loadInput, loadOutput, prefetch);
            });
      });
}

void DirectCorrelation::addChunk(const Box &rows,
                                 KernelBuilder::Body prefetch) {
  Box source = getCovered(rows);
  stageInput(source);
  stageOutput(rows);
  builder.loopNest(
      Index(points.size() + 1), join({ceilDiv(numColumns, width), points}),
      [&](ArrayRef<Extent> at) {
        addTap(at.front(), at.drop_front(), rows, source, prefetch);
      });
}

KernelInfo codegen::generateDirectCorrelation(const Generation &generation,
                                              CorrelateOp op) {
  return DirectCorrelation(generation, op).generate();
}
