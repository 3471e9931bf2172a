//===- Library.c - The table that a model library exports -----------------===//

#include "Context.h"
#include "Weights.h"

/// The root of the tables that the compiler writes.
extern const DlcProgram dlcProgram __attribute__((visibility("hidden")));

static dlc_status createWeights(dlc_weights **weights, dlc_error *error) {
  return dlcCreateWeights(&dlcProgram, weights, error);
}

static dlc_status createContext(dlc_weights *weights, int32_t threads,
                                dlc_context **context, dlc_error *error) {
  return dlcCreateContext(&dlcProgram, weights, threads, context, error);
}

static dlc_library library = {
    .api_version = DLC_API_VERSION,
    .create_weights = createWeights,
    .destroy_weights = dlcReleaseWeights,
    .create_context = createContext,
    .destroy_context = dlcDestroyContext,
    .query = dlcQuery,
    .set_workspace = dlcSetWorkspace,
    .run = dlcRun,
    .set_profiling = dlcSetProfiling,
    .get_profile = dlcGetProfile,
    .set_seed = dlcSetSeed,
};

__attribute__((constructor)) static void describeProgram(void) {
  library.num_entries = (int32_t)dlcProgram.numEntries;
  library.name = dlcProgram.name;
  library.cpu = dlcProgram.cpu;
  library.precision = dlcProgram.precision;
  library.entries = dlcProgram.signatures;
}

/// The linker exports this as NAME_model and as dlc_model. Nothing in here
/// goes through those names, so another library's cannot take their place.
const dlc_library *dlcGetLibrary(void) { return &library; }
