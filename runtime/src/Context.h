//===- Context.h - Threads and memory to run a model with -----------------===//
//
// dlc.h documents these functions, as members of dlc_library.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_RUNTIME_CONTEXT_H
#define DLC_RUNTIME_CONTEXT_H

#include "dlc/Runtime/Program.h"

/// Refuses weights that belong to another program.
dlc_status dlcCreateContext(const DlcProgram *program, dlc_weights *weights,
                            int32_t threads, dlc_context **context,
                            dlc_error *error);
void dlcDestroyContext(dlc_context *context);

dlc_status dlcQuery(dlc_context *context, int32_t entry,
                    const dlc_tensor *inputs, dlc_tensor *outputs,
                    size_t *workspaceBytes, dlc_error *error);
dlc_status dlcSetWorkspace(dlc_context *context, void *memory, size_t bytes,
                           dlc_error *error);
dlc_status dlcSetSeed(dlc_context *context, uint64_t seed, dlc_error *error);
dlc_status dlcRegisterOperator(dlc_context *context, const char *opType,
                               dlc_operator_function function, void *userData,
                               dlc_error *error);
dlc_status dlcRun(dlc_context *context, int32_t entry, const dlc_tensor *inputs,
                  const dlc_tensor *outputs, dlc_error *error);

dlc_status dlcSetProfiling(dlc_context *context, int enabled, dlc_error *error);
const dlc_kernel_profile *dlcGetProfile(dlc_context *context, int32_t entry,
                                        int32_t kernel);

#endif // DLC_RUNTIME_CONTEXT_H
