//===- Detection.c - Choosing among candidates ----------------------------===//

#include "Indexing.h"
#include "dlc/Runtime/Routine.h"

#include <math.h>

/// Whether the candidate at position `lhs` ranks behind the one at `rhs`.
static bool isWorse(const double *scores, double lhs, double rhs) {
  double first = scores[(int64_t)lhs], second = scores[(int64_t)rhs];
  return first < second || (first == second && lhs > rhs);
}

/// Puts `entry` at node `at` of a heap whose root is the worst, or below it.
static void sink(const double *scores, double *heap, int64_t size, int64_t at,
                 double entry) {
  for (int64_t child; (child = 2 * at + 1) < size; at = child) {
    child += child + 1 < size && isWorse(scores, heap[child + 1], heap[child]);
    if (!isWorse(scores, heap[child], entry))
      break;
    heap[at] = heap[child];
  }
  heap[at] = entry;
}

/// The positions of the k highest scores that are not NaN, best first, and then
/// -1. A heap holds the best so far, so most scores cost one comparison.
DLC_ROUTINE(FindBest) {
  const double *scores = inputs[0];
  int64_t wanted = sizes[0], count = sizes[1], size = 0, next = 0;
  for (; next < count && size < wanted; ++next)
    if (!isnan(scores[next]))
      result[size++] = (double)next;
  for (int64_t at = size / 2; at-- > 0;)
    sink(scores, result, size, at, result[at]);
  for (; next < count && size > 0; ++next)
    if (scores[next] > scores[(int64_t)result[0]])
      sink(scores, result, size, 0, (double)next);

  for (int64_t at = size; at < wanted; ++at)
    result[at] = -1;
  while (size-- > 1) {
    double last = result[size];
    result[size] = result[0];
    sink(scores, result, size, 0, last);
  }
}

typedef struct Geometry {
  /// What a side is longer than the distance between its ends.
  double margin;
  /// Whether each step rounds to a float, which decides at the threshold.
  bool isSingle;
} Geometry;

static double narrow(Geometry geometry, double value) {
  return geometry.isSingle ? (float)value : value;
}

static double measureSide(Geometry geometry, double low, double high) {
  return narrow(geometry, narrow(geometry, high - low) + geometry.margin);
}

static double measureArea(Geometry geometry, const double *box) {
  return narrow(geometry, measureSide(geometry, box[0], box[2]) *
                              measureSide(geometry, box[1], box[3]));
}

/// Intersection over union.
static double measureOverlap(Geometry geometry, const double *lhs,
                             const double *rhs) {
  double common[4];
  for (int low = 0, high = 2; low < 2; ++low, ++high) {
    common[low] = lhs[low] > rhs[low] ? lhs[low] : rhs[low];
    common[high] = lhs[high] < rhs[high] ? lhs[high] : rhs[high];
    if (!(common[high] - common[low] + geometry.margin > 0))
      return 0;
  }
  double shared = measureArea(geometry, common);
  double sum =
      narrow(geometry, measureArea(geometry, lhs) + measureArea(geometry, rhs));
  return narrow(geometry, shared / narrow(geometry, sum - shared));
}

/// Marks with 1 each box that no earlier survivor of its class overlaps by more
/// than a threshold. Boxes whose class is NaN take no part.
DLC_ROUTINE(Suppress) {
  const double *boxes = inputs[0], *classes = inputs[1];
  double threshold = numbers[0], limit = numbers[2];
  Geometry geometry = {.margin = numbers[1], .isSingle = numbers[3] != 0};
  // Survivors are chained by their class, so a box meets few of another.
  enum { NumChains = 128 };
  int64_t latest[NumChains];
  double *earlier = scratch;
  for (int chain = 0; chain < NumChains; ++chain)
    latest[chain] = -1;

  for (int64_t box = 0, kept = 0; box < sizes[0] && (double)kept < limit;
       ++box) {
    if (isnan(classes[box]))
      continue;
    int64_t chain = dlcClampToIndex(classes[box], 0, INT32_MAX) % NumChains;
    int64_t rival = latest[chain];
    while (rival >= 0 && !(classes[rival] == classes[box] &&
                           measureOverlap(geometry, boxes + 4 * rival,
                                          boxes + 4 * box) > threshold))
      rival = (int64_t)earlier[rival];
    if (rival >= 0)
      continue;
    result[box] = 1;
    earlier[box] = (double)latest[chain];
    latest[chain] = box;
    ++kept;
  }
}

/// The input lists cells of a matrix by their row-major position, up to a -1.
/// Each pairs its row and column if both are free, until the number is reached.
DLC_ROUTINE(MatchInOrder) {
  int64_t columns = sizes[0], rows = sizes[1], cells = rows * columns;
  double *columnOfRow = result, *rowOfColumn = result + rows;
  for (int64_t i = 0; i < rows + columns; ++i)
    result[i] = -1;
  for (int64_t i = 0, made = 0; i < cells && (double)made < numbers[0]; ++i) {
    int64_t cell = dlcClampToIndex(inputs[0][i], -1, cells - 1);
    if (cell < 0)
      break;
    int64_t row = cell / columns, column = cell % columns;
    if (columnOfRow[row] < 0 && rowOfColumn[column] < 0) {
      columnOfRow[row] = (double)column;
      rowOfColumn[column] = (double)row;
      ++made;
    }
  }
}

const DlcRoutine dlcDetectionRoutines[] = {
    DLC_ROUTINE_ENTRY(FindBest, "[n] -> [k]", "0", 0),
    DLC_ROUTINE_ENTRY(Suppress, "[n, 4] [n] -> [n]", "n", 4),
    DLC_ROUTINE_ENTRY(MatchInOrder, "[r, c] -> [r + c]", "0", 1),
    {0}};
