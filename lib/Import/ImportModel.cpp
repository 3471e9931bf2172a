//===- ImportModel.cpp - From a model's files to the sym dialect ----------===//

#include "dlc/Import/ImportModel.h"

#include "CustomOption.h"
#include "MXNet/BuildGraph.h"
#include "MXNet/Checkpoint.h"
#include "MXNet/CustomNodes.h"
#include "MXNet/Selection.h"
#include "MXNet/Upgrade.h"

using namespace mlir;
using namespace dlc;

llvm::Error dlc::checkUsage(const ImportOptions &options) {
  try {
    for (const InputOption &input : parseInputOptions(options.inputs))
      if (llvm::is_contained(options.weights, input.name))
        refuse("'{0}' is given to both --input and --weight", input.name);
    llvm::for_each(options.customs, splitCustomOption);
    if (llvm::is_contained(options.weights, ""))
      refuse("--weight needs a variable's name");
    if (llvm::is_contained(options.outputs, ""))
      refuse("--output needs a node's name");
  } catch (const ImportError &error) {
    return llvm::createStringError(Twine(error.what()));
  }
  return llvm::Error::success();
}

static ImportedModel importMXNet(MLIRContext &context, ImportOptions options) {
  using namespace mxnet;
  options.modelPath = findSymbolFile(options.modelPath);
  Symbol symbol = readSymbolFile(context, options.modelPath);
  symbol.forEachGraph([&](Symbol &graph) { upgrade(context, graph); });
  declareCustomNodes(context, symbol, options.customs);
  if (options.poolingRoundsUp)
    restoreOldPooling(context, symbol);

  dropLabels(symbol);
  std::vector<Edge> outputs = selectOutputs(symbol, options.outputs);
  std::vector<uint32_t> nodes = sortNeededNodes(symbol, outputs);
  checkOperatorsAreKnown(symbol, nodes);
  checkCustomNodesAreDeclared(symbol, nodes);

  ImportedModel model;
  model.symbolPath = options.modelPath;
  model.mayPredatePoolingChange =
      !options.poolingRoundsUp && mayPredatePoolingChange(symbol);
  model.paramsPath = options.paramsPath.empty()
                         ? findWeightsFile(options.modelPath)
                         : options.paramsPath;
  llvm::StringMap<Variable> variables =
      describeVariables(context, symbol, nodes, options, model.paramsPath);

  model.module = ModuleOp::create(UnknownLoc::get(&context));
  buildGraph(*model.module, symbol, nodes, outputs, variables);
  return model;
}

FailureOr<ImportedModel> dlc::importModel(MLIRContext &context,
                                          const ImportOptions &options) {
  context.loadDialect<sym::SymDialect>();
  Location location = UnknownLoc::get(&context);
  try {
    return importMXNet(context, options);
  } catch (const ImportError &error) {
    if (error.node)
      location = NameLoc::get(StringAttr::get(&context, *error.node));
    return emitError(location, error.what());
  } catch (const std::runtime_error &error) {
    return emitError(location, error.what());
  }
}
