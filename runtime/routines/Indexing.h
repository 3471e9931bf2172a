//===- Indexing.h - Orders and positions, for all routines ----------------===//

#ifndef DLC_RUNTIME_ROUTINES_INDEXING_H
#define DLC_RUNTIME_ROUTINES_INDEXING_H

#include <stdbool.h>
#include <stdint.h>

/// Sets `order` to the positions of `count` keys, which lie `stride` apart, in
/// sorted order. Equal keys keep theirs, and NaN counts as the largest. `spare`
/// has room for `count` doubles.
void dlcSortPositions(const double *keys, int64_t stride, int64_t count,
                      bool descends, double *order, double *spare);

/// Truncates, and brings any value, NaN too, into [low, high].
static inline int64_t dlcClampToIndex(double value, int64_t low, int64_t high) {
  if (value >= (double)high)
    return high;
  return value > (double)low ? (int64_t)value : low;
}

#endif // DLC_RUNTIME_ROUTINES_INDEXING_H
