//===- BuildLibrary.h - From a plan to a linked library -------------------===//

#ifndef DLC_LIB_DRIVER_BUILDLIBRARY_H
#define DLC_LIB_DRIVER_BUILDLIBRARY_H

#include "dlc/Backend/Backend.h"
#include "dlc/Driver/Session.h"

namespace dlc {

struct LibraryOptions {
  std::string name, path;
  /// A folder for intermediate files, from which code may be run.
  std::string workDirectory;
  bool sanitizeThreads = false;
  /// Leaves the weights to be loaded at run time, even if there is a file.
  bool loadsWeights = false;
};

/// Whether this machine can run code for `target`.
bool runsHere(const Target &target);

/// Takes a module from the stage 'plan' to a library, and returns
/// the tables that describe it. The module is used up.
FailureOr<Program> buildLibrary(Session &session, ModuleOp module,
                                const LibraryOptions &options);

} // namespace dlc

#endif // DLC_LIB_DRIVER_BUILDLIBRARY_H
