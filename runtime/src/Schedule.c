//===- Schedule.c - One run through an entry's launches -------------------===//

#include "Schedule.h"
#include "Clock.h"
#include "Error.h"
#include "dlc/Runtime/Random.h"

#include <string.h>

static dlc_status runLaunches(DlcRun *run, uint32_t first, uint32_t count,
                              uint64_t randomKey);

static dlc_status runLaunch(DlcRun *run, const DlcLaunch *launch) {
  const DlcBinding *binding = run->binding;
  void *const *operands = binding->operands + launch->firstOperand;
  if (launch->kernel) {
    DlcJob job = {launch->kernel, operands, binding->extents,
                  binding->values[launch->items]};
    dlcRunJob(run->pool, &job);
    return DLC_OK;
  }
  dlcSetFloatMode(run->callersMode);
  dlc_status status = dlcCallOperator(run->operators, launch->call, operands,
                                      binding->values, run->error);
  run->callersMode = dlcEnterKernelFloatMode();
  return status;
}

/// A launch in a loop counts as one run, with the work of all its steps.
static dlc_status profileLaunch(DlcRun *run, const DlcLaunch *launch,
                                dlc_kernel_profile *profile) {
  int64_t start = dlcNanoseconds();
  dlc_status status = runLaunch(run, launch);
  profile->nanoseconds += dlcNanoseconds() - start;
  profile->flops += run->binding->values[launch->flops];
  profile->bytes += run->binding->values[launch->bytes];
  return status;
}

static dlc_status runLoop(DlcRun *run, uint32_t position, uint64_t randomKey) {
  const DlcBinding *binding = run->binding;
  const DlcLaunch *launch = &binding->entry->launches[position];
  const DlcLoop *loop = launch->loop;
  uint32_t numValues = launch->numOperands / 2;
  void *const *kept = binding->operands + launch->firstOperand;
  void *const *given = kept + numValues;
  int64_t count = binding->values[launch->items], step = 0;
  for (; step < count && *(const char *)kept[0]; ++step) {
    DLC_TRY(runLaunches(run, position + 1, loop->numLaunches,
                        dlcRandomBits(randomKey, step)));
    for (uint32_t i = 0; i < numValues; ++i) {
      int64_t bytes = binding->values[loop->bytes[i]];
      memcpy((char *)kept[i] + (i < loop->numStates ? 0 : step * bytes),
             given[i], bytes);
    }
  }
  for (uint32_t i = loop->numStates; i < numValues; ++i) {
    int64_t bytes = binding->values[loop->bytes[i]];
    memset((char *)kept[i] + step * bytes, 0, (count - step) * bytes);
  }
  return DLC_OK;
}

static dlc_status runLaunches(DlcRun *run, uint32_t first, uint32_t count,
                              uint64_t randomKey) {
  const DlcEntry *entry = run->binding->entry;
  int64_t *keyForKernels = &run->binding->extents[entry->numExtents];
  *keyForKernels = (int64_t)randomKey;
  for (uint32_t i = first; i < first + count; ++i) {
    const DlcLaunch *launch = &entry->launches[i];
    if (launch->loop) {
      // Inverted, so that a step's key is no stream's.
      DLC_TRY(runLoop(run, i, ~randomKey));
      *keyForKernels = (int64_t)randomKey;
      i += launch->loop->numLaunches;
    } else {
      DLC_TRY(run->profiles ? profileLaunch(run, launch, &run->profiles[i])
                            : runLaunch(run, launch));
    }
  }
  return DLC_OK;
}

dlc_status dlcRunSchedule(DlcRun *run, uint64_t randomKey) {
  uint32_t count = run->binding->entry->numLaunches;
  for (uint32_t i = 0; run->profiles && i < count; ++i) {
    run->profiles[i].runs += 1;
    run->profiles[i].flops = run->profiles[i].bytes = 0;
  }
  run->callersMode = dlcEnterKernelFloatMode();
  dlc_status status = runLaunches(run, 0, count, randomKey);
  dlcSetFloatMode(run->callersMode);
  return status;
}
