//===- Regions.c - Pooling regions of any size ----------------------------===//
//
// The features are [n, h, w, g, c]: images whose pixels have g groups of c
// channels. One call reduces one region to p x q bins. A region whose image
// does not exist gives zeros.
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"
#include "dlc/Runtime/Routine.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

typedef struct Image {
  /// Null if there is no such image, or if it is empty.
  const double *values;
  int64_t height, width, groups, channels;
} Image;

/// `sizes` holds c, g, h, n, p, q and w.
static Image findImage(const double *features, const int64_t *sizes,
                       double index) {
  Image image = {NULL, sizes[2], sizes[6], sizes[1], sizes[0]};
  int64_t length = image.height * image.width * image.groups * image.channels;
  if (length > 0 && index >= 0 && index < (double)sizes[3])
    image.values = features + (int64_t)index * length;
  return image;
}

static const double *getPixel(const Image *image, int64_t y, int64_t x,
                              int64_t group) {
  return image->values +
         ((y * image->width + x) * image->groups + group) * image->channels;
}

static void addPixel(double *restrict sums, const double *restrict pixel,
                     int64_t channels, double weight) {
  for (int64_t c = 0; c < channels; ++c)
    sums[c] += pixel[c] * weight;
}

static void keepLarger(double *restrict most, const double *restrict pixel,
                       int64_t channels) {
  for (int64_t c = 0; c < channels; ++c)
    most[c] = pixel[c] > most[c] ? pixel[c] : most[c];
}

/// A span is its first pixel, its end, and what it adds to the group's index.
static void poolBin(const Image *image, const double *rows,
                    const double *columns, bool takesMaximum, double *bin) {
  int64_t top = dlcClampToIndex(rows[0], 0, image->height);
  int64_t bottom = dlcClampToIndex(rows[1], top, image->height);
  int64_t left = dlcClampToIndex(columns[0], 0, image->width);
  int64_t right = dlcClampToIndex(columns[1], left, image->width);
  int64_t group = dlcClampToIndex(rows[2] + columns[2], 0, image->groups - 1);
  int64_t area = (bottom - top) * (right - left);
  for (int64_t c = 0; c < image->channels && area > 0 && takesMaximum; ++c)
    bin[c] = -FLT_MAX;
  for (int64_t y = top; y < bottom; ++y) {
    for (int64_t x = left; x < right; ++x) {
      const double *pixel = getPixel(image, y, x, group);
      if (takesMaximum)
        keepLarger(bin, pixel, image->channels);
      else
        addPixel(bin, pixel, image->channels, 1 / (double)area);
    }
  }
}

/// The mean of each bin's rectangle, or if the number says so, the maximum.
DLC_ROUTINE(PoolRegion) {
  Image image = findImage(inputs[0], sizes, inputs[1][0]);
  int64_t rows = sizes[4], columns = sizes[5];
  for (int64_t bin = 0; image.values && bin < rows * columns; ++bin)
    poolBin(&image, inputs[2] + bin / columns * 3,
            inputs[3] + bin % columns * 3, numbers[0] != 0,
            result + bin * image.channels);
}

/// Up to a pixel beyond its edges, an image repeats them.
static void addSample(const Image *image, int64_t group, double y, double x,
                      double weight, double *bin) {
  if (!(y >= -1 && y <= (double)image->height && x >= -1 &&
        x <= (double)image->width))
    return;
  int64_t top = dlcClampToIndex(y, 0, image->height - 1);
  int64_t left = dlcClampToIndex(x, 0, image->width - 1);
  double down = y > 0 && top < image->height - 1 ? y - (double)top : 0;
  double across = x > 0 && left < image->width - 1 ? x - (double)left : 0;
  for (int i = 0; i <= (down > 0); ++i)
    for (int j = 0; j <= (across > 0); ++j)
      addPixel(bin, getPixel(image, top + i, left + j, group), image->channels,
               weight * (i ? down : 1 - down) * (j ? across : 1 - across));
}

/// The evenly spaced samples of a bin along one axis.
typedef struct Comb {
  double first, step, share;
  /// How many are worth reading.
  int64_t count;
} Comb;

/// Leaves out the samples that are further than `radius` from `middle`. They
/// are at least half a pixel apart, so a huge region takes no longer.
static Comb makeComb(double start, double size, int64_t bin, double middle,
                     double radius) {
  double count = ceil(size), step = size / count;
  double first = start + (double)bin * size + step / 2;
  double skipped = fmax(floor((middle - radius - first) / step), 0);
  double end = fmin(ceil((middle + radius - first) / step) + 1, count);
  int64_t most = size > 0 ? (int64_t)(4 * radius) + 4 : 0;
  return (Comb){first + skipped * step, step, 1 / count,
                dlcClampToIndex(end - skipped, 0, most)};
}

/// The mean of bilinear samples, one for each pixel that a bin spans. The
/// region is an image, an angle, and for y and then x: the point to turn
/// around, and from there the start and the size of the first bin. If there are
/// several groups, each bin has its own.
DLC_ROUTINE(AlignRegion) {
  const double *region = inputs[1], *alongY = region + 2, *alongX = region + 5;
  Image image = findImage(inputs[0], sizes, region[0]);
  int64_t rows = sizes[4], columns = sizes[5];
  double sine = sin(region[1]), cosine = cos(region[1]);
  // A circle around the image, as the region sees it.
  double radius = hypot((double)image.height, (double)image.width) / 2 + 2;
  double toY = (double)image.height / 2 - alongY[0];
  double toX = (double)image.width / 2 - alongX[0];

  for (int64_t bin = 0; image.values && bin < rows * columns; ++bin) {
    Comb down = makeComb(alongY[1], alongY[2], bin / columns,
                         toY * cosine + toX * sine, radius);
    Comb across = makeComb(alongX[1], alongX[2], bin % columns,
                           toX * cosine - toY * sine, radius);
    for (int64_t i = 0; i < down.count; ++i) {
      for (int64_t j = 0; j < across.count; ++j) {
        double y = down.first + (double)i * down.step;
        double x = across.first + (double)j * across.step;
        addSample(&image, bin % image.groups, alongY[0] + y * cosine - x * sine,
                  alongX[0] + x * cosine + y * sine, down.share * across.share,
                  result + bin * image.channels);
      }
    }
  }
}

const DlcRoutine dlcRegionsRoutines[] = {
    DLC_ROUTINE_ENTRY(PoolRegion,
                      "[n, h, w, g, c] [1] [p, 3] [q, 3] -> [p, q, c]", "0", 1),
    DLC_ROUTINE_ENTRY(AlignRegion, "[n, h, w, g, c] [8] -> [p, q, c]", "0", 0),
    {0}};
