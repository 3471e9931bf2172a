//===- Weights.h - The handle that contexts share -------------------------===//

#ifndef DLC_RUNTIME_WEIGHTS_H
#define DLC_RUNTIME_WEIGHTS_H

#include "Workspace.h"
#include "dlc/Runtime/Program.h"

#include <stdatomic.h>

struct dlc_weights {
  const DlcProgram *program;
  const char *bytes;
  /// Holds the bytes if they were loaded.
  DlcWorkspace prepared;
  atomic_size_t references;
};

/// A handle to the bytes that `program` stores. Nothing runs without weights,
/// so this is where the CPU is checked.
dlc_status dlcCreateWeights(const DlcProgram *program, dlc_weights **weights,
                            dlc_error *error);
void dlcRetainWeights(dlc_weights *weights);
void dlcReleaseWeights(dlc_weights *weights);

#endif // DLC_RUNTIME_WEIGHTS_H
