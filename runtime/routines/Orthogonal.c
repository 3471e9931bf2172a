//===- Orthogonal.c - LQ, eigenvalues and singular values -----------------===//
//
// Every factor is kept in rows, so that all inner loops are contiguous. The
// methods are those of Golub and Van Loan's "Matrix Computations".
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"
#include "Matrix.h"
#include "dlc/Runtime/Routine.h"

#include <float.h>
#include <string.h>

/// The largest size of an element, 1 if that is 0, or NaN if it is not finite.
/// Dividing by it keeps squares from overflowing.
static double findScale(const double *values, int64_t count) {
  double largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (!isfinite(values[i]))
      return NAN;
    largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
  }
  return largest > 0 ? largest : 1;
}

/// Replaces x by a unit vector v, so that the reflection I - 2 v v' takes x to
/// the first axis, and returns where. As in LAPACK, that is the far side,
/// unless x lies on the axis already: then v is 0.
static double makeReflection(double *x, int64_t length) {
  double head = x[0], scale = findScale(x, length), tail = 0;
  for (int64_t i = 1; i < length; ++i) {
    x[i] /= scale;
    tail += x[i] * x[i];
  }
  if (tail == 0) {
    dlcFill(x, 0, length);
    return head;
  }
  head /= scale;
  double image = -copysign(sqrt(head * head + tail), head);
  x[0] = head - image;
  double norm = sqrt(x[0] * x[0] + tail);
  for (int64_t i = 0; i < length; ++i)
    x[i] /= norm;
  return image * scale;
}

static void reflect(double *row, const double *v, int64_t length) {
  dlcAddMultiple(row, -2 * dlcDot(row, v, length), v, length);
}

/// Row `index` of the product of `count` reflections, the last of them first.
/// Reflection i lies in row i of `vectors`, from column i + `skipped` on.
static void formRow(double *row, int64_t index, const double *vectors,
                    int64_t count, int64_t skipped, int64_t n) {
  dlcFill(row, 0, n);
  row[index] = 1;
  for (int64_t i = count - 1; i >= 0; --i)
    if (i + skipped <= index)
      reflect(row + i + skipped, vectors + i * n + i + skipped,
              n - i - skipped);
}

/// Step i of making an m by n matrix lower triangular. Returns the diagonal
/// element, whose place is taken by the reflection.
static double reduceRow(double *a, int64_t i, int64_t m, int64_t n) {
  double *v = a + i * n + i;
  double diagonal = makeReflection(v, n - i);
  for (int64_t j = i + 1; j < m; ++j)
    reflect(a + j * n + i, v, n - i);
  return diagonal;
}

/// A = L Q for m <= n. Each row of the result is one of Q, then one of L.
DLC_ROUTINE(FactorLq) {
  int64_t m = sizes[0], n = sizes[1];
  memcpy(scratch, inputs[0], m * n * sizeof *scratch);
  for (int64_t i = 0; i < m && i < n; ++i) {
    double *q = result + i * (n + m), *l = q + n;
    memcpy(l, scratch + i * n, i * sizeof *l);
    l[i] = reduceRow(scratch, i, m, n);
    formRow(q, i, scratch, i + 1, 0, n);
  }
}

static void rotate(double *x, double *y, double c, double s, int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
    double first = x[i];
    x[i] = c * first + s * y[i];
    y[i] = c * y[i] - s * first;
  }
}

/// The sign of the largest element. A vector is multiplied by it, since it
/// would otherwise be unique only up to its sign.
static double findLeadingSign(const double *row, int64_t length) {
  double largest = 0;
  for (int64_t i = 0; i < length; ++i)
    largest = fabs(row[i]) > fabs(largest) ? row[i] : largest;
  return copysign(1, largest);
}

/// A symmetric matrix as U' T U, with T tridiagonal and U orthogonal.
typedef struct Tridiagonal {
  double *diagonal, *beside, *rows;
  int64_t n;
} Tridiagonal;

