//===- CostModel.h - How sums of products are tiled -----------------------===//
//
// Every choice follows from the problem's shape and the target's registers and
// caches. Run-time extents count as their typical values.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_TARGET_COSTMODEL_H
#define DLC_TARGET_COSTMODEL_H

#include "dlc/NN/NNDialect.h"
#include "dlc/Target/Target.h"

namespace dlc {

/// With typical numbers for the run-time extents. A batch counts as 1.
int64_t estimateBytes(Value tensor);

/// A contraction, before or after its filter is packed.
struct ContractionShape {
  /// The extents of the input's axes of rows, and the window over them.
  Shape inputRows;
  nn::Window window;
  /// Of one group.
  Extent channels, columns;
  /// The channels in each step of the reduction: 2 if they are bf16.
  int64_t pack = 1;

  Extent getSteps() const { return floorDiv(channels, pack); }

  Shape getOutputRows() const;
  int64_t getTaps() const;
  /// Whether each row reads only itself, so that all rows form one axis.
  bool isPointwise() const;
  /// Whether all strides are 1.
  bool isDense() const;
  /// With typical numbers for the run-time extents. A batch counts as 1.
  ContractionShape getTypical() const;
};

/// The block of the result that stays in registers: rows by vectors.
struct RegisterTile {
  int64_t height, vectors;
  /// Whether a tile goes on from the end of one line of an image to the next.
  /// That keeps tiles full, but each row then needs an address of its own.
  bool wraps = false;
};

/// The widest tile. Registers must hold a row of its sums, one of the filter,
/// and a number.
inline int64_t getMostVectors(const Target &target) {
  return std::min<int64_t>((target.registers - 1) / 2, 8);
}

/// The tile that takes the fewest cycles. Its width goes into the packed
/// filter, so the generator asks again with `vectors` given.
RegisterTile chooseTile(const Target &target, const ContractionShape &shape,
                        std::optional<int64_t> vectors = std::nullopt);

/// The heights of the tiles that together cover `rows`, tallest first. If they
/// are not taken as one run, the tiles cover any number of them.
SmallVector<int64_t> getTileHeights(ArrayRef<Extent> rows, bool isOneRun,
                                    int64_t height);

/// Into how many blocks to cut the channels.
Extent chooseChannelBlocks(const Target &target, const ContractionShape &shape,
                           int64_t width);

/// How many rows a work item takes through one panel.
int64_t chooseRowsPerItem(RegisterTile tile);
/// The same where threads have nothing else to share out.
int64_t chooseRowsPerOnlyPanel(const ContractionShape &shape,
                               RegisterTile tile);

/// The cycles that the tiles take, if their operands are in the caches.
double getArithmeticCycles(const Target &target, const ContractionShape &shape,
                           RegisterTile tile);
/// The same with the time to fetch weights from main memory, and from L3.
double addFetching(double arithmetic, int64_t bytes, int64_t bytesAgain = 0);

struct WinogradPlan {
  /// The output pixels of a patch, down and across.
  Axes patch;
  /// The width of a panel.
  int64_t vectors;
};

struct Algorithm {
  enum Kind : uint8_t { Direct, Winograd, Tiles } kind = Direct;
  WinogradPlan winograd = {};
};

/// The fastest for f32 that the precision allows. A filter that is not fixed
/// is packed in each run.
Algorithm chooseAlgorithm(const Target &target, const ContractionShape &shape,
                          bool allowsWinograd, bool isFilterFixed);

/// Whether so many bytes that are read again and again stay in L2, beside what
/// passes through it.
inline bool staysInL2(const Target &target, int64_t bytes) {
  return bytes <= target.l2Bytes * 2 / 3;
}

/// Whether a tensor between two kernels should only exist a band at a time,
/// given the filters that each band then reads.
bool isWorthBanding(const Target &target, int64_t tensorBytes,
                    int64_t filterBytes);

/// The rows of one band, in `images` of `rows` each. Every row of the band
/// takes `rowBytes` of scratch memory.
Extent chooseBandHeight(const Target &target, const Extent &rows,
                        const Extent &images, const Extent &rowBytes);

/// The size of near-equal parts of `total`, each at most `limit`.
Extent splitEvenly(const Extent &total, const Extent &limit);

/// A box of at most `room` elements, which takes whole inner axes while they
/// fit.
Shape chooseBox(ArrayRef<Extent> shape, Extent room);

} // namespace dlc

#endif // DLC_TARGET_COSTMODEL_H
