//===- Staging.h - The shape of work on tiles -----------------------------===//

#ifndef DLC_TARGET_STAGING_H
#define DLC_TARGET_STAGING_H

#include "dlc/Target/CostModel.h"

namespace dlc {

/// The channels in one step of a product on tiles.
constexpr int64_t tileDepth = 32;

/// Of one tile or of two.
int64_t choosePanelWidthOnTiles(const ContractionShape &shape);

/// How a contraction on tiles copies the input of a box of output rows. With a
/// stride of s, every s-th position along an axis goes into one plane. A tap
/// then reads one plane, at a fixed distance from its output's place.
struct Staging {
  /// `rows` are the output rows to compute: one axis if `shape` is pointwise.
  /// Each number is kept in `pieces` of bf16.
  Staging(const Target &target, const ContractionShape &shape,
          ArrayRef<Extent> rows, int64_t pieces);

  /// For each axis of `rows`.
  nn::Window window;
  Shape planes;
  /// The most output rows of a box, and how far beyond it the taps reach.
  Shape box, halo;
  /// The columns of a panel, and how many panels a work item takes.
  int64_t width;
  Extent panelsPerItem;

  /// The shape of a plane, for a box of the given size.
  Shape getPlane(ArrayRef<Extent> size) const { return shift(halo, size); }
  /// The places from a box's first row to its last. Tiles compute all of them,
  /// and the results in the halo are dropped.
  Extent getPlaces(ArrayRef<Extent> size) const;
};

} // namespace dlc

#endif // DLC_TARGET_STAGING_H
