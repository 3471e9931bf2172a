//===- Numbers.c - Functions of a number that need a loop -----------------===//

#include "dlc/Runtime/Routine.h"

#include <math.h>

/// Euclid's algorithm. A NaN fails the comparison, and so ends the loop.
DLC_ROUTINE(GreatestCommonDivisor) {
  for (int64_t i = 0; i < sizes[0]; ++i) {
    double dividend = fabs(inputs[0][i]), divisor = fabs(inputs[1][i]);
    while (divisor >= 1) {
      double rest = fmod(dividend, divisor);
      dividend = divisor;
      divisor = rest;
    }
    result[i] = dividend;
  }
}

/// Horner's rule, for coefficients that start at the highest power.
DLC_ROUTINE(Polynomial) {
  const double *coefficients = inputs[0], *points = inputs[1];
  for (int64_t i = 0; i < sizes[1]; ++i)
    for (int64_t k = 0; k < sizes[0]; ++k)
      result[i] = result[i] * points[i] + coefficients[k];
}

const DlcRoutine dlcNumbersRoutines[] = {
    DLC_ROUTINE_ENTRY(GreatestCommonDivisor, "[n] [n] -> [n]", "0", 0),
    DLC_ROUTINE_ENTRY(Polynomial, "[k] [n] -> [n]", "0", 0),
    {0}};
