//===- Matrix.h - The row operations of linear algebra --------------------===//

#ifndef DLC_RUNTIME_ROUTINES_MATRIX_H
#define DLC_RUNTIME_ROUTINES_MATRIX_H

#include <math.h>
#include <stdint.h>

static inline void dlcFill(double *row, double value, int64_t length) {
  for (int64_t i = 0; i < length; ++i)
    row[i] = value;
}

/// Four sums in turn, so that an addition need not wait for the one before.
static inline double dlcDot(const double *x, const double *y, int64_t length) {
  double sums[4] = {0};
  int64_t i = 0;
  for (; i + 4 <= length; i += 4)
    for (int lane = 0; lane < 4; ++lane)
      sums[lane] += x[i + lane] * y[i + lane];
  for (; i < length; ++i)
    sums[0] += x[i] * y[i];
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline void dlcAddMultiple(double *row, double factor,
                                  const double *other, int64_t length) {
  for (int64_t i = 0; i < length; ++i)
    row[i] += factor * other[i];
}

#endif // DLC_RUNTIME_ROUTINES_MATRIX_H
