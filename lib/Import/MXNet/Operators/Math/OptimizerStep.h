//===- OptimizerStep.h - One weight's share of an update operator ---------===//
//
// MXNet has several forms of most optimizers: for one weight or many, with or
// without a copy of the weight in f32. This hides the form from the rule.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_OPTIMIZERSTEP_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_OPTIMIZERSTEP_H

#include "Math.h"

namespace dlc::mxnet {

class OptimizerStep;

struct OptimizerForm {
  /// Gives the operator's output for one weight.
  Term (*rule)(OptimizerStep &);
  /// The names of the inputs that follow each weight and gradient.
  SmallVector<StringRef, 3> states = {};
  /// Whether the states are followed by the weight in f32, which then counts.
  bool isMixed = false;
  /// If there are many weights, the attribute that says how many.
  StringRef countName = {};
  /// The attribute that lists their learning rates. Without it, the last two
  /// inputs hold those and the decays.
  StringRef ratesName = {};
};

class OptimizerStep {
public:
  OptimizerStep(Node &node, Builder &b, const OptimizerForm &form,
                int64_t index, int64_t count);

  /// The weight itself, even if it has a copy in f32.
  Term getRoundedWeight();
  /// A state, which has the weight's shape.
  Term getState(size_t state);
  /// An input with one element.
  Term getScalar(size_t input);
  /// The input after those of all the weights.
  size_t getFirstSharedInput() const { return count * stride; }

  Term getRate();
  Term getDecay();
  /// Attribute `name`, or this weight's entry in attribute `listName`.
  double getOwn(StringRef name, StringRef listName,
                std::optional<double> fallback = std::nullopt);
  double get(StringRef name, std::optional<double> fallback = std::nullopt) {
    return getFloat(node, name, fallback);
  }

  /// Limits the size of `x` to an attribute, unless that is negative.
  Term clip(Term x, StringRef name = "clip_gradient");
  Term getScaledGradient() { return gradient * get("rescale_grad", 1); }

  Node &node;
  Builder &b;
  /// The weight's own type. The terms are at least as wide as f32.
  Type type;
  Term weight, gradient;

private:
  Term getPreloaded(size_t input);

  const OptimizerForm &form;
  int64_t index, count;
  size_t stride;
};

Operator &addOptimizer(OperatorTable &table, ArrayRef<StringRef> names,
                       const OptimizerForm &form);

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_OPTIMIZERSTEP_H
