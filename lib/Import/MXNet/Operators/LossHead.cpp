//===- LossHead.cpp - Operators that only shape gradients -----------------===//
//
// At inference a loss head is its prediction. Its label has been disconnected,
// and most of its attributes have nothing to do.
//
//===----------------------------------------------------------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

static Value convertSoftmaxOutput(Node &node, Builder &b) {
  node.ignore({"grad_scale", "ignore_label", "use_ignore", "normalization",
               "out_grad", "smooth_alpha"});
  bool isPerPosition = node.get("multi_output", false);
  bool keepsShape = node.get("preserve_shape", false);
  Value x = node.getInput();
  if (isPerPosition || keepsShape)
    return b.softmax(x, {isPerPosition ? 1 : rankOf(x) - 1});
  return b.reshape(b.softmax(node.getFlattenedInput(), {1}), b.shape(x));
}

static Value convertLogisticRegressionOutput(Node &node, Builder &b) {
  node.ignore({"grad_scale"});
  return b.map(Function::Sigmoid, {node.getInput()});
}

static Value convertSparsenessPenalty(Node &node, Builder &b) {
  node.ignore({"sparseness_target", "penalty", "momentum"});
  Value x = node.getInput();
  requireAxes(x, 2);
  node.getParameter(1, {b.shape(x)[1]}, x);
  return x;
}

static Operator::Converter
identityIgnoring(const SmallVector<StringRef> &attributes) {
  return [=](Node &node, Builder &) {
    node.ignore(attributes);
    return node.getInput();
  };
}

void mxnet::addLossHeads(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Loss heads");
  table.add({"SoftmaxOutput", "Softmax"}, SameRank, convertSoftmaxOutput)
      .label();
  table
      .add({"LogisticRegressionOutput", "_sparse_LogisticRegressionOutput"},
           SameShape, convertLogisticRegressionOutput)
      .label();
  table
      .add({"LinearRegressionOutput", "_sparse_LinearRegressionOutput"},
           SameShape, identityIgnoring({"grad_scale"}))
      .label();
  table
      .add({"MAERegressionOutput", "_sparse_MAERegressionOutput"}, SameShape,
           identityIgnoring({"grad_scale"}))
      .label();
  table
      .add({"SVMOutput"}, SameShape,
           identityIgnoring(
               {"margin", "regularization_coefficient", "use_linear"}))
      .label();
  table.add({"IdentityAttachKLSparseReg"}, SameShape, convertSparsenessPenalty)
      .statistics({"moving_avg"});
  table.add({"MakeLoss"}, SameShape,
            identityIgnoring({"grad_scale", "valid_thresh", "normalization"}));
  table.add({"make_loss", "_sparse_make_loss"}, SameShape, convertIdentity)
      .output("loss");
  table.add({"BlockGrad", "stop_gradient", "_sparse_stop_gradient"}, SameShape,
            convertIdentity);
  table.add({"_contrib_gradientmultiplier"}, SameShape,
            identityIgnoring({"scalar", "is_int"}));
}
