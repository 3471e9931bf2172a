//===- Guarded.c - Runs a model between guard pages -----------------------===//
//
// Usage: guarded THREADS LIBRARY INPUTS > OUTPUTS
//
// Memory cannot touch a guard page at both ends unless it fills whole pages, so
// the model runs twice. Outputs and workspace start with other contents each
// time: a kernel that reads what nothing wrote makes the results differ.
//
//===----------------------------------------------------------------------===//

#include "Host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum Placement { StartAtGuard, EndAtGuard } Placement;

/// Wide enough to catch an access that is off by a row.
enum { GuardBytes = 1 << 20 };

/// A read-only copy of `contents`, or without it, writable memory.
static void *mapGuarded(size_t bytes, const void *contents,
                        Placement placement) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t usable = (bytes + page - 1) / page * page;
  char *mapping = mmap(NULL, GuardBytes + usable + GuardBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(mapping != MAP_FAILED, "cannot map memory");
  char *pages = mapping + GuardBytes;
  char *memory = placement == StartAtGuard ? pages : pages + usable - bytes;
  mprotect(pages, usable, PROT_READ | PROT_WRITE);
  // As floats, these bytes are 0 and NaN.
  memset(pages, placement == StartAtGuard ? 0 : 0xff, usable);
  if (contents) {
    memcpy(memory, contents, bytes);
    mprotect(pages, usable, PROT_READ);
  }
  return memory;
}

static dlc_tensor *runGuarded(const Model *model, dlc_context *context,
                              Placement placement) {
  const dlc_library *library = model->library;
  dlc_tensor *inputs = calloc(model->entry->num_inputs, sizeof *inputs);
  for (int32_t i = 0; i < model->entry->num_inputs; ++i) {
    inputs[i] = model->inputs[i];
    inputs[i].data =
        mapGuarded(countBytes(&inputs[i]), inputs[i].data, placement);
  }

  dlc_error error;
  size_t bytes = 0;
  dlc_tensor *outputs = calloc(model->entry->num_outputs, sizeof *outputs);
  check(library->query(context, DLC_FORWARD, inputs, outputs, &bytes, &error),
        &error);
  for (int32_t i = 0; i < model->entry->num_outputs; ++i)
    outputs[i].data = mapGuarded(countBytes(&outputs[i]), NULL, placement);

  // In a workspace that ends at a page, aligning takes up all the slack, and
  // the arena's last cache line ends there too.
  void *workspace = mapGuarded(bytes, NULL, placement);
  check(library->set_workspace(context, workspace, bytes, &error), &error);
  check(library->set_seed(context, 0, &error), &error);
  check(library->run(context, DLC_FORWARD, inputs, outputs, &error), &error);
  free(inputs);
  return outputs;
}

int main(int argc, char **argv) {
  require(argc == 4, "usage: guarded THREADS LIBRARY INPUTS > OUTPUTS");
  Model model = openModel(argv[2], argv[3]);
  dlc_error error;
  dlc_context *context;
  check(model.library->create_context(model.weights,
                                      (int32_t)strtol(argv[1], NULL, 10),
                                      &context, &error),
        &error);

  dlc_tensor *first = runGuarded(&model, context, StartAtGuard);
  dlc_tensor *second = runGuarded(&model, context, EndAtGuard);
  for (int32_t i = 0; i < model.entry->num_outputs; ++i) {
    require(memcmp(first[i].data, second[i].data, countBytes(&first[i])) == 0,
            "an output depends on where memory lies, or on its old contents");
    writeTensor(stdout, model.entry->outputs[i]->name, &first[i]);
  }
  model.library->destroy_context(context);
  return 0;
}
