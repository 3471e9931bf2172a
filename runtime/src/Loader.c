//===- Loader.c - Weights that come from a file ---------------------------===//
//
// Does at load what the compiler does for weights that it has at hand: runs
// @prepare on the file's arrays, as any entry is run, and keeps the results.
//
//===----------------------------------------------------------------------===//

#include "Loader.h"

#include "Context.h"
#include "Cpu.h"
#include "Error.h"
#include "Tensor.h"
#include "Weights.h"
#include "reader/Reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/// What one load works with. Starts as zeros.
typedef struct Load {
  const dlc_entry_info *signature;
  DlcArraySet arrays;
  /// The inputs of @prepare, then its outputs.
  dlc_tensor *tensors;
  /// For each input, its own memory, unless it can be read from the file.
  void **decoded;
} Load;

static dlc_tensor makeTensor(const dlc_tensor_info *info, const void *data) {
  dlc_tensor tensor = {(void *)data, info->dtype, info->rank, {0}};
  memcpy(tensor.shape, info->shape, info->rank * sizeof *info->shape);
  return tensor;
}

static const DlcStoredArray *getArray(const Load *load, int32_t input) {
  const char *name = load->signature->inputs[input]->name;
  return dlcLookUpArray(load->arrays, name, strlen(name));
}

static dlc_status checkAllAreFound(const Load *load, dlc_error *error) {
  int32_t count = load->signature->num_inputs, numMissing = 0;
  const char *first = NULL;
  for (int32_t i = 0; i < count; ++i)
    if (!getArray(load, i)->isFound && numMissing++ == 0)
      first = getArray(load, i)->name;
  if (numMissing == 0)
    return DLC_OK;
  if (numMissing == 1)
    return dlcFail(error, DLC_BAD_WEIGHTS, "it lacks the weight '%s'", first);
  return dlcFail(error, DLC_BAD_WEIGHTS,
                 "it lacks %d of the model's %d weights, such as '%s'",
                 numMissing, count, first);
}

static dlc_status bindInput(Load *load, int32_t input, dlc_error *error) {
  const DlcStoredArray *array = getArray(load, input);
  dlc_tensor *tensor = &load->tensors[input];
  *tensor = makeTensor(load->signature->inputs[input], array->values.data);
  dlc_tensor stored = {NULL, tensor->dtype, array->rank, {0}};
  memcpy(stored.shape, array->shape, sizeof stored.shape);
  if (!dlcHaveSameForm(tensor, &stored))
    return dlcFail(error, DLC_BAD_WEIGHTS, "it has shape %s, but must have %s",
                   dlcFormatShape(&stored).text, dlcFormatShape(tensor).text);
  DLC_TRY(dlcCheckType(array, tensor->dtype, error));
  if (dlcIsDecoded(array, tensor->dtype))
    return DLC_OK;

  tensor->data = load->decoded[input] = calloc(dlcCountBytes(tensor) + 1, 1);
  if (!tensor->data)
    return dlcFailOutOfMemory(error);
  // Conversions round as they would in a kernel.
  DlcFloatMode callersMode = dlcEnterKernelFloatMode();
  dlc_status status = dlcDecodeArray(array, tensor->dtype, tensor->data, error);
  dlcSetFloatMode(callersMode);
  return status;
}

static dlc_status bindInputs(Load *load, const void *file, size_t bytes,
                             dlc_error *error) {
  const dlc_entry_info *signature = load->signature;
  size_t count = load->arrays.count = (size_t)signature->num_inputs;
  load->arrays.arrays = calloc(count + 1, sizeof(DlcStoredArray));
  load->decoded = calloc(count + 1, sizeof(void *));
  load->tensors =
      calloc(count + signature->num_outputs + 1, sizeof(dlc_tensor));
  if (!load->arrays.arrays || !load->decoded || !load->tensors)
    return dlcFailOutOfMemory(error);

  for (size_t i = 0; i < count; ++i)
    load->arrays.arrays[i].name = signature->inputs[i]->name;
  DLC_TRY(dlcFindArrays(file, bytes, load->arrays, error));
  DLC_TRY(checkAllAreFound(load, error));
  for (int32_t i = 0; i < signature->num_inputs; ++i) {
    dlc_status status = bindInput(load, i, error);
    if (status != DLC_OK)
      return dlcPrefixError(error, status, "weight '%s'",
                            signature->inputs[i]->name);
  }
  return DLC_OK;
}

