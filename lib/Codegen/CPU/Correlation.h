//===- Correlation.h - What the generators of nn.correlate share ----------===//

#ifndef DLC_LIB_CODEGEN_CPU_CORRELATION_H
#define DLC_LIB_CODEGEN_CPU_CORRELATION_H

#include "Accumulator.h"
#include "Generators.h"

#include "dlc/Target/Correlation.h"

namespace dlc::codegen {

class CorrelationGenerator {
public:
  CorrelationGenerator(const Generation &generation, nn::CorrelateOp op);
  virtual ~CorrelationGenerator() = default;
  KernelInfo generate();

protected:
  /// The pixels of the input that some rows read, and those of the output.
  virtual std::pair<Box, Box> getPixels(const Box &rows) = 0;
  /// Copies a chunk to scratch memory, and adds its products to the sums.
  virtual void addChunk(const Box &rows, KernelBuilder::Body prefetch) = 0;
  /// How many rows of the output, and pixels of the input, a chunk may stage.
  virtual std::pair<Extent, Extent> countStaged() const = 0;

  /// Covers the block's channels with tiles, lets `accumulate` fill each, and
  /// adds it to the sums.
  void forEachTile(
      const Extent &point, const Extent &panel,
      function_ref<void(Accumulator &, const Extent &channel)> accumulate);
  /// The part of the input that the window covers at some positions.
  Box getCovered(const Box &positions);
  /// The lanes of the output's vector that starts at a column of the block.
  std::pair<Extent, Lanes> getColumn(const Extent &place);

  // Scratch memory holds the sums, the chunk's output by panels, and its input.
  Extent getSumPlace(const Extent &point, const Extent &channel,
                     const Extent &column) const {
    return (point * blocks.channels + channel) * blocks.columns + column;
  }
  Extent getOutputPlace(const Extent &panel, const Extent &row) const {
    return getSumPlace(product(points), 0, 0) +
           (panel * countStaged().first + row) * width;
  }
  Extent getInputPlace(const Extent &pixel) const {
    return getOutputPlace(blocks.columns / width, 0) + pixel * pitch;
  }

  const Generation &generation;
  KernelBuilder &builder;
  ExpressionEmitter &emitter;
  nn::CorrelateOp op;
  CorrelationBlocks blocks;
  Lanes lanes;
  Memory scratch;
  /// With an axis for the batch.
  nn::Window window;
  /// The window's taps, or Winograd's points.
  Shape points;
  /// The most rows of a chunk.
  Shape chunk;
  /// Of one group.
  Extent channels, columns;
  /// The columns of a panel, and the distance between staged input pixels.
  int64_t width, pitch;

  // The work item's block. The first channel counts those of earlier groups.
  Extent group, firstChannel, numChannels, firstColumn, numColumns;

private:
  void emitChunks(const Box &box);
  void storeResults(const Extent &part);

  Extent chunkNumber;
};

KernelInfo generateWinogradCorrelation(const Generation &generation,
                                       nn::CorrelateOp op);
KernelInfo generateDirectCorrelation(const Generation &generation,
                                     nn::CorrelateOp op);

} // namespace dlc::codegen

#endif // DLC_LIB_CODEGEN_CPU_CORRELATION_H
