//===- Resize.c - Resizing an image as OpenCV does ------------------------===//
//
// MXNet leaves resizing to OpenCV 3.4, which picks its formula by the sizes,
// and computes bytes in fixed point. A byte that is off by one is a large
// error, so each rounding here is where OpenCV has one.
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"
#include "dlc/Runtime/Routine.h"

#include <float.h>
#include <math.h>

/// The first five are OpenCV's numbers.
typedef enum Method {
  Nearest,
  Linear,
  Cubic,
  Area,
  Lanczos,
  /// Area, where an axis grows: blends only at the borders between pixels.
  Blocky
} Method;

/// The weights of bytes are multiples of 1 / Unit.
enum { Unit = 2048 };

typedef struct Axis {
  int64_t from, to;
  /// Output pixels for each input pixel, and its reciprocal.
  double zoom, step;
} Axis;

/// What an output pixel reads along an axis. Positions beyond it are clamped.
typedef struct Taps {
  int64_t first, count;
  double weights[];
} Taps;

static Axis makeAxis(int64_t from, int64_t to) {
  double zoom = (double)to / (double)from;
  return (Axis){from, to, zoom, 1 / zoom};
}

/// The shares of the pixels that an output pixel covers. Slivers do not count.
static void weighArea(Axis axis, int64_t output, Taps *taps) {
  double start = (double)output * axis.step, end = start + axis.step;
  double length = fmin(axis.step, (double)axis.from - start);
  int64_t last = dlcClampToIndex(end, 0, axis.from - 1);
  int64_t whole = dlcClampToIndex(ceil(start), 0, last);
  double before = (double)whole - start, after = end - (double)last;
  taps->first = whole - (before > 1e-3);
  taps->count = 0;
  if (before > 1e-3)
    taps->weights[taps->count++] = (float)(before / length);
  for (; whole < last; ++whole)
    taps->weights[taps->count++] = (float)(1 / length);
  if (after > 1e-3)
    taps->weights[taps->count++] =
        (float)(fmin(fmin(after, 1), length) / length);
}

/// Keys's kernel, with a slope of -3/4 at a distance of 1.
static void weighCubic(float share, double *weights) {
  float far = share + 1, rest = 1 - share;
  float first = ((-0.75F * far + 3.75F) * far - 6) * far + 3;
  float second = (1.25F * share - 2.25F) * share * share + 1;
  float third = (1.25F * rest - 2.25F) * rest * rest + 1;
  weights[0] = first;
  weights[1] = second;
  weights[2] = third;
  weights[3] = 1 - first - second - third;
}

/// sinc(d) * sinc(d / 4). The first factor's sine only alternates in sign, and
/// normalizing takes care of its size.
static void weighLanczos(float share, double *weights) {
  float center = share + 3, sum = 0;
  bool isOnPixel = share < FLT_EPSILON || center == 4;
  for (int i = 0; i < 8; ++i) {
    double angle = (center - (float)i) * M_PI / 4;
    weights[i] = isOnPixel
                     ? i == (int)center
                     : (float)(sin(angle) / (angle * angle) * (i % 2 ? -1 : 1));
    sum += (float)weights[i];
  }
  for (int i = 0; i < 8; ++i)
    weights[i] = (float)weights[i] * (1 / sum);
}

static void findTaps(Method method, Axis axis, int64_t output, bool isAcross,
                     Taps *taps) {
  if (method == Area) {
    weighArea(axis, output, taps);
    return;
  }
  double at = (double)output, pixel = floor(at * axis.step);
  float share = 0;
  if (method == Blocky) {
    share = (float)(at + 1 - (pixel + 1) * axis.zoom);
    share = share > 0 ? share - floorf(share) : 0;
  } else if (method != Nearest) {
    float position = (float)((at + 0.5) * axis.step - 0.5);
    pixel = floorf(position);
    share = position - (float)pixel;
  }
  taps->count = method == Nearest   ? 1
                : method == Cubic   ? 4
                : method == Lanczos ? 8
                                    : 2;
  taps->first = (int64_t)pixel - (taps->count - 1) / 2;
  if (method == Cubic) {
    weighCubic(share, taps->weights);
  } else if (method == Lanczos) {
    weighLanczos(share, taps->weights);
  } else {
    if (isAcross && (pixel < 0 || pixel >= (double)(axis.from - 1)))
      share = 0;
    taps->weights[0] = 1 - share;
    taps->weights[1] = share;
  }
}

/// How the rows under an output pixel become its value.
typedef enum Blend {
  Exact,
  /// Sums of floats, rounded to a byte.
  Single,
  /// Whole blocks of bytes are summed first. Blocks of 2 x 2 round halves up.
  Block,
  BlockOfFour,
  /// Fixed point: with early shifts, through floats, or rounded once.
  Shifted,
  Vectorized,
  Fixed
} Blend;

