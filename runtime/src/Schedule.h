//===- Schedule.h - One run through an entry's launches -------------------===//

#ifndef DLC_RUNTIME_SCHEDULE_H
#define DLC_RUNTIME_SCHEDULE_H

#include "Binding.h"
#include "Cpu.h"
#include "Operators.h"
#include "ThreadPool.h"

typedef struct DlcRun {
  /// Bound to shapes and addresses.
  const DlcBinding *binding;
  DlcThreadPool *pool;
  DlcOperators *operators;
  /// One for each launch, or null.
  dlc_kernel_profile *profiles;
  dlc_error *error;
  DlcFloatMode callersMode;
} DlcRun;

/// Fails only if an operator of the application does.
dlc_status dlcRunSchedule(DlcRun *run, uint64_t randomKey);

#endif // DLC_RUNTIME_SCHEDULE_H