/// Overwrites `a`. `spare` has room for a row.
static void tridiagonalize(double *a, Tridiagonal t, double *spare) {
  int64_t n = t.n;
  for (int64_t i = 0; i + 1 < n; ++i) {
    int64_t size = n - i - 1;
    double *v = a + i * n + i + 1, *block = v + n, *w = spare;
    t.beside[i] = makeReflection(v, size);
    // Reflecting the block on both sides subtracts v w' + w v'.
    for (int64_t j = 0; j < size; ++j)
      w[j] = 2 * dlcDot(block + j * n, v, size);
    dlcAddMultiple(w, -dlcDot(w, v, size), v, size);
    for (int64_t j = 0; j < size; ++j) {
      dlcAddMultiple(block + j * n, -v[j], w, size);
      dlcAddMultiple(block + j * n, -w[j], v, size);
    }
  }
  for (int64_t i = 0; i < n; ++i) {
    t.diagonal[i] = a[i * n + i];
    formRow(t.rows + i * n, i, a, n - 1, 1, n);
  }
}

/// One implicit QR step with Wilkinson's shift, from row `low` to row `high`.
static void chaseBulge(Tridiagonal t, int64_t low, int64_t high) {
  double *d = t.diagonal, *e = t.beside;
  double half = (d[high - 1] - d[high]) / 2, last = e[high - 1];
  double shift =
      d[high] - last * last / (half + copysign(hypot(half, last), half));
  double x = d[low] - shift, bulge = e[low];
  for (int64_t i = low; i < high; ++i) {
    double r = hypot(x, bulge), c = r > 0 ? x / r : 1,
           s = r > 0 ? bulge / r : 0;
    if (i > low)
      e[i - 1] = r;
    double moved = s * (s * (d[i + 1] - d[i]) + 2 * c * e[i]);
    x = e[i] = c * s * (d[i + 1] - d[i]) + (c * c - s * s) * e[i];
    d[i] += moved;
    d[i + 1] -= moved;
    if (i + 1 < high) {
      bulge = s * e[i + 1];
      e[i + 1] *= c;
    }
    rotate(t.rows + i * t.n, t.rows + (i + 1) * t.n, c, s, t.n);
  }
}

/// Whether rows i and i + 1 are still tied, in a matrix whose scale is 1.
static bool isCoupled(Tridiagonal t, int64_t i) {
  double near = fabs(t.diagonal[i]) + fabs(t.diagonal[i + 1]);
  return fabs(t.beside[i]) > DBL_EPSILON * (near + DBL_EPSILON);
}

static void diagonalize(Tridiagonal t) {
  // An eigenvalue takes about two steps.
  int64_t stepsLeft = 30 * t.n;
  for (int64_t high = t.n - 1; high > 0 && stepsLeft > 0;) {
    int64_t low = high;
    while (low > 0 && isCoupled(t, low - 1))
      --low;
    if (low == high) {
      --high;
    } else {
      chaseBulge(t, low, high);
      --stepsLeft;
    }
  }
}

/// Reads the lower triangle. Each row of the result is an eigenvector and then
/// its eigenvalue, and those ascend.
DLC_ROUTINE(SymmetricEigen) {
  int64_t n = sizes[0];
  double *a = scratch, *rows = a + n * n, *diagonal = rows + n * n;
  double *beside = diagonal + n, *spare = beside + n, *order = spare + n;
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j <= i; ++j)
      a[i * n + j] = a[j * n + i] = inputs[0][i * n + j];
  double scale = findScale(a, n * n);
  for (int64_t i = 0; i < n * n; ++i)
    a[i] /= scale;

  Tridiagonal t = {diagonal, beside, rows, n};
  tridiagonalize(a, t, spare);
  diagonalize(t);

  dlcSortPositions(diagonal, 1, n, false, order, spare);
  for (int64_t i = 0; i < n; ++i, result += n + 1) {
    const double *row = rows + (int64_t)order[i] * n;
    dlcAddMultiple(result, findLeadingSign(row, n), row, n);
    result[n] = diagonal[(int64_t)order[i]] * scale;
  }
}

