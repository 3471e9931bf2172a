//===- Report.cpp - What dlc says about a library -------------------------===//

#include "Report.h"

#include "dlc/Backend/Backend.h"
#include "dlc/Formats/Array.h"
#include "dlc/NN/Signature.h"
#include "dlc/Plan/PlanDialect.h"

#include <nlohmann/json.hpp>

using namespace dlc;
using Json = nlohmann::ordered_json;

llvm::raw_ostream &dlc::startReportLine(llvm::raw_ostream &stream,
                                        StringRef label) {
  return stream << llvm::left_justify(label, 11);
}

Report::Report(ModuleOp module) : weightBytes(WeightLayout(module).bytes) {
  Operation *forward = module.lookupSymbol(nn::forwardName);
  auto getBytes = [&](StringRef name) {
    auto bytes = forward->getAttrOfType<mlir::IntegerAttr>(name);
    return bytes ? std::optional(bytes.getInt()) : std::nullopt;
  };
  arenaBytes = getBytes(plan::arenaBytesAttr);
  peakLiveBytes = getBytes(plan::peakLiveBytesAttr);
}

static std::string formatBytes(int64_t bytes) {
  if (bytes < 10'000)
    return std::to_string(bytes) + " bytes";
  if (bytes < 1'000'000)
    return std::to_string(bytes / 1000) + " kB";
  return llvm::formatv("{0:F1} MB", double(bytes) / 1e6);
}

std::string Report::describeWeights() const {
  if (!program.prepare)
    return weightsPath.empty()
               ? "none"
               : weightsPath + " (" + formatBytes(weightBytes) + ")";
  size_t count = program.prepare->entry.inputs.size();
  return llvm::formatv("loaded at run time ({0} array{1}, {2}); {3}", count,
                       count == 1 ? "" : "s", formatBytes(weightBytes),
                       weightsPath.empty()
                           ? "no weights file lies beside the model"
                           : "shapes and types from " + weightsPath);
}

void Report::print(llvm::raw_ostream &stream) const {
  auto startLine = [&](StringRef label) -> llvm::raw_ostream & {
    return startReportLine(stream, label);
  };
  auto printTensors = [&](StringRef label, ArrayRef<ProgramTensor> tensors) {
    for (const ProgramTensor &tensor : tensors)
      startLine(label) << tensor.name << ": " << getDtypeName(tensor.dtype)
                       << " (" << llvm::join(tensor.extents, ", ") << ")"
                       << (tensor.flags & DLC_TENSOR_FLATTENED
                               ? ", or any shape that flattens to it\n"
                               : "\n");
  };
  startLine("weights") << describeWeights() << '\n';
  for (const std::string &opType : program.getOperators())
    startLine("operator") << opType << ": the application must register it\n";
  printTensors("input", program.entries.front().inputs);
  printTensors("output", program.entries.front().outputs);
  startLine("precision") << program.precision << '\n';
  startLine("cpu") << program.cpu << '\n';
  startLine("memory") << (arenaBytes ? formatBytes(*arenaBytes)
                                     : "depends on the run-time extents")
                      << '\n';
}

std::string Report::toJson() const {
  auto describe = [](ArrayRef<ProgramTensor> tensors) {
    Json list = Json::array();
    for (const ProgramTensor &tensor : tensors)
      list.push_back({{"name", tensor.name},
                      {"dtype", getDtypeName(tensor.dtype)},
                      {"shape", tensor.extents}});
    return list;
  };
  auto orNull = [](std::optional<int64_t> bytes) {
    return bytes ? Json(*bytes) : Json();
  };
  const ProgramEntry &forward = program.entries.front();
  Json kernels = Json::array();
  for (const ProgramLaunch &launch : forward.launches)
    kernels.push_back(
        {{"nodes", launch.nodes}, {"algorithm", launch.algorithm}});
  Json report = {{"name", program.name},
                 {"cpu", program.cpu},
                 {"precision", program.precision},
                 {"weights", weightsPath},
                 {"weight_bytes", weightBytes},
                 {"runtime_weights",
                  program.prepare ? describe(program.prepare->entry.inputs)
                                  : Json::array()},
                 {"operators", program.getOperators()},
                 {"arena_bytes", orNull(arenaBytes)},
                 {"peak_live_bytes", orNull(peakLiveBytes)},
                 {"inputs", describe(forward.inputs)},
                 {"outputs", describe(forward.outputs)},
                 {"kernels", kernels}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}
