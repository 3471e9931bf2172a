//===- Likelihood.c - The likelihoods of sequences ------------------------===//

#include "Indexing.h"
#include "dlc/Runtime/Routine.h"

#include <math.h>

/// log(exp(x) + exp(y)).
static double addLogs(double x, double y) {
  if (x == -INFINITY || y == -INFINITY)
    return x == -INFINITY ? y : x;
  return (x > y ? x : y) + log1p(exp(-fabs(x - y)));
}

/// Connectionist temporal classification (Graves and others, 2006): minus the
/// logarithm of the chance that the steps spell the labels, once repeats are
/// merged and blanks dropped. The inputs are the log chances, the labels, and
/// how many of each count. The number says whether the blank is the last class
/// or the first. Labels that cannot fit cost 0, and one that is no class, NaN.
DLC_ROUTINE(CtcLoss) {
  int64_t classes = sizes[0], blank = numbers[0] != 0 ? classes - 1 : 0;
  int64_t numSteps = dlcClampToIndex(*inputs[2], 0, sizes[2]);
  int64_t numLabels = dlcClampToIndex(*inputs[3], 0, sizes[1]);
  // The states are the labels, with a blank on either side of each.
  int64_t numStates = 2 * numLabels + 1, leastSteps = numLabels;
  double *symbols = scratch, *logChances = symbols + numStates;
  for (int64_t s = 0; s < numStates; ++s) {
    symbols[s] = s % 2 ? trunc(inputs[1][s / 2]) : (double)blank;
    logChances[s] = s == 0 ? 0 : -INFINITY;
    leastSteps += s % 2 && s > 1 && symbols[s] == symbols[s - 2];
    if (!(symbols[s] >= 0 && symbols[s] < (double)classes)) {
      *result = NAN;
      return;
    }
  }
  if (numSteps < leastSteps)
    return;

  for (int64_t step = 0; step < numSteps; ++step)
    // Downwards, so that the states before this one are still the last step's.
    for (int64_t s = numStates - 1; s >= 0; --s) {
      double sum = logChances[s];
      if (s > 0)
        sum = addLogs(sum, logChances[s - 1]);
      if (s > 1 && symbols[s] != (double)blank && symbols[s] != symbols[s - 2])
        sum = addLogs(sum, logChances[s - 2]);
      logChances[s] = sum + inputs[0][step * classes + (int64_t)symbols[s]];
    }
  *result = -addLogs(logChances[numStates - 1],
                     numLabels > 0 ? logChances[numStates - 2] : -INFINITY);
}

/// One Hawkes process with exponential decay for each mark. The result is each
/// one's memory at the end, and then the log-likelihood of all events.
DLC_ROUTINE(HawkesLikelihood) {
  int64_t numMarks = sizes[0];
  int64_t numEvents = dlcClampToIndex(ceil(*inputs[6]), 0, sizes[1]);
  const double *background = inputs[0], *branching = inputs[1];
  const double *decay = inputs[2], *lags = inputs[4], *marks = inputs[5];
  double *memory = result, *logLikelihood = result + numMarks, *last = scratch;
  for (int64_t mark = 0; mark < numMarks; ++mark) {
    memory[mark] = inputs[3][mark];
    last[mark] = 0;
  }

  // After the events, each mark is brought forward to the end.
  double time = 0;
  for (int64_t i = 0; i < numEvents + numMarks; ++i) {
    bool isEvent = i < numEvents;
    int64_t mark =
        isEvent ? dlcClampToIndex(marks[i], -1, numMarks) : i - numEvents;
    if (mark < 0 || mark == numMarks) {
      *logLikelihood = NAN;
      continue;
    }
    time = isEvent ? time + lags[i] : *inputs[7];
    double wait = time - last[mark], kept = exp(-decay[mark] * wait);
    *logLikelihood -=
        background[mark] * wait + branching[mark] * memory[mark] * (1 - kept);
    memory[mark] *= kept;
    last[mark] = time;
    if (isEvent) {
      *logLikelihood +=
          log(background[mark] + branching[mark] * decay[mark] * memory[mark]);
      memory[mark] += 1;
    }
  }
}

const DlcRoutine dlcLikelihoodRoutines[] = {
    DLC_ROUTINE_ENTRY(CtcLoss, "[t, c] [l] [] [] -> []", "4 * l + 2", 1),
    DLC_ROUTINE_ENTRY(HawkesLikelihood,
                      "[k] [k] [k] [k] [t] [t] [] [] -> [k + 1]", "k", 0),
    {0}};
