//===- FuzzAttributes.cpp - Fuzzes the parsers of attributes and options --===//
//
// The input is a byte that chooses the reader, and then "NAME\nVALUE". Trying
// every reader on each input would spend all the time on exceptions.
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

template <typename T>
static void readAs(Attributes &attributes) {
  attributes.get<T>("kernel");
}

static void readAttribute(uint8_t choice, StringRef name, StringRef value) {
  static constexpr void (*readers[])(Attributes &) = {
      readAs<bool>,
      readAs<int64_t>,
      readAs<double>,
      readAs<Ints>,
      readAs<Floats>,
      readAs<OptionalInts>,
      [](Attributes &all) { all.getPositive("kernel", 1); },
      [](Attributes &all) { all.getChoice("kernel", {"max", "avg"}); }};
  Builder builder(&getContext());
  Attributes attributes(builder.getDictionaryAttr(
      builder.getNamedAttr(name, builder.getStringAttr(value))));
  try {
    readers[choice % std::size(readers)](attributes);
    attributes.checkAllRead();
  } catch (const ImportError &error) {
    fuzz::require(*error.what() != '\0', "a refusal has a message");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto [name, value] = StringRef(reinterpret_cast<const char *>(data), size)
                           .substr(1)
                           .split('\n');
  if (name.empty())
    return -1;
  checkIntegers(value);
  if (data[0] != 'i') {
    readAttribute(data[0], name, value);
    return 0;
  }
  ImportOptions options;
  options.inputs = {value.str()};
  llvm::consumeError(checkUsage(options));
  return 0;
}
