//===- Check.cpp - A library against the reference interpreter ------------===//
//
// To find the node at fault, the model is cut off after one node and compiled
// again. Making many nodes outputs at once would undo the very fusions that are
// under suspicion.
//
//===----------------------------------------------------------------------===//

#include "Check.h"

#include "../Report.h"
#include "ChooseExtents.h"
#include "Cuts.h"
#include "SeededArrays.h"

#include "dlc/Formats/ArrayFile.h"
#include "dlc/Interpreter/Elements.h"
#include "dlc/Interpreter/Interpreter.h"
#include "dlc/Library/LoadedModel.h"
#include "dlc/NN/Signature.h"

#include "llvm/Support/Format.h"

using namespace dlc;
using mlir::func::FuncOp;

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

/// What a precision promises of a whole network.
static double getNetworkTolerance(FuncOp forward, Precision precision) {
  double tolerance = std::array{2e-5, 3e-4, 5e-2}[size_t(precision)];
  // A sum that is off by one bit of f32 may round to another float16.
  auto isFloat16 = [](Type type) {
    auto tensor = dyn_cast<nn::TensorType>(type);
    return tensor && tensor.getElementType().isF16();
  };
  forward.walk([&](Operation *op) {
    if (op->getNumOperands() != 0 &&
        llvm::any_of(op->getResultTypes(), isFloat16))
      tolerance = std::max(tolerance, 4e-3);
  });
  return tolerance;
}

static bool isReal(const Array &array) {
  return llvm::is_contained({DLC_FLOAT16, DLC_FLOAT32, DLC_FLOAT64},
                            array.dtype);
}

/// |actual - expected| / |expected|. Infinities and NaNs must be the same.
static double measureError(const Array &actual, const Array &expected) {
  if (actual.shape != expected.shape)
    return INFINITY;
  // The squares of doubles overflow, and those of floats may vanish.
  long double distance = 0, size = 0;
  std::vector<double> values = decodeElements(actual);
  for (auto [value, reference] :
       llvm::zip_equal(values, decodeElements(expected))) {
    if (std::isfinite(reference) && std::isfinite(value)) {
      distance += std::pow(static_cast<long double>(value) - reference, 2);
      size += std::pow(static_cast<long double>(reference), 2);
    } else if (value != reference &&
               !(std::isnan(value) && std::isnan(reference))) {
      return INFINITY;
    }
  }
  return distance == 0 ? 0 : double(std::sqrt(distance / size));
}

static bool hasNaN(const Array &array) {
  return llvm::any_of(decodeElements(array),
                      [](double value) { return std::isnan(value); });
}

//===----------------------------------------------------------------------===//
// Checking
//===----------------------------------------------------------------------===//

namespace {
class Checker {
public:
  Checker(Session &session, ModuleOp reference, const LibraryOptions &built,
          Precision precision)
      : session(session), reference(reference),
        forward(reference.lookupSymbol<FuncOp>(nn::forwardName)), built(built),
        realTolerance(getNetworkTolerance(forward, precision)) {}

  LogicalResult gatherWeights();
  /// Chooses the inputs, and returns the interpreter's outputs.
  FailureOr<std::vector<Array>> runReference(const std::string &inputPath);
  LogicalResult compare(ArrayRef<Array> expected);

private:
  double getTolerance(const Array &array) const {
    return isReal(array) ? realTolerance : 0;
  }
  void printInputs(StringRef origin);
  std::string writeWeights();
  FailureOr<std::vector<Array>> runLibrary(const std::string &path);
  FailureOr<std::vector<Array>> runCut(Value result);
  LogicalResult blameNode(Value output, double error, double tolerance);

  Session &session;
  ModuleOp reference;
  FuncOp forward;
  const LibraryOptions &built;
  double realTolerance;
  NamedArrays inputs, weights;
  std::string weightsFile;
};
} // namespace

