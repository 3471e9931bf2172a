//===- Reshaping.cpp - NumPy's changes of shape and of the axes' order ----===//

#include "NumPy.h"

namespace dlc::mxnet::numpy {

namespace {
/// What negative numbers mean in a new shape. They are not those of Reshape,
/// because 0 is an extent here.
enum ShapeCode : int8_t {
  Infer = -1,
  Copy = -2,
  DropOne = -3,
  CopyRest = -4,
  Merge = -5,
  Split = -6
};
} // namespace

/// Follows the codes with a cursor over the input's extents.
static Shape decodeNewShape(Node &node, Builder &b, ArrayRef<int64_t> codes,
                            ArrayRef<Extent> input) {
  Extent total = product(input);
  auto takeExtent = [&] {
    if (input.empty())
      node.reject("newshape", "the input has too few axes for it");
    return input.consume_front();
  };
  // If the division is not exact, the reshape's own rule objects.
  auto divide = [](const Extent &whole, const Extent &part) {
    return divideExactly(whole, part).value_or(floorDiv(whole, part));
  };

  Shape shape;
  std::optional<size_t> inferred;
  while (!codes.empty()) {
    int64_t code = codes.consume_front();
    if (code == Copy) {
      shape.push_back(takeExtent());
    } else if (code == DropOne) {
      b.getSolver().equate(takeExtent(), 1, "an axis that -3 drops");
    } else if (code == CopyRest) {
      llvm::append_range(shape, std::exchange(input, {}));
    } else if (code == Merge) {
      Extent first = takeExtent();
      shape.push_back(first * takeExtent());
    } else if (code == Split) {
      if (codes.size() < 2 || std::max(codes[0], codes[1]) < 0 ||
          std::min(codes[0], codes[1]) < Infer)
        node.reject("newshape",
                    "-6 must be followed by two sizes, of which one may be -1");
      Extent whole = takeExtent();
      int64_t outer = codes.consume_front(), inner = codes.consume_front();
      shape.push_back(outer == Infer ? divide(whole, inner) : outer);
      shape.push_back(inner == Infer ? divide(whole, outer) : inner);
      b.getSolver().equate(whole, product(ArrayRef(shape).take_back(2)),
                           "an axis that -6 splits");
    } else if (code >= 0 || (code == Infer && !inferred)) {
      if (code == Infer)
        inferred = shape.size();
      shape.push_back(std::abs(code));
      input = input.drop_front(input.empty() ? 0 : 1);
    } else {
      node.reject("newshape", "it may hold one -1, and nothing below -6");
    }
  }
  if (inferred && product(shape) == 0)
    node.reject("newshape", "beside an extent of 0, -1 could be anything");
  if (inferred)
    shape[*inferred] = divide(total, product(shape));
  return shape;
}

static Operator::Converter reshaping(bool hasCodes) {
  return [=](Node &node, Builder &b) {
    node.getChoice("order", {"C"}, "C");
    Ints codes = node.get<Ints>("newshape");
    auto isCode = [](int64_t size) { return size < Infer; };
    if (!hasCodes && llvm::any_of(codes, isCode))
      node.reject("newshape", "it may hold nothing below -1");
    if (hasCodes && node.get("reverse", false)) {
      Value x = node.getInput();
      Shape reversed = decodeNewShape(node, b, Ints(llvm::reverse(codes)),
                                      Shape(llvm::reverse(b.shape(x))));
      return b.reshape(x, Shape(llvm::reverse(reversed)));
    }
    bool ignoresAxes = !codes.empty() && codes.front() >= Copy &&
                       llvm::none_of(llvm::drop_begin(codes), isCode);
    Value x = node.getInput(0, {.isFlattened = ignoresAxes});
    return b.reshape(x, decodeNewShape(node, b, codes, b.shape(x)));
  };
}

static Value convertSqueeze(Node &node, Builder &b) {
  Value x = node.getInput();
  Shape shape = b.shape(x);
  Axes axes = getAxesOrAll(node, "axis", x);
  // As in a broadcast, a run-time extent is not taken to be 1.
  if (!node.find<Ints>("axis"))
    llvm::erase_if(axes, [&](int64_t axis) { return shape[axis] != 1; });
  for (int64_t axis : axes)
    b.getSolver().equate(shape[axis], 1, "axis " + Twine(axis));
  return b.reshape(x, removeAxes(shape, axes));
}

static Value convertMoveaxis(Node &node, Builder &b) {
  Value x = node.getInput();
  size_t count = node.get<Ints>("source").size();
  if (node.get<Ints>("destination").size() != count)
    node.reject("destination", "it must be as long as 'source'");
  Axes sources = node.getAxes("source", rankOf(x));
  Axes targets = node.getAxes("destination", rankOf(x));
  Axes order = getAxesFrom(0, x);
  llvm::erase_if(
      order, [&](int64_t axis) { return llvm::is_contained(sources, axis); });
  for (int64_t axis : getAxesFrom(0, x))
    if (auto *target = llvm::find(targets, axis); target != targets.end())
      order.insert(order.begin() + axis, sources[target - targets.begin()]);
  return b.transpose(x, order);
}

/// Moves an axis in front of the one at "start".
static Value convertRollaxis(Node &node, Builder &b) {
  Value x = node.getInput();
  int64_t rank = rankOf(x), axis = node.getAxis("axis", rank);
  int64_t start = node.get<int64_t>("start", 0) == rank
                      ? rank
                      : node.getAxis("start", rank, 0);
  return b.moveAxis(x, axis, start > axis ? start - 1 : start);
}

static Value convertBroadcastTo(Node &node, Builder &b) {
  Value x = node.getInput();
  Shape shape = toShape(node.get<Ints>("shape", {})), present = b.shape(x);
  if (shape.size() < present.size())
    node.reject("shape", "the input has more axes");
  for (auto [wanted, extent] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(present)))
    if (wanted == Copy)
      wanted = extent;
  return b.broadcast(x, shape);
}

void addReshaping(OperatorTable &table) {
  table.add({"_np_reshape"}, Unrelated, reshaping(/*hasCodes=*/false));
  table.add({"_npx_reshape", "_npi_reshape"}, Unrelated,
            reshaping(/*hasCodes=*/true));
  table.add({"_np_squeeze", "_npi_squeeze"}, Unrelated, convertSqueeze);
  addTwin(table, {"_np_transpose", "_npi_transpose"}, "transpose");
  table.add({"_np_moveaxis", "_npi_moveaxis"}, SameRank, convertMoveaxis);
  table.add({"_npi_rollaxis"}, SameRank, convertRollaxis);
  table.add({"_npi_broadcast_to"}, Unrelated, convertBroadcastTo);
}

} // namespace dlc::mxnet::numpy
