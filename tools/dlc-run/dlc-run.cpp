//===- dlc-run.cpp - Runs, times and describes a model library ------------===//

#include "Arrays.h"
#include "Inputs.h"
#include "Options.h"
#include "Reports.h"
#include "dlc/Formats/ArrayFile.h"
#include "dlc/Library/LoadedModel.h"

#include <chrono>
#include <functional>
#include <iostream>

using namespace dlc;

static double measureSeconds(const std::function<void()> &action) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  action();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The time of each of `runs` runs, or if that is 0, of a second's worth.
static std::vector<double> measureRuns(const std::function<void()> &run,
                                       size_t runs) {
  constexpr size_t fewestRuns = 5;
  std::vector<double> seconds;
  double total = 0;
  while (runs ? seconds.size() < runs
              : seconds.size() < fewestRuns || total < 1)
    total += seconds.emplace_back(measureSeconds(run));
  return seconds;
}

static std::vector<Array> allocateOutputs(const LoadedModel &model,
                                          std::span<const dlc_tensor> forms) {
  std::vector<Array> outputs;
  outputs.reserve(forms.size());
  for (size_t i = 0; i < forms.size(); ++i)
    outputs.push_back(allocateArray(model.getOutputs()[i]->name,
                                    static_cast<dlc_dtype>(forms[i].dtype),
                                    std::span(forms[i].shape, forms[i].rank)));
  return outputs;
}

static void runModel(LoadedModel &model, const RunOptions &options) {
  if (options.paramsFile)
    model.loadWeights(*options.paramsFile);
  else if (!model.getWeights().empty())
    throw ModelError("the library was compiled without its weights; name a "
                     "file of them with --params");
  std::vector<Array> inputs = gatherInputs(model.getInputs(), options);
  std::vector<dlc_tensor> inputTensors = toTensors(inputs);
  model.setSeed(options.seed);
  LoadedModel::Needs needs = model.query(inputTensors);
  std::vector<Array> outputs = allocateOutputs(model, needs.outputs);
  std::vector<dlc_tensor> outputTensors = toTensors(outputs);
  std::function<void()> run = [&] { model.run(inputTensors, outputTensors); };

  double firstRunSeconds = measureSeconds(run);
  if (options.outputFile)
    writeNpz(*options.outputFile, outputs);
  if (!options.bench && !options.profile)
    for (const Array &output : outputs)
      std::cout << output.name << ": " << summarize(output) << '\n';
  if (options.bench)
    printLatency(measureRuns(run, options.runs), firstRunSeconds,
                 needs.workspaceBytes);
  if (options.profile) {
    model.startProfiling();
    measureRuns(run, options.runs);
    printProfile(model.getProfile());
  }
}

static bool asksForRun(const RunOptions &options) {
  return !options.info || options.bench || options.profile ||
         options.outputFile || !options.inputFiles.empty() ||
         !options.seededInputs.empty();
}

int main(int argc, char **argv) {
  try {
    RunOptions options = parseOptions({argv + 1, argv + argc});
    if (options.help) {
      std::cout << usage;
      return 0;
    }
    LoadedModel model(options.library, options.threads);
    if (options.info)
      printSignature(model);
    if (asksForRun(options))
      runModel(model, options);
    return 0;
  } catch (const UsageError &error) {
    std::cerr << "dlc-run: error: " << error.what() << "\n\n" << usage;
    return 2;
  } catch (const std::bad_alloc &) {
    std::cerr << "dlc-run: error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "dlc-run: error: " << error.what() << '\n';
  }
  return 1;
}