LogicalResult Checker::gatherWeights() {
  if (session.getWeightsPath().empty()) {
    weights = seedWeights(forward);
    return success();
  }
  FailureOr<WeightStore> store = session.openWeights();
  if (failed(store))
    return failure();
  forward.walk([&](nn::WeightOp weight) {
    if (const Array *array = store->find(weight.getName()))
      weights[weight.getName()] = *array;
  });
  return success();
}

void Checker::printInputs(StringRef origin) {
  llvm::raw_ostream &stream = startReportLine(llvm::outs(), "check");
  stream << "on " << origin;
  for (unsigned index = 0; index < forward.getNumArguments(); ++index)
    if (const Array *input = inputs(nn::getInputName(forward, index)))
      stream << ' ' << input->name << '=' << formatShape(input->shape);
  if (session.getWeightsPath().empty() && !weights.empty())
    stream << ", with seeded weights";
  // The interpreter may take minutes.
  (stream << '\n').flush();
}

FailureOr<std::vector<Array>>
Checker::runReference(const std::string &inputPath) {
  if (!inputPath.empty()) {
    FailureOr<NamedArrays> given = readInputs(session, reference, inputPath);
    if (failed(given))
      return failure();
    inputs = std::move(*given);
    printInputs(inputPath + ":");
    return interpret(reference, inputs, weights);
  }

  std::optional<nn::ExtentValues> extents = chooseExtents(forward);
  if (!extents)
    return session.fail("--check found no run-time extents that the model "
                        "accepts; give them with --input or --check-inputs");
  inputs = seedInputs(forward, *extents, /*least=*/-1);
  printInputs("seeded inputs");
  FailureOr<std::vector<Array>> outputs = interpret(reference, inputs, weights);
  if (failed(outputs) || llvm::none_of(*outputs, hasNaN))
    return outputs;
  // The model may take a root or a logarithm of them.
  inputs = seedInputs(forward, *extents, /*least=*/0.01);
  return interpret(reference, inputs, weights);
}

/// Anew, since the runtime reads no archives and inflates nothing.
std::string Checker::writeWeights() {
  if (weightsFile.empty()) {
    std::vector<Array> arrays;
    for (const auto &[name, array] : weights)
      arrays.emplace_back(array).name = ("arg:" + name).str();
    weightsFile = built.workDirectory + "/weights.npz";
    writeNpz(weightsFile, arrays);
  }
  return weightsFile;
}

static dlc_tensor viewAsTensor(const Array &array) {
  dlc_tensor tensor = {const_cast<std::byte *>(array.bytes.data()),
                       array.dtype,
                       int32_t(array.shape.size()),
                       {}};
  llvm::copy(array.shape, tensor.shape);
  return tensor;
}

FailureOr<std::vector<Array>> Checker::runLibrary(const std::string &path) {
  try {
    LoadedModel model(path);
    if (!model.getWeights().empty())
      model.loadWeights(writeWeights());
    std::vector<dlc_tensor> sources;
    for (const dlc_tensor_info *info : model.getInputs())
      sources.push_back(viewAsTensor(inputs.at(info->name)));

    std::vector<dlc_tensor> results = model.query(sources).outputs;
    std::vector<Array> outputs(results.size());
    for (auto [output, result] : llvm::zip_equal(outputs, results)) {
      output.dtype = dlc_dtype(result.dtype);
      output.shape.assign(result.shape, result.shape + result.rank);
      output.adopt(
          std::vector<std::byte>(getByteSize(output.dtype, output.shape)));
      result = viewAsTensor(output);
    }
    model.run(sources, results);
    return outputs;
  } catch (const std::runtime_error &error) {
    return session.fail(Twine("cannot run the library: ") + error.what());
  }
}

FailureOr<std::vector<Array>> Checker::runCut(Value result) {
  mlir::OwningOpRef<ModuleOp> cut = cutAt(forward, result);
  LibraryOptions options = built;
  options.path = built.workDirectory + "/cut.so";
  if (failed(runStages(*cut, Stage::Plan)) ||
      failed(buildLibrary(session, *cut, options)))
    return failure();
  return runLibrary(options.path);
}

