//===- Products.cpp - dot, matmul, tensordot and einsum -------------------===//
//
// Each is a sum of products in Einstein's notation: it labels its operands'
// axes and the result's, and labels that the result lacks are summed over.
//
//===----------------------------------------------------------------------===//

#include "NumPy.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace dlc::mxnet::numpy {

namespace {
/// Letters, or negative numbers for the axes that broadcast: -1 is the last.
using Labels = SmallVector<int64_t>;

struct Factor {
  Value tensor;
  Labels labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  int64_t getAxis(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
};

class Summation {
public:
  explicit Summation(Builder &b) : b(b) {}

  /// An axis of extent 1 is broadcast.
  void addFactor(Value tensor, ArrayRef<int64_t> labels);
  Value build(ArrayRef<int64_t> resultLabels);

private:
  Shape getExtents(ArrayRef<int64_t> labels) const;
  Value arrange(const Factor &factor, ArrayRef<int64_t> labels);
  Factor sumOut(const Factor &factor, function_ref<bool(int64_t)> isKept);
  Factor multiply(const Factor &lhs, const Factor &rhs,
                  function_ref<bool(int64_t)> isKept);

  Builder &b;
  /// Their labels are distinct, and none has extent 1.
  SmallVector<Factor> factors;
  std::map<int64_t, Extent> extents;
};
} // namespace

static Labels joinLabels(std::initializer_list<ArrayRef<int64_t>> parts) {
  Labels all;
  for (ArrayRef<int64_t> part : parts)
    llvm::append_range(all, part);
  return all;
}

static Labels countLabels(int64_t first, int64_t count) {
  return llvm::to_vector(llvm::seq(first, first + count));
}

//===----------------------------------------------------------------------===//
// Summation
//===----------------------------------------------------------------------===//

void Summation::addFactor(Value tensor, ArrayRef<int64_t> labels) {
  Labels kept;
  Shape shape;
  for (auto [axis, label, extent] : llvm::enumerate(labels, b.shape(tensor))) {
    if (extent == 1)
      continue;
    Extent &known = extents.try_emplace(label, extent).first->second;
    known = b.getSolver().equate(extent, known,
                                 "axis " + Twine(axis) + " of input " +
                                     Twine(factors.size()));
    kept.push_back(label);
    shape.push_back(known);
  }
  Factor factor{b.reshape(tensor, shape), kept};

  // A label that repeats takes a diagonal, which becomes the last axis.
  for (int64_t axis = 0; axis < std::ssize(factor.labels); ++axis) {
    int64_t label = factor.labels[axis], first = factor.getAxis(label);
    if (first == axis)
      continue;
    factor.tensor = takeDiagonal(b, factor.tensor, 0, first, axis);
    factor.labels.erase(factor.labels.begin() + axis);
    factor.labels.erase(factor.labels.begin() + first);
    factor.labels.push_back(label);
    axis = 0;
  }
  factors.push_back(factor);
}

Shape Summation::getExtents(ArrayRef<int64_t> labels) const {
  return llvm::map_to_vector<4>(labels, [&](int64_t label) {
    return extents.contains(label) ? extents.at(label) : 1;
  });
}

/// The factor's axes in the order of `labels`, with extent 1 where it has none.
Value Summation::arrange(const Factor &factor, ArrayRef<int64_t> labels) {
  Axes order;
  Shape shape = getExtents(labels);
  for (auto [label, extent] : llvm::zip_equal(labels, shape))
    if (factor.has(label))
      order.push_back(factor.getAxis(label));
    else
      extent = 1;
  return b.reshape(b.transpose(factor.tensor, order), shape);
}

Factor Summation::sumOut(const Factor &factor,
                         function_ref<bool(int64_t)> isKept) {
  Axes summed;
  Labels kept;
  for (int64_t label : factor.labels)
    if (isKept(label))
      kept.push_back(label);
    else
      summed.push_back(factor.getAxis(label));
  Value sum = b.reduce(Combiner::Sum, factor.tensor, summed);
  return {b.reshape(sum, getExtents(kept)), kept};
}

/// A label that only one of the two has must be one to keep.
Factor Summation::multiply(const Factor &lhs, const Factor &rhs,
                           function_ref<bool(int64_t)> isKept) {
  Labels batch, rows, depth, columns;
  for (int64_t label : lhs.labels)
    (!rhs.has(label) ? rows : (isKept(label) ? batch : depth)).push_back(label);
  for (int64_t label : rhs.labels)
    if (!lhs.has(label))
      columns.push_back(label);
  Labels kept = joinLabels({batch, rows, columns});

  // A matrix product pays only if it sums, and uses some element twice.
  if (depth.empty() || (rows.empty() && columns.empty())) {
    Labels all = joinLabels({kept, depth});
    Value left = arrange(lhs, all);
    auto [x, y] = broadcastTogether(b, left, arrange(rhs, all));
    return sumOut({b.mul(x, y), all}, isKept);
  }
  Shape batchShape = getExtents(batch);
  Shape rowShape = rows.empty() ? Shape{1} : getExtents(rows);
  Extent terms = product(getExtents(depth));
  Value left = b.reshape(arrange(lhs, joinLabels({batch, rows, depth})),
                         join({batchShape, rowShape, terms}));
  Value right =
      b.reshape(arrange(rhs, joinLabels({batch, depth, columns})),
                join({batchShape, terms, product(getExtents(columns))}));
  return {b.reshape(b.matmul(left, right), getExtents(kept)), kept};
}

/// Multiplies from left to right, and sums over each label as early as it can.
Value Summation::build(ArrayRef<int64_t> resultLabels) {
  std::map<int64_t, size_t> lastUse;
  for (auto [index, factor] : llvm::enumerate(factors))
    for (int64_t label : factor.labels)
      lastUse[label] = index;
  for (int64_t label : resultLabels)
    lastUse[label] = factors.size();

  Factor total;
  for (size_t index = 0; index < factors.size(); ++index) {
    auto isNeededLater = [&](int64_t label) { return lastUse[label] > index; };
    Factor next = sumOut(factors[index], [&](int64_t label) {
      return isNeededLater(label) || total.has(label);
    });
    total = index == 0 ? next : multiply(total, next, isNeededLater);
  }
  return arrange(total, resultLabels);
}

//===----------------------------------------------------------------------===//
// Products of two tensors
//===----------------------------------------------------------------------===//

static std::pair<Value, Value> getOperands(Node &node, Builder &b) {
  Value lhs = node.getInput(0), rhs = node.getInput(1);
  Type type = promote(elementTypeOf(lhs), elementTypeOf(rhs));
  return {b.cast(lhs, type), b.cast(rhs, type)};
}

/// Axes that are summed over together do not broadcast.
static void requirePair(Builder &b, Value lhs, int64_t lhsAxis, Value rhs,
                        int64_t rhsAxis) {
  b.getSolver().equate(b.shape(rhs)[rhsAxis], b.shape(lhs)[lhsAxis],
                       "axis " + Twine(rhsAxis) + " of the second operand");
}

/// Sums over pairs of axes. The others of lhs come before those of rhs.
static Value contractAxes(Builder &b, Value lhs, ArrayRef<int64_t> lhsAxes,
                          Value rhs, ArrayRef<int64_t> rhsAxes) {
  Labels left = countLabels(0, rankOf(lhs));
  Labels right = countLabels(rankOf(lhs), rankOf(rhs));
  for (auto [lhsAxis, rhsAxis] : llvm::zip_equal(lhsAxes, rhsAxes)) {
    requirePair(b, lhs, lhsAxis, rhs, rhsAxis);
    right[rhsAxis] = lhsAxis;
  }
  Labels result = joinLabels({left, right});
  llvm::erase_if(result, [&](int64_t label) {
    return llvm::is_contained(lhsAxes, label);
  });
  Summation summation(b);
  summation.addFactor(lhs, left);
  summation.addFactor(rhs, right);
  return summation.build(result);
}

static Value convertDot(Node &node, Builder &b) {
  auto [lhs, rhs] = getOperands(node, b);
  if (rankOf(lhs) == 0 || rankOf(rhs) == 0)
    return contractAxes(b, lhs, {}, rhs, {});
  return contractAxes(b, lhs, {rankOf(lhs) - 1}, rhs,
                      {std::max<int64_t>(rankOf(rhs) - 2, 0)});
}

static Value convertTensordot(Node &node, Builder &b) {
  auto [lhs, rhs] = getOperands(node, b);
  size_t count = node.get<Ints>("a_axes_summed").size();
  if (node.get<Ints>("b_axes_summed").size() != count)
    node.reject("b_axes_summed", "it must be as long as 'a_axes_summed'");
  Axes lhsAxes = node.getAxes("a_axes_summed", rankOf(lhs));
  return contractAxes(b, lhs, lhsAxes, rhs,
                      node.getAxes("b_axes_summed", rankOf(rhs)));
}

static Value convertTensordotIntAxes(Node &node, Builder &b) {
  auto [lhs, rhs] = getOperands(node, b);
  auto count = node.get<int64_t>("axes");
  if (count < 0 || count > std::min(rankOf(lhs), rankOf(rhs)))
    node.reject("axes", "it must be a number of axes that both inputs have");
  return contractAxes(b, lhs, countLabels(rankOf(lhs) - count, count), rhs,
                      countLabels(0, count));
}

static Value convertMatmul(Node &node, Builder &b) {
  auto [lhs, rhs] = getOperands(node, b);
  requireAxes(lhs, 1);
  requireAxes(rhs, 1);
  // A vector has no rows or no columns, and nor has the result.
  auto describe = [](Value operand, int64_t label) {
    int64_t batchRank = std::max<int64_t>(rankOf(operand) - 2, 0);
    return std::pair(countLabels(-batchRank, batchRank),
                     Labels(rankOf(operand) > 1, label));
  };
  auto [lhsBatch, rows] = describe(lhs, 'i');
  auto [rhsBatch, columns] = describe(rhs, 'j');
  int64_t depth = 'k';
  requirePair(b, lhs, rankOf(lhs) - 1, rhs, std::ssize(rhsBatch));
  Summation summation(b);
  summation.addFactor(lhs, joinLabels({lhsBatch, rows, depth}));
  summation.addFactor(rhs, joinLabels({rhsBatch, depth, columns}));
  return summation.build(joinLabels(
      {rankOf(lhs) > rankOf(rhs) ? lhsBatch : rhsBatch, rows, columns}));
}

//===----------------------------------------------------------------------===//
// einsum
//===----------------------------------------------------------------------===//

/// The labels of one term, in which "..." stands for `numDotted` axes.
static Labels parseTerm(Node &node, StringRef term, int64_t numDotted) {
  auto [before, after] = term.split("...");
  if (!llvm::all_of((before + after).str(), llvm::isAlpha))
    node.reject("subscripts", "a term may hold only letters and one '...'");
  numDotted = term.contains("...") ? std::max<int64_t>(numDotted, 0) : 0;
  return joinLabels({Labels(before.begin(), before.end()),
                     countLabels(-numDotted, numDotted),
                     Labels(after.begin(), after.end())});
}

static Value convertEinsum(Node &node, Builder &b) {
  checkNumArgs(node);
  node.ignore({"optimize"});
  std::string subscripts = node.get<StringRef>("subscripts").str();
  llvm::erase(subscripts, ' ');
  auto [inputTerms, resultTerm] = StringRef(subscripts).split("->");
  if (inputTerms.count(',') + 1 != node.getNumInputs())
    node.reject("subscripts",
                "the node has " + Twine(node.getNumInputs()) + " inputs");
  SmallVector<StringRef> terms;
  inputTerms.split(terms, ',');
  for (auto [index, term] : llvm::enumerate(terms))
    if (!term.contains("..."))
      node.getInput(index, {.rank = std::ssize(parseTerm(node, term, 0))});

  Summation summation(b);
  std::map<int64_t, int64_t> uses;
  for (auto [term, input] :
       llvm::zip_equal(terms, getPromotedInputs(node, b))) {
    Labels labels = parseTerm(
        node, term, rankOf(input) - llvm::count_if(term, llvm::isAlpha));
    if (std::ssize(labels) != rankOf(input))
      node.reject("subscripts", "'" + term + "' is for a tensor of " +
                                    Twine(rankOf(input)) + " axes");
    summation.addFactor(input, labels);
    for (int64_t label : labels)
      ++uses[label];
  }

  Labels result;
  if (!StringRef(subscripts).contains("->")) {
    for (auto [label, count] : uses)
      if (label < 0 || count == 1)
        result.push_back(label);
    return summation.build(result);
  }
  result = parseTerm(node, resultTerm, uses.empty() ? 0 : -uses.begin()->first);
  for (int64_t label : result)
    if (!uses.erase(label))
      node.reject("subscripts",
                  "the result's letters must be the inputs', and not repeat");
  if (!uses.empty() && uses.begin()->first < 0)
    node.reject("subscripts", "the result must keep the axes of '...'");
  return summation.build(result);
}

void addProducts(OperatorTable &table) {
  auto add = [&](ArrayRef<StringRef> names, auto convert) -> Operator & {
    return table.add(names, Unrelated, convert).inputs({"a", "b"});
  };
  add({"_np_dot", "_npi_dot"}, convertDot);
  add({"_npi_matmul"}, convertMatmul).output("out");
  add({"_npi_tensordot"}, convertTensordot);
  add({"_npi_tensordot_int_axes"}, convertTensordotIntAxes);
  table.add({"_npi_einsum"}, Unrelated, convertEinsum);
}

} // namespace dlc::mxnet::numpy
