//===- Attention.cpp - The products of multi-head attention ---------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

namespace {
/// An input (steps, batch, heads * parts * width), in which each head has its
/// parts side by side: query, key and value, or some of them.
class Projections {
public:
  Projections(Node &node, Builder &b, size_t index, int64_t numParts) : b(b) {
    int64_t heads = node.getPositive("heads");
    Value x = node.getInput(index, {.rank = 3});
    Shape shape = b.shape(x);
    Extent divisor = Extent(heads) * numParts;
    b.getSolver().equate(mod(shape[2], divisor), 0,
                         "the last axis of input " + Twine(index) + " modulo " +
                             divisor.str());
    parts = b.reshape(
        x, {shape[0], shape[1] * heads, numParts, floorDiv(shape[2], divisor)});
  }

  /// (batch * heads, steps, width)
  Value getPart(int64_t part) const {
    Shape shape = b.shape(parts);
    return b.moveAxis(
        b.reshape(b.sliceAxis(parts, 2, part, 1), dropAxes(shape, {2})), 1, 0);
  }

private:
  Builder &b;
  Value parts;
};
} // namespace

/// (batch * heads, queries, keys)
static Value scoreKeys(Builder &b, Value queries, Value keys) {
  Value scores = b.matmul(queries, b.moveAxis(keys, 2, 1));
  Value width = fillWithExtent(b, b.shape(queries).back(), scores);
  return b.mul(scores, b.div(1, b.map(Function::Sqrt, {width})));
}

static Value convertSelfScores(Node &node, Builder &b) {
  Projections all(node, b, 0, /*numParts=*/3);
  Value queries = all.getPart(0);
  return scoreKeys(b, queries, all.getPart(1));
}

static Value convertCrossScores(Node &node, Builder &b) {
  Value queries = Projections(node, b, 0, /*numParts=*/1).getPart(0);
  return scoreKeys(b, queries,
                   Projections(node, b, 1, /*numParts=*/2).getPart(0));
}

/// Values are the last part. The result is (queries, batch, heads * width).
static Operator::Converter makeValueMixer(int64_t numParts) {
  return [=](Node &node, Builder &b) {
    Value values = Projections(node, b, 0, numParts).getPart(numParts - 1);
    Value mixed =
        b.moveAxis(b.matmul(node.getInput(1, {.rank = 3}), values), 1, 0);
    Shape shape = b.shape(mixed);
    return b.reshape(mixed, {shape[0], b.shape(node.getInput(0))[1],
                             shape[2] * node.getPositive("heads")});
  };
}

void mxnet::addAttention(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Attention");
  table
      .add({"_contrib_interleaved_matmul_selfatt_qk"}, SameRank,
           convertSelfScores)
      .inputs({"queries_keys_values"});
  table
      .add({"_contrib_interleaved_matmul_selfatt_valatt"}, SameRank,
           makeValueMixer(/*numParts=*/3))
      .inputs({"queries_keys_values", "attention"});
  table
      .add({"_contrib_interleaved_matmul_encdec_qk"}, SameRank,
           convertCrossScores)
      .inputs({"queries", "keys_values"});
  table
      .add({"_contrib_interleaved_matmul_encdec_valatt"}, SameRank,
           makeValueMixer(/*numParts=*/2))
      .inputs({"keys_values", "attention"});
}
