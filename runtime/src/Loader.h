//===- Loader.h - Weights that come from a file ---------------------------===//

#ifndef DLC_RUNTIME_LOADER_H
#define DLC_RUNTIME_LOADER_H

#include "dlc/Runtime/Program.h"

/// Each fills in new `weights`, whose program has a @prepare.
typedef struct DlcLoader {
  dlc_status (*loadPath)(dlc_weights *weights, const char *path,
                         dlc_error *error);
  dlc_status (*loadMemory)(dlc_weights *weights, const void *file, size_t bytes,
                           dlc_error *error);
} DlcLoader;

/// Only the tables may refer to this: see DlcProgram.
extern const DlcLoader dlcLoader;

#endif // DLC_RUNTIME_LOADER_H
