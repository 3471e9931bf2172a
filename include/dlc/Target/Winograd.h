//===- Winograd.h - The shape of work in Winograd's algorithm -------------===//

#ifndef DLC_TARGET_WINOGRAD_H
#define DLC_TARGET_WINOGRAD_H

#include "dlc/Target/CostModel.h"

namespace dlc {

/// A strided convolution is a dense one on the input's phases: each block of
/// stride x stride pixels counts as one pixel with that many more channels.
ContractionShape getPhases(const ContractionShape &shape);

/// How a dense convolution is cut up.
struct WinogradBlocks {
  WinogradBlocks(const Target &target, const ContractionShape &shape,
                 const WinogradPlan &plan);

  int64_t points;
  /// The matrix product at each point, with a row for each patch.
  ContractionShape products;
  int64_t filterBytes;
  RegisterTile tile;
  /// The most patches that a work item takes through one panel.
  Extent patchesPerItem;
};

/// The fastest plan that takes fewer than `bestCycles`, which it lowers.
std::optional<WinogradPlan> planWinograd(const Target &target,
                                         const ContractionShape &shape,
                                         bool isFilterFixed,
                                         double &bestCycles);

} // namespace dlc

#endif // DLC_TARGET_WINOGRAD_H
