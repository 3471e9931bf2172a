//===- Attributes.cpp - Typed reading of a node's attributes --------------===//

#include "dlc/Import/Attributes.h"

#include "dlc/Formats/Array.h"
#include "dlc/Import/Operator.h"

#include <charconv>

using namespace mlir;
using namespace dlc;

//===----------------------------------------------------------------------===//
// Literals
//===----------------------------------------------------------------------===//

bool dlc::parseLiteral(StringRef text, bool &value) {
  value = text.equals_insensitive("true") || text == "1";
  return value || text.equals_insensitive("false") || text == "0";
}

bool dlc::parseLiteral(StringRef text, int64_t &value) {
  text.consume_front("+");
  text.consume_back("L"); // Python 2 marks long integers.
  // No larger number means anything, and the bound lets converters add freely.
  return !text.getAsInteger(10, value) && value >= -maxElements &&
         value <= maxElements;
}

bool dlc::parseLiteral(StringRef text, double &value) {
  text.consume_front("+");
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

bool dlc::parseLiteral(StringRef text, StringRef &value) {
  value = text;
  return true;
}

static bool parseLiteral(StringRef text, std::optional<int64_t> &value) {
  return text == "None" || dlc::parseLiteral(text, value.emplace());
}

template <typename T>
static bool parseTuple(StringRef text, SmallVectorImpl<T> &values) {
  if ((text.consume_front("(") && !text.consume_back(")")) ||
      (text.consume_front("[") && !text.consume_back("]")))
    return false;
  while (!text.trim().empty()) {
    auto [element, rest] = text.split(',');
    if (!parseLiteral(element.trim(), values.emplace_back()))
      return false;
    text = rest;
  }
  return true;
}

bool dlc::parseLiteral(StringRef text, Ints &value) {
  return parseTuple(text, value);
}

bool dlc::parseLiteral(StringRef text, Floats &value) {
  return parseTuple(text, value);
}

bool dlc::parseLiteral(StringRef text, OptionalInts &value) {
  return parseTuple(text, value);
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

std::optional<StringRef> Attributes::lookUp(StringRef name) {
  askedFor.push_back(name);
  auto text = strings ? strings.getAs<StringAttr>(name) : nullptr;
  if (!text || text.getValue().trim() == "None")
    return std::nullopt;
  return text.getValue().trim();
}

int64_t Attributes::getPositive(StringRef name,
                                std::optional<int64_t> fallback) {
  int64_t value = fallback ? get<int64_t>(name, *fallback) : get<int64_t>(name);
  if (value < 1)
    reject(name, "it must be at least 1");
  return value;
}

StringRef Attributes::getChoice(StringRef name, ArrayRef<StringRef> choices,
                                StringRef fallback) {
  StringRef value =
      fallback.empty() ? get<StringRef>(name) : get(name, fallback);
  if (!llvm::is_contained(choices, value))
    reject(name, "it must be " + listNames(choices, "or"));
  return value;
}

void Attributes::ignore(ArrayRef<StringRef> names) {
  llvm::append_range(askedFor, names);
}

void Attributes::reject(StringRef name, const Twine &reason) const {
  constexpr size_t longestShown = 80;
  auto text = strings ? strings.getAs<StringAttr>(name) : nullptr;
  if (!text)
    refuse("attribute '{0}' is left out, but {1}", name, reason.str());
  refuse("attribute '{0}' is '{1}{2}', but {3}", name,
         text.getValue().take_front(longestShown),
         text.size() > longestShown ? "..." : "", reason.str());
}

SmallVector<StringRef> Attributes::getUnread() const {
  SmallVector<StringRef> unread;
  if (strings)
    for (NamedAttribute attribute : strings)
      if (!llvm::is_contained(askedFor, attribute.getName().getValue()))
        unread.push_back(attribute.getName());
  return unread;
}

void Attributes::refuseMissing(StringRef name) const {
  StringRef similar = findSimilar(name, getUnread());
  if (similar.empty())
    refuse("attribute '{0}' is missing", name);
  refuse("attribute '{0}' is missing; is '{1}' meant for it?", name, similar);
}

void Attributes::checkAllRead() const {
  // MXNet does not look at the attributes of an operator that has none, and
  // published models do carry stray ones, such as a dtype on zeros_like.
  if (llvm::all_of(askedFor, [](StringRef name) {
        return name == numPyShapesAttr || name == mxnet2Attr;
      }))
    return;
  SmallVector<StringRef> unread = getUnread();
  if (!unread.empty())
    refuse("unknown attribute '{0}'{1}", unread.front(),
           suggest(unread.front(), askedFor));
}