LogicalResult Checker::blameNode(Value output, double error, double tolerance) {
  // Further outputs change nothing in the interpreter, so it runs only once.
  SmallVector<Value> suspects = findNodeResultsBefore(output);
  FailureOr<std::vector<Array>> expected =
      interpret(*cutAt(forward, suspects), inputs, weights);
  if (failed(expected))
    return failure();

  FailureOr<Value> first = bisect(output, [&](Value value) -> FailureOr<bool> {
    FailureOr<std::vector<Array>> actual = runCut(value);
    if (failed(actual))
      return failure();
    const Array &wanted =
        (*expected)[llvm::find(suspects, value) - suspects.begin()];
    double measured = measureError(actual->front(), wanted);
    if (measured <= getTolerance(wanted))
      return false;
    error = measured;
    tolerance = getTolerance(wanted);
    return true;
  });
  if (failed(first))
    return failure();

  mlir::InFlightDiagnostic diagnostic = mlir::emitError(first->getLoc());
  diagnostic << llvm::formatv("this is the first node that differs from the "
                              "reference interpreter: its error is {0:e1}, and "
                              "the tolerance {1:e0}",
                              error, tolerance)
                    .str();
  diagnostic.attachNote()
      << "Either dlc compiles it wrongly, or it amplifies rounding errors, as "
         "a threshold, a sort or a cancellation can.";
  return diagnostic;
}

LogicalResult Checker::compare(ArrayRef<Array> expected) {
  FailureOr<std::vector<Array>> actual = runLibrary(built.path);
  if (failed(actual))
    return failure();
  std::vector<double> errors;
  std::optional<size_t> differing;
  for (auto [index, wanted] : llvm::enumerate(expected)) {
    double error = errors.emplace_back(measureError((*actual)[index], wanted));
    bool isWithin = error <= getTolerance(wanted);
    if (!isWithin && !differing)
      differing = index;
    startReportLine(llvm::outs(), "check") << llvm::format(
        "%s: error %.1e, %s %.0e%s\n", wanted.name.c_str(), error,
        isWithin ? "within" : "OUTSIDE", getTolerance(wanted),
        wanted.bytes.empty() ? " (it is empty)"
        : hasNaN(wanted)     ? " (the reference has NaNs)"
                             : "");
  }
  llvm::outs().flush();
  if (!differing)
    return success();
  return blameNode(forward.front().getTerminator()->getOperand(*differing),
                   errors[*differing], getTolerance(expected[*differing]));
}

FailureOr<mlir::OwningOpRef<ModuleOp>> dlc::copyReference(Session &session) {
  ModuleOp module = session.getModule();
  if (getStage(module) > Stage::Layout)
    return session.fail("--check needs the model before its algorithms are "
                        "chosen: at the stage 'layout' or earlier");
  FailureOr<Target> target = Target::get(module);
  if (failed(target) || failed(runStages(module, Stage::NN)))
    return failure();
  if (!runsHere(*target))
    return session.fail("--check runs the library, and this machine cannot run "
                        "code for " +
                        target->getBaseline());
  return mlir::OwningOpRef<ModuleOp>(module.clone());
}

LogicalResult dlc::checkLibrary(Session &session, ModuleOp reference,
                                const LibraryOptions &built,
                                const std::string &inputPath) {
  FailureOr<Target> target = Target::get(reference);
  if (failed(target))
    return failure();
  try {
    Checker checker(session, reference, built, target->precision);
    if (failed(checker.gatherWeights()))
      return failure();
    FailureOr<std::vector<Array>> expected = checker.runReference(inputPath);
    return failure(failed(expected) || failed(checker.compare(*expected)));
  } catch (const std::bad_alloc &) {
    return session.fail("--check ran out of memory; try smaller inputs");
  }
}
