//===- ShapeCodes.cpp - New shapes that refer to the old one --------------===//

#include "ShapeCodes.h"

using namespace dlc;
using namespace dlc::mxnet;

Extent mxnet::divideSize(const Extent &total, const Extent &part) {
  return divideExactly(total, part).value_or(floorDiv(total, part));
}

bool ShapeCodes::needOnlyRows(ArrayRef<int64_t> codes) const {
  auto isSize = [&](int64_t code) { return code >= infer && code != copy; };
  return !codes.empty() && (codes.front() == copy || isSize(codes.front())) &&
         llvm::all_of(codes.drop_front(), isSize);
}

Shape ShapeCodes::decode(Node &node, Builder &b, Ints allCodes, Shape extents,
                         bool isReversed) const {
  if (isReversed) {
    std::ranges::reverse(allCodes);
    std::ranges::reverse(extents);
  }
  ArrayRef<int64_t> codes = allCodes;
  ArrayRef<Extent> input = extents;
  auto takeExtent = [&] {
    if (input.empty())
      node.reject(attribute, "the input has too few axes for it");
    return input.consume_front();
  };

  Shape shape;
  std::optional<size_t> inferred;
  while (!codes.empty()) {
    int64_t code = codes.consume_front();
    if (code == copy) {
      shape.push_back(takeExtent());
    } else if (code == dropOne) {
      b.getSolver().equate(takeExtent(), 1,
                           "an axis that " + Twine(code) + " drops");
    } else if (code == copyRest) {
      llvm::append_range(shape, std::exchange(input, {}));
    } else if (code == merge) {
      Extent first = takeExtent();
      shape.push_back(first * takeExtent());
    } else if (code == split) {
      if (codes.size() < 2 || std::max(codes[0], codes[1]) == infer ||
          std::min(codes[0], codes[1]) < infer ||
          llvm::is_contained(codes.take_front(2), copy))
        node.reject(
            attribute,
            Twine(code) +
                " must be followed by two sizes, of which one may be -1");
      Extent whole = takeExtent();
      int64_t outer = codes.consume_front(), inner = codes.consume_front();
      shape.push_back(outer == infer ? divideSize(whole, inner) : outer);
      shape.push_back(inner == infer ? divideSize(whole, outer) : inner);
      b.getSolver().equate(whole, product(ArrayRef(shape).take_back(2)),
                           "an axis that " + Twine(code) + " splits");
    } else if (code >= 0 || (code == infer && !inferred)) {
      if (code == infer)
        inferred = shape.size();
      shape.push_back(std::abs(code));
      input = input.drop_front(input.empty() ? 0 : 1);
    } else {
      node.reject(attribute,
                  "it may hold one -1, and nothing below " + Twine(split));
    }
  }
  if (inferred && product(shape) == 0)
    node.reject(attribute, "beside an extent of 0, -1 could be anything");
  if (inferred)
    shape[*inferred] = divideSize(product(extents), product(shape));
  if (isReversed)
    std::ranges::reverse(shape);
  return shape;
}
