//===- Analysis.c - The Fourier transform, and the inverse of erf ---------===//

#include "dlc/Runtime/Routine.h"

#include <math.h>
#include <string.h>

/// One pass of Stockham's transform over n complex numbers. It joins transforms
/// of length `done`, `radix` at a time. Element k of each lies in row k.
static void joinTransforms(const double *from, double *to, const double *roots,
                           int64_t n, int64_t done, int64_t radix) {
  int64_t count = n / (done * radix);
  memset(to, 0, 2 * n * sizeof *to);
  for (int64_t k = 0; k < done * radix; ++k, to += 2 * count)
    for (int64_t part = 0, power = 0; part < radix; ++part) {
      const double *row = from + 2 * (k % done * radix + part) * count;
      double re = roots[2 * power], im = roots[2 * power + 1];
      for (int64_t i = 0; i < 2 * count; i += 2) {
        to[i] += re * row[i] - im * row[i + 1];
        to[i + 1] += re * row[i + 1] + im * row[i];
      }
      power = (power + k * count) % n;
    }
}

/// The unscaled discrete transform. The second input holds the powers of an
/// n-th root of unity, which decides the direction. It takes n times the sum of
/// n's prime factors.
DLC_ROUTINE(Fourier) {
  int64_t n = sizes[0];
  memcpy(result, inputs[0], 2 * n * sizeof *result);
  for (int64_t done = 1, radix = 2; done < n; done *= radix) {
    while (n / done % radix != 0)
      ++radix;
    memcpy(scratch, result, 2 * n * sizeof *scratch);
    joinTransforms(scratch, result, inputs[1], n, done, radix);
  }
}

/// Winitzki's estimate, which is good to 0.2%, and then Halley's method.
DLC_ROUTINE(InverseErf) {
  double y = fabs(*inputs[0]);
  if (!(y < 1)) {
    *result = y == 1 ? *inputs[0] * INFINITY : NAN;
    return;
  }
  double a = 0.147, depth = log1p(-y * y), middle = 2 / (M_PI * a) + depth / 2;
  double x = sqrt(sqrt(middle * middle - depth / a) - middle);
  for (int step = 0; step < 3; ++step) {
    // Near 1, only the complement has the digits.
    double excess = y < 0.5 ? erf(x) - y : (1 - y) - erfc(x);
    x -= excess / (M_2_SQRTPI * exp(-x * x) + x * excess);
  }
  *result = copysign(x, *inputs[0]);
}

const DlcRoutine dlcAnalysisRoutines[] = {
    DLC_ROUTINE_ENTRY(Fourier, "[n, 2] [n, 2] -> [n, 2]", "2 * n", 0),
    DLC_ROUTINE_ENTRY(InverseErf, "[] -> []", "0", 0),
    {0}};