/// One-sided Jacobi: rotates pairs of rows until their first `length` elements
/// are orthogonal. The rest of each row's `stride` is carried along.
static void orthogonalize(double *rows, int64_t count, int64_t length,
                          int64_t stride) {
  double tolerance = sqrt((double)length) * DBL_EPSILON;
  bool isDone = false;
  // It takes about ten sweeps.
  for (int sweep = 0; sweep < 60 && !isDone; ++sweep) {
    isDone = true;
    for (int64_t i = 0; i < count; ++i)
      for (int64_t j = i + 1; j < count; ++j) {
        double *x = rows + i * stride, *y = rows + j * stride;
        double xx = dlcDot(x, x, length), yy = dlcDot(y, y, length);
        double xy = dlcDot(x, y, length);
        if (!(fabs(xy) > tolerance * sqrt(xx * yy)) || xx * yy < DBL_MIN)
          continue;
        double cotangent = (xx - yy) / (2 * xy);
        double t = 1 / (cotangent + copysign(hypot(1, cotangent), cotangent));
        double c = 1 / sqrt(1 + t * t);
        rotate(x, y, c, c * t, stride);
        isDone = false;
      }
  }
}

/// A as a sum of s u v'. Each row of the result is u, v and s, and s descends.
DLC_ROUTINE(SingularValues) {
  int64_t m = sizes[0], n = sizes[1];
  // A tall matrix is read transposed, which exchanges u and v.
  bool isTall = m > n;
  int64_t count = isTall ? n : m, length = isTall ? m : n, stride = m + n;
  double *rows = scratch, *sorted = rows + count * stride;
  double *norms = sorted + m * n, *order = norms + count;

  // Beside the matrix stands an identity, which collects the rotations.
  double scale = findScale(inputs[0], m * n);
  dlcFill(rows, 0, count * stride);
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t j = 0; j < length; ++j)
      rows[i * stride + j] = inputs[0][isTall ? j * n + i : i * n + j] / scale;
    rows[i * stride + length + i] = 1;
  }
  orthogonalize(rows, count, length, stride);

  for (int64_t i = 0; i < count; ++i)
    norms[i] = sqrt(dlcDot(rows + i * stride, rows + i * stride, length));
  dlcSortPositions(norms, 1, count, true, order, sorted);
  for (int64_t i = 0; i < count; ++i)
    memcpy(sorted + i * length, rows + (int64_t)order[i] * stride,
           length * sizeof *sorted);

  // LQ normalises the rows, and finds directions even for those that are 0.
  for (int64_t i = 0; i < count; ++i, result += stride + 1) {
    double *shorter = result + (isTall ? m : 0);
    double *longer = result + (isTall ? 0 : m);
    double diagonal = reduceRow(sorted, i, count, length);
    formRow(longer, i, sorted, i + 1, 0, length);
    dlcAddMultiple(shorter, copysign(1, diagonal),
                   rows + (int64_t)order[i] * stride + length, count);
    double sign = isnan(scale) ? NAN : findLeadingSign(result + m, n);
    for (int64_t j = 0; j < stride; ++j)
      result[j] *= sign;
    result[stride] = norms[(int64_t)order[i]] * scale;
  }
}

const DlcRoutine dlcOrthogonalRoutines[] = {
    DLC_ROUTINE_ENTRY(FactorLq, "[m, n] -> [m, n + m]", "m * n", 0),
    DLC_ROUTINE_ENTRY(SymmetricEigen, "[n, n] -> [n, n + 1]",
                      "2 * n * n + 4 * n", 0),
    DLC_ROUTINE_ENTRY(SingularValues, "[m, n] -> [min(m, n), m + n + 1]",
                      "min(m, n) * (m + n + 2) + m * n", 0),
    {0}};
