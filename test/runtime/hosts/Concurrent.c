//===- Concurrent.c - Runs two models from eight threads ------------------===//
//
// Usage: concurrent LIBRARY INPUTS LIBRARY INPUTS [--race]
//
// Each thread must get the bits of a run on one thread. With --race they all
// write the same outputs, which shows that ThreadSanitizer sees the kernels.
//
//===----------------------------------------------------------------------===//

#include "Host.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { NumModels = 2, NumThreads = 8, NumRounds = 5 };

static Model models[NumModels];
static dlc_tensor *expected[NumModels];
static bool shouldRace;
static pthread_barrier_t roundStart;

static dlc_context *createContext(const Model *model, int32_t threads) {
  dlc_error error;
  dlc_context *context;
  check(
      model->library->create_context(model->weights, threads, &context, &error),
      &error);
  return context;
}

static dlc_tensor *allocateOutputs(const Model *model, dlc_context *context) {
  dlc_error error;
  dlc_tensor *outputs = calloc(model->entry->num_outputs, sizeof *outputs);
  check(model->library->query(context, DLC_FORWARD, model->inputs, outputs,
                              NULL, &error),
        &error);
  for (int32_t i = 0; i < model->entry->num_outputs; ++i)
    outputs[i].data = malloc(countBytes(&outputs[i]));
  return outputs;
}

static void run(const Model *model, dlc_context *context,
                const dlc_tensor *outputs) {
  dlc_error error;
  check(
      model->library->run(context, DLC_FORWARD, model->inputs, outputs, &error),
      &error);
}

static void runAndCompare(size_t which, int32_t threads) {
  const Model *model = &models[which];
  dlc_context *context = createContext(model, threads);
  dlc_tensor *outputs =
      shouldRace ? expected[which] : allocateOutputs(model, context);
  for (int round = 0; round < NumRounds; ++round) {
    // The sanitizer misses a race between threads that happen to run one after
    // the other, or of which one is far ahead.
    if (shouldRace)
      pthread_barrier_wait(&roundStart);
    run(model, context, outputs);
    for (int32_t i = 0; !shouldRace && i < model->entry->num_outputs; ++i) {
      size_t bytes = countBytes(&outputs[i]);
      require(memcmp(outputs[i].data, expected[which][i].data, bytes) == 0,
              "a thread got other bits");
      memset(outputs[i].data, 0xff, bytes);
    }
  }
  model->library->destroy_context(context);
}

static void *runThread(void *argument) {
  size_t index = *(const size_t *)argument;
  for (size_t turn = 0; turn < NumModels; ++turn)
    runAndCompare((index + turn) % NumModels, (int32_t)(1 + index % 3));
  return NULL;
}

int main(int argc, char **argv) {
  require(argc >= 5,
          "usage: concurrent LIBRARY INPUTS LIBRARY INPUTS [--race]");
  shouldRace = argc > 5;
  for (int i = 0; i < NumModels; ++i) {
    models[i] = openModel(argv[1 + 2 * i], argv[2 + 2 * i]);
    dlc_context *context = createContext(&models[i], 1);
    expected[i] = allocateOutputs(&models[i], context);
    run(&models[i], context, expected[i]);
    models[i].library->destroy_context(context);
  }

  pthread_barrier_init(&roundStart, NULL, NumThreads);
  pthread_t threads[NumThreads];
  size_t numbers[NumThreads];
  for (size_t i = 0; i < NumThreads; ++i) {
    numbers[i] = i;
    require(pthread_create(&threads[i], NULL, runThread, &numbers[i]) == 0,
            "cannot start a thread");
  }
  for (size_t i = 0; i < NumThreads; ++i)
    pthread_join(threads[i], NULL);
  puts("all threads agree");
  return 0;
}
