//===- Elimination.c - Linear systems and determinants --------------------===//
//
// A matrix for which there is no answer gives NaN throughout, since a run has
// no way to fail on one member of a batch.
//
//===----------------------------------------------------------------------===//

#include "Matrix.h"
#include "dlc/Runtime/Routine.h"

#include <stdbool.h>
#include <string.h>

/// The lower triangular L with A = L L'. It reads A's lower triangle.
DLC_ROUTINE(Cholesky) {
  int64_t n = sizes[0];
  for (int64_t i = 0; i < n; ++i) {
    double *row = result + i * n;
    for (int64_t j = 0; j <= i; ++j) {
      const double *earlier = result + j * n;
      double rest = inputs[0][i * n + j] - dlcDot(row, earlier, j);
      row[j] = j < i ? rest / earlier[j] : sqrt(rest);
    }
    if (!(row[i] > 0)) {
      dlcFill(result, NAN, n * n);
      return;
    }
  }
}

/// Solves T X = B in place, reading one triangle of the n by n matrix T.
static void substitute(const double *triangle, bool isLower, double *sides,
                       int64_t n, int64_t width) {
  for (int64_t step = 0; step < n; ++step) {
    int64_t i = isLower ? step : n - 1 - step;
    int64_t firstSolved = isLower ? 0 : i + 1;
    double *row = sides + i * width;
    for (int64_t j = firstSolved; j < firstSolved + step; ++j)
      dlcAddMultiple(row, -triangle[i * n + j], sides + j * width, width);
    for (int64_t j = 0; j < width; ++j)
      row[j] /= triangle[i * n + i];
  }
}

/// The number says whether the lower triangle counts, or the upper.
DLC_ROUTINE(SolveTriangular) {
  int64_t width = sizes[0], n = sizes[1];
  memcpy(result, inputs[1], n * width * sizeof *result);
  substitute(inputs[0], numbers[0] != 0, result, n, width);
}

static void swapRows(double *matrix, int64_t width, int64_t i, int64_t j) {
  for (int64_t column = 0; column < width; ++column) {
    double first = matrix[i * width + column];
    matrix[i * width + column] = matrix[j * width + column];
    matrix[j * width + column] = first;
  }
}

/// Gaussian elimination with partial pivoting. It leaves the upper triangle in
/// `a`, and does the same to the rows of `sides`. Returns the determinant's
/// sign, and stops early if that is 0.
static double eliminate(double *a, double *sides, int64_t n, int64_t width) {
  double sign = 1;
  for (int64_t i = 0; i < n; ++i) {
    int64_t best = i;
    for (int64_t j = i + 1; j < n; ++j)
      if (fabs(a[j * n + i]) > fabs(a[best * n + i]))
        best = j;
    double pivot = a[best * n + i];
    if (pivot == 0)
      return 0;
    sign *= (pivot < 0) == (best == i) ? -1 : 1;
    swapRows(a, n, i, best);
    swapRows(sides, width, i, best);
    for (int64_t j = i + 1; j < n; ++j) {
      double factor = -a[j * n + i] / pivot;
      dlcAddMultiple(a + j * n + i, factor, a + i * n + i, n - i);
      dlcAddMultiple(sides + j * width, factor, sides + i * width, width);
    }
  }
  return sign;
}

DLC_ROUTINE(Solve) {
  int64_t width = sizes[0], n = sizes[1];
  memcpy(scratch, inputs[0], n * n * sizeof *scratch);
  memcpy(result, inputs[1], n * width * sizeof *result);
  if (eliminate(scratch, result, n, width) == 0)
    dlcFill(result, NAN, n * width);
  else
    substitute(scratch, false, result, n, width);
}

/// The determinant's sign, and the logarithm of its size.
DLC_ROUTINE(LogDeterminant) {
  int64_t n = sizes[0];
  memcpy(scratch, inputs[0], n * n * sizeof *scratch);
  result[0] = eliminate(scratch, result, n, 0);
  for (int64_t i = 0; i < n; ++i)
    result[1] += log(fabs(scratch[i * n + i]));
  if (result[0] == 0)
    result[1] = -INFINITY;
}

const DlcRoutine dlcEliminationRoutines[] = {
    DLC_ROUTINE_ENTRY(Cholesky, "[n, n] -> [n, n]", "0", 0),
    DLC_ROUTINE_ENTRY(SolveTriangular, "[n, n] [n, k] -> [n, k]", "0", 1),
    DLC_ROUTINE_ENTRY(Solve, "[n, n] [n, k] -> [n, k]", "n * n", 0),
    DLC_ROUTINE_ENTRY(LogDeterminant, "[n, n] -> [2]", "n * n", 0),
    {0}};
