//===- Sequence.cpp - Batches of sequences of unequal length --------------===//

#include "Positions.h"

using namespace dlc;
using namespace dlc::mxnet;

static Value maskAlong(Builder &b, Value x, Value lengths, int64_t timeAxis,
                       double value) {
  if (!lengths)
    return x;
  Shape shape = b.shape(x), aligned(shape.size(), 1);
  aligned[1 - timeAxis] = shape[1 - timeAxis];
  Value isInside =
      compareCoordinate(b, Function::Less, timeAxis, shape,
                        b.reshape(lengths, aligned), elementTypeOf(x));
  return b.map(Function::Select, {isInside, x, value});
}

Value mxnet::maskSequences(Builder &b, Value x, Value lengths, double value) {
  return maskAlong(b, x, lengths, 0, value);
}

Value mxnet::reverseSequences(Builder &b, Value x, Value lengths) {
  Shape shape = b.shape(x), steps = {shape[0], shape[1]};
  if (!lengths)
    return b.sliceAxis(x, 0, shape[0] - 1, shape[0], -1);
  Value step = b.iota(0, steps, b.getI64Type());
  Value length = b.broadcast(toWholeNumbers(b, lengths), steps);
  length = b.map(Function::Min, {length, fillWithExtent(b, shape[0], length)});
  Value source = b.map(Function::Select, {b.map(Function::Less, {step, length}),
                                          b.sub(b.sub(length, 1), step), step});
  return gatherElements(b, x, {source, b.iota(1, steps, b.getI64Type())});
}

Value mxnet::getLastSteps(Builder &b, Value x, Value lengths) {
  Shape shape = b.shape(x);
  b.getSolver().requireAtLeast(shape[0], 1, "the number of steps");
  if (!lengths)
    return b.reshape(b.sliceAxis(x, 0, shape[0] - 1, 1),
                     ArrayRef(shape).drop_front());
  return gatherElements(b, x,
                        {b.sub(toWholeNumbers(b, lengths), 1),
                         b.iota(0, {shape[1]}, b.getI64Type())});
}

namespace {
/// The inputs and attributes that these operators share.
struct Sequences {
  Sequences(Node &node, Builder &b)
      : timeAxis(node.getChoice("axis", {"0", "1"}, "0") == "1"),
        data(node.getInput(0)) {
    requireAxes(data, 2);
    if (!node.get("use_sequence_length", false))
      return;
    lengths = node.getInput(1, {.rank = 1});
    b.getSolver().equate(b.shape(lengths).front(), b.shape(data)[1 - timeAxis],
                         "the number of lengths");
  }

  int64_t timeAxis;
  Value data, lengths;
};
} // namespace

static Value convertSequenceMask(Node &node, Builder &b) {
  Sequences batch(node, b);
  return maskAlong(b, batch.data, batch.lengths, batch.timeAxis,
                   node.get("value", 0.0));
}

static Value convertSequenceLast(Node &node, Builder &b) {
  Sequences batch(node, b);
  return getLastSteps(b, b.moveAxis(batch.data, batch.timeAxis, 0),
                      batch.lengths);
}

static Value convertSequenceReverse(Node &node, Builder &b) {
  Sequences batch(node, b);
  if (batch.timeAxis != 0)
    node.reject("axis", "MXNet reverses only along axis 0");
  return reverseSequences(b, batch.data, batch.lengths);
}

void mxnet::addSequenceOperators(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Sequences");
  table
      .add({"SequenceMask", "_npx_sequence_mask"}, LikeResult,
           convertSequenceMask)
      .inputs({"data", "sequence_length"});
  table.add({"SequenceLast"}, Unrelated, convertSequenceLast)
      .inputs({"data", "sequence_length"});
  table.add({"SequenceReverse"}, LikeResult, convertSequenceReverse)
      .inputs({"data", "sequence_length"});
}
