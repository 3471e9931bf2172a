//===- OptimizerStep.cpp - One weight's share of an update operator -------===//

#include "OptimizerStep.h"

using namespace dlc;
using namespace dlc::mxnet;

OptimizerStep::OptimizerStep(Node &node, Builder &b, const OptimizerForm &form,
                             int64_t index, int64_t count)
    : node(node), b(b), weight(b, {}), gradient(b, {}), form(form),
      index(index), count(count),
      stride(2 + form.states.size() + form.isMixed) {
  size_t first = index * stride;
  Value given = node.getInput(first);
  type = getFloatType(given);
  if (form.isMixed || !type.isF64())
    given = b.cast(given, b.getF32Type());
  if (form.isMixed)
    given = node.getParameter(first + stride - 1, b.shape(given), given);
  weight = {b, given};
  gradient = {b, node.getParameter(first + 1, b.shape(given), given)};
}

Term OptimizerStep::getRoundedWeight() {
  return {b, b.cast(node.getInput(index * stride), elementTypeOf(weight))};
}

Term OptimizerStep::getState(size_t state) {
  return {b, node.getParameter(index * stride + 2 + state, b.shape(weight),
                               weight)};
}

Term OptimizerStep::getScalar(size_t input) {
  Value given = node.getInput(input);
  b.getSolver().equate(product(b.shape(given)), 1,
                       "the size of input " + Twine(input));
  return Term(b, given).reshape({}).to(weight.type());
}

Term OptimizerStep::getPreloaded(size_t input) {
  Value all = node.getParameter(getFirstSharedInput() + input, {count}, weight);
  return {b, takeFromLastAxis(b, all, index)};
}

static bool isPreloaded(const OptimizerForm &form) {
  return !form.countName.empty() && form.ratesName.empty();
}

Term OptimizerStep::getRate() {
  if (isPreloaded(form))
    return getPreloaded(0);
  return {b, b.fillLike(getOwn("lr", form.ratesName), weight)};
}

Term OptimizerStep::getDecay() {
  if (isPreloaded(form))
    return getPreloaded(1);
  return {b, b.fillLike(getOwn("wd", "wds", 0), weight)};
}

double OptimizerStep::getOwn(StringRef name, StringRef listName,
                             std::optional<double> fallback) {
  if (form.countName.empty())
    return get(name, fallback);
  Floats list = node.get<Floats>(listName);
  if (std::ssize(list) != count)
    node.reject(listName, "it must have " + Twine(count) + " numbers");
  return static_cast<float>(list[index]);
}

Term OptimizerStep::clip(Term x, StringRef name) {
  double bound = get(name, -1);
  return bound >= 0 ? clamp(x, -bound, bound) : x;
}

static void nameUpdatedWeights(Attributes &attributes, Ports &ports,
                               StringRef countName) {
  numberOutputs(attributes, countName, attributes.getPositive(countName, 1),
                ports);
}

Operator &mxnet::addOptimizer(OperatorTable &table, ArrayRef<StringRef> names,
                              const OptimizerForm &form) {
  Operator &added =
      table.add(names, RankRule::Unrelated, [=](Node &node, Builder &b) {
        int64_t count = node.getNumOutputs();
        Results results;
        for (int64_t index : llvm::seq(count)) {
          OptimizerStep step(node, b, form, index, count);
          Value result = form.rule(step);
          results.push_back(b.cast(result, step.type));
        }
        return results;
      });
  if (form.countName == "num_weights")
    return added.ports([](Attributes &attributes, Ports &ports) {
      nameUpdatedWeights(attributes, ports, "num_weights");
    });
  if (form.countName == "num_tensors")
    return added.ports([](Attributes &attributes, Ports &ports) {
      nameUpdatedWeights(attributes, ports, "num_tensors");
    });
  SmallVector<StringRef> inputs = {"weight", "grad"};
  inputs.append(form.states);
  if (form.isMixed)
    inputs.push_back("weight32");
  return added.inputs(inputs);
}
