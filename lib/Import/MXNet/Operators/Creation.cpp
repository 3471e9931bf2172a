//===- Creation.cpp - Tensors made from attributes and shapes -------------===//

#include "Common.h"

#include "dlc/Formats/Array.h"
#include "dlc/Support/ElementType.h"

#include "llvm/Support/Format.h"

using namespace dlc;
using namespace dlc::mxnet;

/// An extent of -1, or without NumPy's shapes of 0, is one that the nodes after
/// this must fix.
static Value createFilled(Node &node, Builder &b, double value, Type type) {
  node.ignore({"ctx"});
  Ints sizes = node.get<Ints>("shape");
  int64_t leastKnown = node.hasNumPyShapes() ? 0 : 1;
  if ((sizes.empty() && !node.hasNumPyShapes()) ||
      llvm::any_of(sizes, [](int64_t size) { return size < -1; }))
    node.reject("shape", "it must give a size, or " + Twine(leastKnown - 1) +
                             ", for each axis");
  Shape shape;
  for (int64_t size : sizes)
    shape.push_back(size >= leastKnown ? size : b.getSolver().addUnknown());
  return b.fill(value, shape, type);
}

static Type getCreatedType(Node &node, Builder &b) {
  return getDtype(node, b, "dtype", b.getF32Type());
}

/// MXNet 2 writes a number three times: as an integer, an unsigned one and a
/// double, of which "value_type" chooses one.
static double getTypedNumber(Node &node, StringRef name,
                             ArrayRef<StringRef> typedNames) {
  if (!node.find<StringRef>("value_type"))
    return node.get<double>(name);
  node.ignore(typedNames);
  return node.get<double>(
      typedNames[node.getChoice("value_type", {"0", "1", "2"}).front() - '0']);
}

/// Here the type is a number, or -1 for the default.
static Value convertZerosWithoutDtype(Node &node, Builder &b) {
  auto code = node.get<int64_t>("dtype", -1);
  if (code < -1 || code > DLC_BOOL)
    node.reject("dtype", "dlc has no such type");
  auto dtype = code == -1 ? DLC_FLOAT32 : static_cast<dlc_dtype>(code);
  return createFilled(node, b, 0, getElementType(b.getContext(), dtype));
}

/// start, start + step, and so on, each `repeat` times, `size` in all.
static Value createSteps(Builder &b, const Extent &size, double start,
                         double step, int64_t repeat, Type type) {
  Value counts = b.iota(0, {size}, type);
  if (repeat != 1)
    counts = b.cast(b.div(b.iota(0, {size}, b.getI64Type()), repeat), type);
  return b.add(b.mul(counts, step), start);
}

static Value convertArange(Node &node, Builder &b) {
  node.ignore({"ctx"});
  double start = node.get<double>("start"), step = node.get("step", 1.0);
  std::optional<double> stop = node.find<double>("stop");
  int64_t repeat = node.getPositive("repeat", 1);
  Type type = getCreatedType(node, b);
  if (node.get("infer_range", false) && !stop)
    return createSteps(b, b.getSolver().addUnknown(), start, step, repeat,
                       type);

  if (!stop)
    stop = std::exchange(start, 0);
  double count = std::ceil((*stop - start) / step);
  if (node.hasNumPyShapes() && std::isfinite(count))
    count = std::max(count, 0.0);
  if (!(count >= (node.hasNumPyShapes() ? 0 : 1) &&
        count <= static_cast<double>(maxElements)))
    refuse("the range from {0} to {1} in steps of {2} is empty, or past the "
           "limit of 2^40 elements",
           llvm::format("%g", start), llvm::format("%g", *stop),
           llvm::format("%g", step));
  return createSteps(b, Extent(static_cast<int64_t>(count)) * repeat, start,
                     step, repeat, type);
}

