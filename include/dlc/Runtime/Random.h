//===- Random.h - Random numbers from counters ----------------------------===//
//
// Each number is a hash of a key and a position (Steele, Lea and Flood's
// SplitMix64), so it does not matter which thread computes it, or how often.
// Valid C and C++.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_RUNTIME_RANDOM_H
#define DLC_RUNTIME_RANDOM_H

#include <stdint.h>

/// Odd, and 2^64 over the golden ratio.
#define DLC_RANDOM_STEP 0x9e3779b97f4a7c15u
#define DLC_RANDOM_FIRST_FACTOR 0xbf58476d1ce4e5b9u
#define DLC_RANDOM_SECOND_FACTOR 0x94d049bb133111ebu

/// The 64 bits at `position` in the sequence of `key`. They can serve as a key.
static inline uint64_t dlcRandomBits(uint64_t key, uint64_t position) {
  uint64_t bits = key + (position + 1) * DLC_RANDOM_STEP;
  bits = (bits ^ bits >> 30) * DLC_RANDOM_FIRST_FACTOR;
  bits = (bits ^ bits >> 27) * DLC_RANDOM_SECOND_FACTOR;
  return bits ^ bits >> 31;
}

/// The key of a context's run. Runs count from 0 whenever the seed is set.
static inline uint64_t dlcGetRunKey(uint64_t seed, uint64_t run) {
  return dlcRandomBits(dlcRandomBits(seed, 0), run);
}

/// A number strictly between 0 and 1: an odd multiple of 2^-53.
static inline double dlcToUniform(uint64_t bits) {
  return (double)(bits >> 11 | 1) * 0x1p-53;
}

#endif // DLC_RUNTIME_RANDOM_H
