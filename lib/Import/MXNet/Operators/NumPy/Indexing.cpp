//===- Indexing.cpp - Choosing elements by masks and positions ------------===//

#include "NumPy.h"

namespace dlc::mxnet::numpy {

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

/// All three broadcast.
static Value choose(Builder &b, Value condition, Value x, Value y) {
  Type type = promote(elementTypeOf(x), elementTypeOf(y));
  x = b.cast(x, type);
  std::tie(x, y) = broadcastTogether(b, x, b.cast(y, type));
  std::tie(condition, x) = broadcastTogether(b, toTruth(b, condition, type), x);
  return b.map(Function::Select, {condition, x, b.broadcast(y, b.shape(x))});
}

static Value convertWhere(Node &node, Builder &b) {
  Value condition = node.getInput(0), x = node.getInput(1);
  return choose(b, condition, x, node.getInput(2));
}

static Operator::Converter choosingScalar(bool isFirst) {
  return [=](Node &node, Builder &b) {
    Value condition = node.getInput(0), x = node.getInput(1);
    Value scalar = b.fillLike(node.get("scalar", 0.0), x);
    return isFirst ? choose(b, condition, scalar, x)
                   : choose(b, condition, x, scalar);
  };
}

static Value convertWhereScalars(Node &node, Builder &b) {
  return b.map(Function::Select, {toTruth(b, node.getInput(), b.getF32Type()),
                                  node.get("x", 0.0), node.get("y", 0.0)});
}

/// Elements outside the mask take no part, and have probability 0.
static Operator::Converter maskingSoftmax(bool log) {
  return [=](Node &node, Builder &b) {
    node.ignore({"normalize"});
    constexpr double never = -std::numeric_limits<double>::infinity();
    Value x = node.getInput(0), mask = node.getInput(1, {.rank = rankOf(x)});
    int64_t axis = node.getAxis("axis", rankOf(x), -1);
    mask = b.broadcast(toTruth(b, mask, elementTypeOf(x)), b.shape(x));
    if (double temperature = node.get("temperature", 1.0); temperature != 1)
      x = b.div(x, temperature);
    x = b.softmax(b.map(Function::Select, {mask, x, never}), {axis}, log);
    return b.map(Function::Select, {mask, x, log ? never : 0});
  };
}

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

/// Negative positions count from the end.
static Value countFromStart(Builder &b, Value positions, const Extent &size) {
  positions = toWholeNumbers(b, positions);
  Value shifted = b.add(positions, fillWithExtent(b, size, positions));
  return b.map(Function::Select,
               {b.map(Function::Less, {positions, 0}), shifted, positions});
}

/// x[positions], which wrap around.
static Value convertAdvancedIndexing(Node &node, Builder &b) {
  Value x = node.getInput(0), positions = node.getInput(1);
  requireAxes(x, 1);
  if (elementTypeOf(positions).isInteger(1))
    refuse("with a mask of bool, the result's shape depends on the data");
  return b.gather(x, wrapAround(b, positions, b.shape(x).front()), 0);
}

namespace {
/// The positions start, start + step, and so on.
struct Progression {
  Extent start, count = 1;
  int64_t step = 1;
};
} // namespace

/// The positions that attribute "int_ind" or a slice picks among `size`.
/// An index must be below `numValid`.
static Progression getPositions(Node &node, Builder &b, const Extent &size,
                                const Extent &numValid) {
  auto start = node.find<int64_t>("start"), stop = node.find<int64_t>("stop");
  std::optional<int64_t> step = node.find<int64_t>("step");
  if (std::optional<int64_t> index = node.find<int64_t>("int_ind")) {
    b.getSolver().requireAtLeast(*index < 0 ? size : numValid,
                                 *index < 0 ? -*index : *index + 1,
                                 "the number of places for 'int_ind'");
    return {*index < 0 ? size + *index : *index};
  }
  if (step.value_or(0) == 0)
    node.reject("step", "without 'int_ind' it must be given, and not be 0");
  bool ascends = *step > 0;
  Extent lowest = ascends ? 0 : -1, highest = size + lowest;
  auto clamp = [&](int64_t position) {
    return position < 0 ? max(size + position, lowest) : min(position, highest);
  };
  Extent first = start ? clamp(*start) : (ascends ? lowest : highest);
  Extent end = stop ? clamp(*stop) : (ascends ? highest : lowest);
  Extent distance = max(ascends ? end - first : first - end, 0);
  return {first, ceilDiv(distance, std::abs(*step)), *step};
}

static Value convertDelete(Node &node, Builder &b) {
  if (node.getNumInputs() > 1)
    refuse(
        "with positions in a tensor, the result's shape depends on the data");
  Value x = node.getInput();
  int64_t axis = getAxisOrFlatten(node, b, x);
  Extent size = b.shape(x)[axis];
  auto [start, count, step] = getPositions(node, b, size, size);
  Extent lowest = step > 0 ? start : start + (count - 1) * step;

  // From the lowest on, one is skipped in front of each run that stays.
  Value kept = countTo(b, size - count);
  Value past = b.sub(kept, fillWithExtent(b, lowest, kept));
  Value skipped = fillWithExtent(b, count, kept);
  if (int64_t run = std::abs(step) - 1; run > 0)
    skipped = b.map(Function::Min, {skipped, b.add(b.div(past, run), 1)});
  skipped = b.mul(skipped, b.map(Function::LessEqual, {0, past}));
  return b.gather(x, b.add(kept, skipped), axis);
}

/// Puts values in front of positions, which are a scalar or a vector. They are
/// joined at the end, and then sorted into their places.
static Value insertAt(Builder &b, Value x, int64_t axis, Value positions,
                      Value values) {
  Shape shape = b.shape(x), given = b.shape(values);
  while (given.size() > shape.size() && given.front() == 1)
    given.erase(given.begin());
  if (given.size() > shape.size())
    refuse("the values have more axes than the array");
  given.insert(given.begin(), shape.size() - given.size(), 1);
  values = b.reshape(b.cast(values, elementTypeOf(x)), given);
  if (rankOf(positions) == 0)
    values = b.moveAxis(values, 0, axis);

  // One position takes any number of values.
  positions = flatten(b, positions);
  Extent size = shape[axis], count = b.shape(positions).front();
  shape[axis] = count == 1 ? b.shape(values)[axis] : count;
  Value oldKeys = b.add(b.mul(countTo(b, size), 2), 1);
  Value newKeys = b.broadcast(b.mul(positions, 2), shape[axis]);
  Value order = argsort(b, b.concat({oldKeys, newKeys}, 0), 0);
  return b.gather(b.concat({x, b.broadcast(values, shape)}, axis), order, axis);
}

static Operator::Converter inserting(bool takesPositions) {
  return [=](Node &node, Builder &b) {
    std::optional<double> number = node.find<double>("val");
    Value x = node.getInput(0), values = number ? nullptr : node.getInput(1);
    Value positions = takesPositions ? node.getInput(number ? 1 : 2) : nullptr;
    int64_t axis = getAxisOrFlatten(node, b, x);
    Extent size = b.shape(x)[axis];
    if (takesPositions) {
      positions = countFromStart(b, positions, size);
    } else {
      auto [start, count, step] = getPositions(node, b, size, size + 1);
      positions = b.mul(countTo(b, count), step);
      positions = b.add(positions, fillWithExtent(b, start, positions));
      if (node.find<int64_t>("int_ind"))
        positions = b.reshape(positions, {});
    }
    return insertAt(b, x, axis, positions,
                    number ? b.fill(*number, {}, elementTypeOf(x)) : values);
  };
}

void addIndexing(OperatorTable &table) {
  table.add({"_npi_where"}, LikeResult, convertWhere)
      .inputs({"condition", "x", "y"});
  table.add({"_npi_where_lscalar"}, LikeResult, choosingScalar(true))
      .inputs({"condition", "x"});
  table.add({"_npi_where_rscalar"}, LikeResult, choosingScalar(false))
      .inputs({"condition", "y"});
  table.add({"_npi_where_scalar2"}, SameShape, convertWhereScalars);
  table
      .add({"masked_softmax", "_npx_masked_softmax"}, SameRank,
           maskingSoftmax(/*log=*/false))
      .inputs({"data", "mask"});
  table
      .add({"masked_log_softmax", "_npx_masked_log_softmax"}, SameRank,
           maskingSoftmax(/*log=*/true))
      .inputs({"data", "mask"});

  table.add({"_npi_advanced_indexing"}, Unrelated, convertAdvancedIndexing)
      .inputs({"data", "indices"});
  addTwin(table, {"_npi_advanced_indexing_multiple"}, "gather_nd")
      .inputs({"data", "indices"});
  table.add({"_npi_delete"}, Unrelated, convertDelete);
  table.add({"_npi_insert_scalar"}, Unrelated, inserting(false));
  table.add({"_npi_insert_slice"}, Unrelated, inserting(false));
  table.add({"_npi_insert_tensor"}, Unrelated, inserting(true));
}

} // namespace dlc::mxnet::numpy