static Value convertLinspace(Node &node, Builder &b) {
  node.ignore({"ctx"});
  double start = getTypedNumber(node, "start",
                                {"start_int", "start_uint", "start_double"});
  double stop =
      getTypedNumber(node, "stop", {"stop_int", "stop_uint", "stop_double"});
  auto count = node.get<int64_t>("num");
  if (count < 0)
    node.reject("num", "it must not be negative");
  int64_t gaps = node.get("endpoint", true) ? count - 1 : count;
  double step = gaps > 0 ? (stop - start) / static_cast<double>(gaps) : 0;
  return b.cast(createSteps(b, count, start, step, 1, b.getF64Type()),
                getCreatedType(node, b));
}

static Value convertArangeLike(Node &node, Builder &b) {
  node.ignore({"ctx"});
  Value like = node.getInput();
  Shape shape = b.shape(like);
  if (node.find<int64_t>("axis"))
    shape = {Extent(shape[node.getAxis("axis", rankOf(like))])};
  double start = node.get("start", 0.0), step = node.get("step", 1.0);
  return b.reshape(createSteps(b, product(shape), start, step,
                               node.getPositive("repeat", 1),
                               elementTypeOf(like)),
                   shape);
}

static Value convertShapeArray(Node &node, Builder &b) {
  SmallVector<Value> extents;
  for (const Extent &extent : b.shape(node.getInput()))
    extents.push_back(b.extent(extent, {1}, b.getI64Type()));
  return extents.empty() ? b.fill(0, {0}, b.getI64Type())
                         : b.concat(extents, 0);
}

/// Each element's own coordinates, along a new last axis.
static Value convertIndexArray(Node &node, Builder &b) {
  Value x = node.getInput();
  Ints axes = node.get("axes", Ints(getAxesFrom(0, x)));
  if (axes.empty() || axes.size() > DLC_MAX_RANK)
    node.reject("axes", "there must be from 1 to 16 axes");
  Shape shape = join({b.shape(x), {1}});
  SmallVector<Value> coordinates;
  for (int64_t axis : axes) {
    if (axis < -rankOf(x) || axis >= rankOf(x))
      node.reject("axes", "there is no axis " + Twine(axis));
    coordinates.push_back(
        b.iota(axis < 0 ? axis + rankOf(x) : axis, shape, b.getI64Type()));
  }
  return b.concat(coordinates, rankOf(x));
}

static Value convertSizeArray(Node &node, Builder &b) {
  return b.extent(product(b.shape(node.getInput())), {1}, b.getI64Type());
}

void mxnet::addCreation(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Creation");
  auto addFills = [&](StringRef name, ArrayRef<StringRef> likeNames,
                      double value) {
    table.add({name}, Unrelated, [=](Node &node, Builder &b) {
      return createFilled(node, b, value, getCreatedType(node, b));
    });
    table.add(likeNames, SameShape, [=](Node &node, Builder &b) {
      return b.fillLike(value, node.getInput());
    });
  };
  addFills("_zeros", {"zeros_like", "_sparse_zeros_like"}, 0);
  addFills("_ones", {"ones_like"}, 1);
  table.add({"_full", "_npi_full"}, Unrelated, [](Node &node, Builder &b) {
    double value = getTypedNumber(node, "value",
                                  {"int_value", "uint_value", "double_value"});
    return createFilled(node, b, value, getCreatedType(node, b));
  });
  table.add({"_zeros_without_dtype"}, Unrelated, convertZerosWithoutDtype);
  table.add({"_arange"}, Unrelated, convertArange);
  table.add({"_contrib_arange_like", "_npx_arange_like"}, Unrelated,
            convertArangeLike);
  table.add({"_linspace", "_npi_linspace"}, Unrelated, convertLinspace);
  table.add({"_contrib_index_array"}, Unrelated, convertIndexArray);
  table.add({"shape_array", "_npx_shape_array"}, Unrelated, convertShapeArray);
  table.add({"size_array"}, Unrelated, convertSizeArray);
}
