//===- GradientStatistics.cpp - What optimizers measure of many tensors ---===//

#include "Math.h"

using namespace dlc;
using namespace dlc::mxnet;

/// The inputs in f32, each as a vector.
static SmallVector<Term> getFlatArrays(Node &node, Builder &b) {
  SmallVector<Term> arrays;
  for (Value x : node.getInputs())
    arrays.emplace_back(
        b, b.reshape(b.cast(x, b.getF32Type()), product(b.shape(x))));
  return arrays;
}

static void checkNumArrays(Node &node) {
  if (node.get<int64_t>("num_arrays", 1) != int64_t(node.getNumInputs()))
    refuse("attribute 'num_arrays' must be {0}, the number of its inputs",
           node.getNumInputs());
}

static Value convertAllFinite(Node &node, Builder &b) {
  checkNumArrays(node);
  if (!node.get("init_output", true))
    node.reject("init_output", "a library's output has no earlier value");
  SmallVector<Value> counts;
  for (Term x : getFlatArrays(node, b))
    counts.push_back(b.reduce(Combiner::Sum, 1 - (abs(x) < HUGE_VAL), {0}));
  return equal(Term(b, b.reduce(Combiner::Sum, b.concat(counts, 0), {0})), 0);
}

static Value convertSumsOfSquares(Node &node, Builder &b) {
  checkNumArrays(node);
  SmallVector<Value> sums;
  for (Term x : getFlatArrays(node, b))
    sums.push_back(b.reduce(Combiner::Sum, x * x, {0}));
  return b.concat(sums, 0);
}

/// Scales each layer's learning rate by its weight's norm over its gradient's.
static Value convertLars(Node &node, Builder &b) {
  Term rates(b, node.getInput());
  requireFloats(rates);
  auto get = [&](size_t index) {
    return Term(b, node.getParameter(index, b.shape(rates), rates));
  };
  Term weightNorm = sqrt(get(1)), gradientNorm = sqrt(get(2)), decays = get(3);
  Term trust = getFloat(node, "eta") * weightNorm /
               (gradientNorm * getFloat(node, "rescale_grad", 1) +
                decays * weightNorm + getFloat(node, "eps"));
  return rates * where((0 < weightNorm) * (0 < gradientNorm), trust, 1);
}

void mxnet::addGradientStatistics(OperatorTable &table) {
  using enum RankRule;
  table.add({"all_finite"}, Unrelated, convertAllFinite);
  table.add({"multi_all_finite"}, Unrelated, convertAllFinite);
  table.add({"multi_sum_sq"}, Unrelated, convertSumsOfSquares);
  table.add({"multi_lars"}, SameShape, convertLars)
      .inputs({"lrs", "weights_sum_sq", "grads_sum_sq", "wds"});
  table.addMissing({"reset_arrays"},
                   "has no output, and only overwrites its inputs");
}