static dlc_status runPrepare(const Load *load, dlc_weights *weights,
                             dlc_error *error) {
  const DlcProgram *program = weights->program;
  // As with stored weights, a vector may be loaded from any of their addresses.
  size_t bytes = program->weightBytes + DLC_BUFFER_ALIGNMENT;
  if (dlcReserveWorkspace(&weights->prepared, bytes, NULL) != DLC_OK)
    return dlcFail(error, DLC_OUT_OF_MEMORY,
                   "cannot allocate %zu bytes for the weights", bytes);
  weights->bytes = weights->prepared.memory;
  dlc_tensor *outputs = load->tensors + load->signature->num_inputs;
  for (int32_t i = 0; i < load->signature->num_outputs; ++i)
    outputs[i] = makeTensor(load->signature->outputs[i],
                            weights->bytes + program->weightOffsets[i]);

  dlc_weights *none;
  DLC_TRY(dlcCreateWeights(program->prepare, &none, error));
  dlc_context *context;
  dlc_status status =
      dlcCreateContext(program->prepare, none, /*threads=*/1, &context, error);
  if (status == DLC_OK)
    status = dlcRun(context, 0, load->tensors, outputs, error);
  dlcDestroyContext(context);
  dlcReleaseWeights(none);
  return status;
}

static dlc_status loadMemory(dlc_weights *weights, const void *file,
                             size_t bytes, dlc_error *error) {
  Load load = {.signature = weights->program->prepare->signatures[0]};
  dlc_status status = bindInputs(&load, file, bytes, error);
  if (status == DLC_OK)
    status = runPrepare(&load, weights, error);
  for (size_t i = 0; load.decoded && i < load.arrays.count; ++i)
    free(load.decoded[i]);
  free(load.decoded);
  free(load.tensors);
  free(load.arrays.arrays);
  return status;
}

static dlc_status failSystemCall(dlc_error *error) {
  return dlcFail(error, DLC_SYSTEM_ERROR, "%s", strerror(errno));
}

/// Reads from the file's start until it ends or `*bytes` are read.
static dlc_status readUpTo(int descriptor, char *buffer, size_t *bytes,
                           dlc_error *error) {
  for (size_t done = 0; done < *bytes;) {
    ssize_t count =
        pread(descriptor, buffer + done, *bytes - done, (off_t)done);
    if (count > 0)
      done += (size_t)count;
    else if (count == 0)
      *bytes = done;
    else if (errno != EINTR)
      return failSystemCall(error);
  }
  return DLC_OK;
}

/// The file is read, not mapped: a mapping would raise SIGBUS if a training run
/// wrote the file anew meanwhile.
static dlc_status loadDescriptor(dlc_weights *weights, int descriptor,
                                 dlc_error *error) {
  char start[64];
  size_t bytes = sizeof start;
  DLC_TRY(readUpTo(descriptor, start, &bytes, error));
  DLC_TRY(dlcCheckFormat(start, bytes, error));
  off_t size = lseek(descriptor, 0, SEEK_END);
  if (size < 0)
    return failSystemCall(error);

  bytes = (size_t)size;
  DlcWorkspace contents = {0};
  DLC_TRY(dlcReserveWorkspace(&contents, bytes, error));
  dlc_status status = readUpTo(descriptor, contents.memory, &bytes, error);
  if (status == DLC_OK)
    status = loadMemory(weights, contents.memory, bytes, error);
  dlcReleaseWorkspace(&contents);
  return status;
}

static dlc_status loadPath(dlc_weights *weights, const char *path,
                           dlc_error *error) {
  // Opening a pipe would otherwise wait for a writer.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return failSystemCall(error);
  dlc_status status = loadDescriptor(weights, descriptor, error);
  close(descriptor);
  return status;
}

const DlcLoader dlcLoader = {loadPath, loadMemory};
