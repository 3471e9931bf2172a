//===- Casts.cpp - Copies, and changes of type ----------------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

static Value convertCast(Node &node, Builder &b) {
  return b.cast(node.getInput(), getDtype(node, b, "dtype"));
}

/// Mixed precision leaves f64 and the integers alone.
static Value castIfMixable(Builder &b, Value x, Type type) {
  return elementTypeOf(x).isF32() || elementTypeOf(x).isF16() ? b.cast(x, type)
                                                              : x;
}

static Value convertAmpCast(Node &node, Builder &b) {
  return castIfMixable(b, node.getInput(), getDtype(node, b, "dtype"));
}

/// Gives all inputs the widest of their types, or the narrowest.
static Results convertAmpMulticast(Node &node, Builder &b) {
  bool narrows = node.get("cast_narrow", false);
  SmallVector<Value> inputs = node.getInputs();
  Type common = narrows ? b.getF32Type() : elementTypeOf(inputs.front());
  for (Value input : inputs)
    if (Type type = elementTypeOf(input); narrows ? type.isF16() : type.isF32())
      common = type;
  Results results;
  for (Value input : inputs)
    results.push_back(castIfMixable(b, input, common));
  return results;
}

/// dlc holds every tensor densely.
static Value convertCastStorage(Node &node, Builder &) {
  node.getChoice("stype", {"default", "row_sparse", "csr"});
  return node.getInput();
}

static Value convertIdentityLike(Node &node, Builder &b) {
  Value x = node.getInput(0), like = node.getInput(1);
  b.getSolver().equate(b.shape(like), b.shape(x), "the second operand");
  return x;
}

void mxnet::addCasts(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Copies and casts");
  table.add({"_copy", "identity", "_CrossDeviceCopy", "_copyto", "_npi_copyto"},
            SameShape, convertIdentity);
  table.add({"_identity_with_attr_like_rhs"}, SameShape, convertIdentityLike)
      .inputs({"lhs", "rhs"});
  table.add({"Cast", "cast", "_npi_cast", "_npx_cast"}, SameShape, convertCast);
  table.add({"amp_cast"}, SameShape, convertAmpCast);
  table.add({"amp_multicast"}, Unrelated, convertAmpMulticast)
      .ports([](Attributes &attributes, Ports &ports) {
        numberOutputs(attributes, "num_outputs",
                      attributes.getPositive("num_outputs"), ports);
      });
  table.add({"cast_storage", "_sparse_cast_storage"}, SameShape,
            convertCastStorage);
}
