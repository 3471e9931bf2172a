//===- FuzzSymbol.cpp - Fuzzes a symbol file, up to the nn dialect --------===//
//
// The input is a symbol file, and then any number of lines that each give
// one --input, --output or --custom.
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"

#include "dlc/Import/ImportModel.h"
#include "dlc/Passes/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

#include <random>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;
using namespace dlc;

/// The path of a file in memory that holds `text`.
static std::string writeInMemory(StringRef text) {
  static int descriptor = memfd_create("symbol", 0);
  fuzz::require(ftruncate(descriptor, 0) == 0 &&
                    pwrite(descriptor, text.data(), text.size(), 0) ==
                        std::ssize(text),
                "the input can be written");
  return "/proc/self/fd/" + std::to_string(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SmallVector<StringRef> parts;
  StringRef(reinterpret_cast<const char *>(data), size).split(parts, "\n--");
  ImportOptions options;
  options.modelPath = writeInMemory(parts.front());
  for (StringRef line : llvm::drop_begin(parts)) {
    auto [flag, value] = line.split(' ');
    (flag == "custom"   ? options.customs
     : flag == "output" ? options.outputs
                        : options.inputs)
        .push_back(value.str());
  }
  options.poolingRoundsUp = size % 8 == 0;

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  bool hasMessage = false;
  context.getDiagEngine().registerHandler(
      [&](Diagnostic &) { hasMessage = true; });
  PassManager manager(&context);
  manager.addPass(createInferShapes());
  FailureOr<ImportedModel> model = importModel(context, options);
  if (failed(model) || failed(manager.run(*model->module)))
    fuzz::require(hasMessage, "a refusal has a message");
  return 0;
}

/// The ranges in `text` that hold a run of digits, or a string after a colon.
static SmallVector<StringRef> findValues(StringRef text, bool wantsStrings) {
  SmallVector<StringRef> values;
  while (!text.empty()) {
    text = wantsStrings ? text.split(":\"").second
                        : text.drop_until(llvm::isDigit);
    values.push_back(wantsStrings ? text.substr(0, text.find('"'))
                                  : text.take_while(llvm::isDigit));
    text = text.drop_front(values.back().size());
  }
  return values;
}

/// Nearly every change of bytes breaks the JSON, and so never reaches a
/// converter. Most changes here replace a whole value instead.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  static constexpr StringRef numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "4",
                                          "5",
                                          "7",
                                          "16",
                                          "17",
                                          "-1",
                                          "-2",
                                          "-3",
                                          "-4",
                                          "65536",
                                          "2147483647",
                                          "4294967296",
                                          "1099511627776",
                                          "-1099511627776"};
  static constexpr StringRef literals[] = {
      "None",   "True",    "False",     "()",        "(0,)", "(-1,)",
      "(1, 1)", "(0, 0)",  "(1, 2, 3)", "(None, 1)", "0",    "-1",
      "0.5",    "1e300",   "nan",       "-inf",      "int8", "int64",
      "bool",   "float16", "null",      ""};
  std::minstd_rand random(seed);
  auto pick = [&](ArrayRef<StringRef> choices) {
    return choices[random() % choices.size()];
  };
  StringRef text(reinterpret_cast<const char *>(data), size);
  unsigned kind = random() % 8;
  if (kind < 2 || text.empty())
    return LLVMFuzzerMutate(data, size, maxSize);

  bool wantsStrings = kind >= 5;
  SmallVector<StringRef> values = findValues(text, wantsStrings);
  StringRef old = pick(values);
  if (!old.data())
    return LLVMFuzzerMutate(data, size, maxSize);
  StringRef replacement = !wantsStrings ? pick(numbers)
                          : kind == 7   ? pick(values)
                                        : pick(literals);
  std::string changed = text.str().replace(old.data() - text.data(), old.size(),
                                           replacement.str());
  return changed.copy(reinterpret_cast<char *>(data), maxSize);
}