static void scaleWeights(Blend blend, Taps *taps) {
  for (int64_t i = 0; i < taps->count && blend >= Block; ++i)
    taps->weights[i] = blend >= Shifted ? rint(taps->weights[i] * Unit) : 1;
}

static int64_t locate(const Taps *taps, int64_t tap, int64_t size) {
  int64_t position = taps->first + tap;
  return position < 0 ? 0 : position < size ? position : size - 1;
}

/// `plane` is the first value of one channel.
static double blendPixel(Blend blend, const double *plane, int64_t channels,
                         int64_t height, int64_t width, const Taps *down,
                         const Taps *across) {
  double sum = 0;
  for (int64_t i = 0; i < down->count; ++i) {
    const double *row = plane + locate(down, i, height) * width * channels;
    double line = 0;
    for (int64_t j = 0; j < across->count; ++j) {
      double term =
          row[locate(across, j, width) * channels] * across->weights[j];
      line = blend == Single ? (float)line + (float)term : line + term;
    }
    if (blend == Shifted)
      sum += (double)((int64_t)down->weights[i] * ((int64_t)line >> 4) >> 16);
    else if (blend == Single || blend == Vectorized)
      sum = (float)sum + (float)(line * down->weights[i]);
    else
      sum += line * down->weights[i];
  }
  if (blend == Exact)
    return sum;
  if (blend == Block)
    sum = (float)sum * (1 / (float)(down->count * across->count));
  else if (blend == Shifted || blend == BlockOfFour)
    sum = floor(sum / 4 + 0.5);
  else if (blend == Vectorized)
    sum /= Unit * Unit;
  else if (blend == Fixed)
    sum = floor(sum / (Unit * Unit) + 0.5);
  return (double)dlcClampToIndex(rint(sum), 0, 255);
}

static bool isWholeStep(Axis axis) {
  return fabs(axis.step - rint(axis.step)) < DBL_EPSILON;
}

static Method refineMethod(Method method, Axis y, Axis x) {
  if (y.from == y.to && x.from == x.to)
    return Nearest;
  if (method == Linear && y.step == 2 && x.step == 2)
    return Area;
  return method == Area && (y.step < 1 || x.step < 1) ? Blocky : method;
}

static Blend chooseByteBlend(Method method, Axis y, Axis x, int64_t channels) {
  if (method == Area && y.step == 2 && x.step == 2 && channels != 2 &&
      channels <= 4)
    return BlockOfFour;
  if (method == Area)
    return isWholeStep(y) && isWholeStep(x) ? Block : Single;
  if (method == Nearest)
    return Exact;
  return method == Cubic ? Vectorized : method == Lanczos ? Fixed : Shifted;
}

/// The numbers are the method, and whether the values are bytes.
DLC_ROUTINE(ResizeImage) {
  int64_t channels = sizes[0];
  Axis y = makeAxis(sizes[1], sizes[2]), x = makeAxis(sizes[4], sizes[3]);
  if (y.from == 0 || x.from == 0 || y.to == 0 || x.to == 0)
    return;
  Method method = refineMethod(dlcClampToIndex(numbers[0], 0, Lanczos), y, x);
  Blend blend =
      numbers[1] != 0 ? chooseByteBlend(method, y, x, channels) : Exact;

  // The scratch holds the taps of every column, and then those of one row.
  int64_t pitch = x.from / x.to + 10, length = x.to * channels;
  for (int64_t column = 0; column < x.to; ++column) {
    Taps *across = (Taps *)(scratch + column * pitch);
    findTaps(method, x, column, true, across);
    scaleWeights(blend, across);
  }
  Taps *down = (Taps *)(scratch + x.to * pitch);
  for (int64_t row = 0; row < y.to; ++row) {
    findTaps(method, y, row, false, down);
    scaleWeights(blend, down);
    for (int64_t column = 0, i = 0; column < x.to; ++column) {
      for (int64_t channel = 0; channel < channels; ++channel, ++i) {
        // OpenCV's vectors of 8 leave a tail to its plain code.
        bool isTail = blend == Vectorized && i >= length / 8 * 8;
        *result++ = blendPixel(isTail ? Fixed : blend, inputs[0] + channel,
                               channels, y.from, x.from, down,
                               (const Taps *)(scratch + column * pitch));
      }
    }
  }
}

const DlcRoutine dlcResizeRoutines[] = {
    DLC_ROUTINE_ENTRY(ResizeImage, "[h, w, c] -> [p, q, c]",
                      "h + w + 10 * q + 10", 2),
    {0}};
