//===- Sampling.c - Distributions that are drawn by rejection -------------===//
//
// The first input of a sampler is a value of nn.random, which keys as many
// further numbers as it needs.
//
//===----------------------------------------------------------------------===//

#include "dlc/Runtime/Random.h"
#include "dlc/Runtime/Routine.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/// Most tries succeed, so this many fail only if rounding has spoilt the test.
enum { MaxTries = 256 };

typedef struct Stream {
  uint64_t key, position;
} Stream;

static Stream openStream(const double *key) {
  Stream stream = {0, 0};
  memcpy(&stream.key, key, sizeof stream.key);
  return stream;
}

static double drawUniform(Stream *stream) {
  return dlcToUniform(dlcRandomBits(stream->key, stream->position++));
}

static double drawNormal(Stream *stream) {
  double radius = sqrt(-2 * log(drawUniform(stream)));
  return radius * cos(2 * M_PI * drawUniform(stream));
}

/// Marsaglia and Tsang's method, for alpha >= 1: a normal number, cubed.
static double drawGamma(Stream *stream, double alpha) {
  double d = alpha - 1.0 / 3;
  for (int i = 0; i < MaxTries; ++i) {
    double x = drawNormal(stream), root = 1 + x / sqrt(9 * d);
    double v = root * root * root;
    if (v > 0 && log(drawUniform(stream)) < x * x / 2 + d * (1 - v + log(v)))
      return d * v;
  }
  return alpha;
}

DLC_ROUTINE(SampleGamma) {
  Stream stream = openStream(inputs[0]);
  double alpha = *inputs[1];
  if (alpha >= 1) {
    *result = drawGamma(&stream, alpha);
  } else if (alpha > 0) {
    *result = drawGamma(&stream, alpha + 1);
    *result *= pow(drawUniform(&stream), 1 / alpha);
  } else if (alpha != 0) {
    *result = NAN;
  }
}

/// The logarithm of the chance of `count` events. It uses Stirling's series, in
/// a form whose large terms have cancelled.
static double getPoissonLogChance(double count, double rate) {
  if (count < 10) {
    double factorial = 1;
    for (int i = 2; i <= count; ++i)
      factorial *= i;
    return count * log(rate) - rate - log(factorial);
  }
  double excess = count - rate;
  return excess - count * log1p(excess / rate) - log(2 * M_PI * count) / 2 -
         (1 - 1 / (30 * count * count)) / (12 * count);
}

/// Hoermann's transformed rejection (PTRS), for rates from 10.
static double drawManyEvents(Stream *stream, double rate) {
  double b = 0.931 + 2.53 * sqrt(rate), a = 0.02483 * b - 0.059;
  double hatScale = 1.1239 + 1.1328 / (b - 3.4);
  for (int i = 0; i < MaxTries; ++i) {
    double u = drawUniform(stream) - 0.5, margin = 0.5 - fabs(u);
    double count = floor((2 * a / margin + b) * u + rate + 0.43);
    double hat = hatScale / (a / (margin * margin) + b);
    if (count >= 0 &&
        log(drawUniform(stream) * hat) <= getPoissonLogChance(count, rate))
      return count;
  }
  return floor(rate);
}

/// Takes the chance of each count in turn away from a uniform number.
static double drawFewEvents(Stream *stream, double rate) {
  double rest = drawUniform(stream), chance = exp(-rate);
  int count = 0;
  while (rest > chance && chance > 0x1p-60) {
    rest -= chance;
    chance *= rate / ++count;
  }
  return count;
}

DLC_ROUTINE(SamplePoisson) {
  Stream stream = openStream(inputs[0]);
  double rate = *inputs[1];
  if (rate >= 10)
    *result = drawManyEvents(&stream, rate);
  else
    *result = rate >= 0 ? drawFewEvents(&stream, rate) : NAN;
}

/// Adds a positive integer to a hash set, which has 0 in its free slots.
/// Returns whether it is new.
static bool insert(double *slots, int64_t numSlots, double value) {
  uint64_t slot = dlcRandomBits(0, (uint64_t)value) % (uint64_t)numSlots;
  while (slots[slot] != 0 && slots[slot] != value)
    slot = (slot + 1) % (uint64_t)numSlots;
  bool isNew = slots[slot] == 0;
  slots[slot] = value;
  return isNew;
}

/// Draws log-uniform integers below the number until n distinct ones have come.
/// They are followed by the count of draws.
DLC_ROUTINE(SampleDistinctZipfian) {
  Stream stream = openStream(inputs[0]);
  int64_t wanted = sizes[0];
  double range = numbers[0];
  memset(scratch, 0, 2 * wanted * sizeof *scratch);
  for (int64_t found = 0; found < wanted && (double)found + 1 <= range;) {
    double rank = round(pow(range, drawUniform(&stream)));
    if (insert(scratch, 2 * wanted, rank))
      result[found++] = rank - 1;
  }
  result[wanted] = (double)stream.position;
}

/// For each value, how many of the ascending edges are at most that large.
DLC_ROUTINE(CountEdgesUpTo) {
  int64_t numValues = sizes[0], numEdges = sizes[1];
  const double *edges = inputs[0], *values = inputs[1];
  for (int64_t i = 0; i < numValues; ++i) {
    int64_t low = 0, high = numEdges;
    while (low < high) {
      int64_t middle = (low + high) / 2;
      if (edges[middle] <= values[i])
        low = middle + 1;
      else
        high = middle;
    }
    result[i] = (double)low;
  }
}

const DlcRoutine dlcSamplingRoutines[] = {
    DLC_ROUTINE_ENTRY(SampleGamma, "[] [] -> []", "0", 0),
    DLC_ROUTINE_ENTRY(SamplePoisson, "[] [] -> []", "0", 0),
    DLC_ROUTINE_ENTRY(SampleDistinctZipfian, "[] -> [n + 1]", "2 * n", 1),
    DLC_ROUTINE_ENTRY(CountEdgesUpTo, "[n] [m] -> [m]", "0", 0),
    {0}};
