//===- CustomOption.cpp - The text of --custom ----------------------------===//

#include "CustomOption.h"
#include "InputOption.h"
#include "dlc/Import/ImportError.h"
#include "llvm/Support/GlobPattern.h"

using namespace dlc;

static StringRef takeWord(StringRef &text) {
  text = text.ltrim();
  StringRef word = text.take_while(
      [](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
  text = text.drop_front(word.size()).ltrim();
  return word;
}

/// Numbers and names with +, -, * and /, which binds as it does in C.
static Extent parseCustomExtent(StringRef &text) {
  auto parseFactor = [&] {
    StringRef word = takeWord(text);
    uint32_t number = 0;
    if (word.empty() ||
        (llvm::isDigit(word.front()) && word.getAsInteger(10, number)))
      refuse("expected a number or a name before '{0}'", text);
    return llvm::isDigit(word.front()) ? Extent(number) : Extent::symbol(word);
  };
  Extent sum, term = parseFactor();
  while (!text.empty() && StringRef("+-*/").contains(text.front())) {
    char sign = text.front();
    text = text.drop_front();
    Extent factor = parseFactor();
    if (sign == '*' || sign == '/') {
      term = sign == '*' ? term * factor : floorDiv(term, factor);
    } else {
      sum += term;
      term = sign == '+' ? factor : -factor;
    }
  }
  return sum + term;
}

static SmallVector<CustomSignature::Tensor> parseCustomTensors(StringRef text) {
  SmallVector<CustomSignature::Tensor> tensors;
  for (text = text.trim(); !text.empty(); text = text.ltrim(", ")) {
    CustomSignature::Tensor &tensor = tensors.emplace_back();
    if (!text.consume_front("(*)")) {
      if (!text.consume_front("("))
        refuse("expected a shape in brackets at '{0}'", text);
      tensor.shape.emplace();
      for (; !text.consume_front(")"); text = text.ltrim(", "))
        tensor.shape->push_back(parseCustomExtent(text));
      if (tensor.shape->size() > DLC_MAX_RANK)
        refuse("a rank is past the limit of {0}", DLC_MAX_RANK);
    }
    if (text.consume_front(":")) {
      StringRef name = takeWord(text);
      tensor.dtype = findDtype(name);
      if (!tensor.dtype)
        refuse("there is no type '{0}'", name);
    }
  }
  return tensors;
}

CustomSignature::CustomSignature(StringRef text) {
  auto [before, after] =
      text.contains("->") ? text.split("->") : std::pair(StringRef(), text);
  inputs = parseCustomTensors(before);
  outputs = parseCustomTensors(after);
  if (outputs.empty())
    refuse("it names no output");
  if (llvm::any_of(inputs,
                   [](const Tensor &input) { return bool(input.dtype); }))
    refuse("only outputs have a type");
}

std::pair<StringRef, StringRef> dlc::splitCustomOption(StringRef text) {
  auto [pattern, signature] = text.rsplit('=');
  try {
    if (llvm::Error error = llvm::GlobPattern::create(pattern).takeError())
      refuse("{0}", llvm::toString(std::move(error)));
    static_cast<void>(CustomSignature(signature));
  } catch (const ImportError &error) {
    refuse("--custom {0}: {1}; write it like 'my_op=(N, C) -> (N, 4)', or "
           "'my_op=(*)' for the shape of the first input",
           text, error.what());
  }
  return {pattern, signature};
}
