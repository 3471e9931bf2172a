//===- JsonLimits.cpp - Refusing JSON that is too large to parse ----------===//
//
// Parsing up to a limit takes ten seconds and gigabytes. Counting punctuation
// finds it in a fraction of one, and leaves all other faults to the parser.
//
//===----------------------------------------------------------------------===//

#include "JsonLimits.h"

#include "dlc/Import/ImportError.h"

using namespace mlir;
using namespace dlc;

static constexpr size_t maxDepth = 256;
static constexpr size_t maxStreamedElements = 1'000'000;
/// Of keys and values held at once; the largest graph needs half as many.
static constexpr size_t maxValues = 12'000'000;

/// Where the string that opens at `start` closes, or else the end of `text`.
static size_t findClosingQuote(StringRef text, size_t start) {
  size_t index = start + 1;
  while (index < text.size() && text[index] != '"')
    index += text[index] == '\\' ? 2 : 1;
  return index;
}

void dlc::checkJsonLimits(StringRef text, StringRef streamedKey) {
  size_t depth = 0, numElements = 1, numValues = 0, numValuesOutside = 0;
  StringRef lastString, lastKey;
  bool isStreaming = false;
  for (size_t index = 0; index < text.size(); ++index) {
    switch (text[index]) {
    case '"': {
      size_t end = findClosingQuote(text, index);
      lastString = text.slice(index + 1, end);
      index = end;
      continue;
    }
    case '[':
    case '{':
      if (++depth > maxDepth)
        refuse("the JSON is nested past the limit of {0} levels", maxDepth);
      if (depth == 2) {
        isStreaming =
            text[index] == '[' && !lastKey.empty() && lastKey == streamedKey;
        numValuesOutside = numValues;
      }
      break;
    case ']':
    case '}':
      if (depth-- <= 1)
        return;
      continue;
    case ':':
      if (depth == 1)
        lastKey = lastString;
      break;
    case ',':
      if (depth == 2 && isStreaming) {
        if (++numElements > maxStreamedElements)
          refuse("the file is past the limit of {0:N} {1}", maxStreamedElements,
                 streamedKey);
        numValues = numValuesOutside;
      }
      break;
    default:
      continue;
    }
    if (++numValues > maxValues)
      refuse("the JSON is past the limit of {0:N} values", maxValues);
  }
}
