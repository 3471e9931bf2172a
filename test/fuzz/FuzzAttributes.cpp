//===- FuzzAttributes.cpp - Fuzzes the parsers of attributes and options --===//
//
// The input is "NAME\nVALUE". VALUE is read as each type, and as an --input.
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"

#include "dlc/Import/Attributes.h"
#include "dlc/Import/ImportModel.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace dlc;

/// A context never frees a string, so it is replaced now and then.
static MLIRContext &getContext() {
  static std::optional<MLIRContext> context;
  static unsigned numUses = 0;
  if (numUses++ % 10'000 == 0)
    context.emplace(MLIRContext::Threading::DISABLED);
  return *context;
}

static void checkIntegers(StringRef text) {
  Ints values, again;
  if (!parseLiteral(text, values))
    return;
  for (int64_t value : values)
    fuzz::require(value >= -maxElements && value <= maxElements,
                  "an integer is at most 2^40");
  std::string printed = llvm::join(llvm::map_range(values, llvm::itostr), ",");
  fuzz::require(parseLiteral("(" + printed + ")", again) && again == values,
                "a tuple that is printed reads back");
}

template <typename... Types>
static void readAsEach(Attributes &attributes, StringRef name) {
  auto attempt = [](function_ref<void()> read) {
    try {
      read();
    } catch (const ImportError &error) {
      fuzz::require(*error.what() != '\0', "a refusal has a message");
    }
  };
  (attempt([&] { attributes.get<Types>(name); }), ...);
  attempt([&] { attributes.getPositive(name); });
  attempt([&] { attributes.getChoice(name, {"max", "avg"}); });
  attempt([&] { attributes.checkAllRead(); });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto [name, value] =
      StringRef(reinterpret_cast<const char *>(data), size).split('\n');
  if (name.empty())
    return -1;
  checkIntegers(value);

  Builder builder(&getContext());
  Attributes attributes(builder.getDictionaryAttr(
      builder.getNamedAttr(name, builder.getStringAttr(value))));
  readAsEach<bool, int64_t, double, StringRef, Ints, Floats, OptionalInts>(
      attributes, "kernel");

  ImportOptions options;
  options.inputs = {value.str()};
  llvm::consumeError(checkUsage(options));
  return 0;
}
