//===- Winograd.h - Minimal filtering along one axis ----------------------===//
//
// F(m, r) gives m outputs of a filter of r taps with m + r - 1 products:
//
//   y = output * ((filter * g) . (input * d))
//
// It evaluates two polynomials at that many points, multiplies, and
// interpolates (Toom and Cook; for convolutional networks, Lavin and Gray). The
// points are 0, pairs p and -p, and infinity, in that order. Rounding errors
// grow quickly with their number.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_NN_WINOGRAD_H
#define DLC_NN_WINOGRAD_H

#include "dlc/Support/MLIR.h"

namespace dlc::nn {

struct WinogradTransform {
  using Matrix = SmallVector<SmallVector<double, 8>, 8>;

  /// There are transforms with 4, 6, 8 and 10 points, and the trivial F(1, 1).
  static bool exists(int64_t outputs, int64_t taps);
  WinogradTransform(int64_t outputs, int64_t taps);

  int64_t getPoints() const { return std::ssize(input); }

  /// Points by points, points by taps, and outputs by points.
  Matrix input, filter, output;
};

} // namespace dlc::nn

#endif // DLC_NN_WINOGRAD_H
