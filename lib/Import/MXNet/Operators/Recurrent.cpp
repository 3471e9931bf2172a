//===- Recurrent.cpp - The fused RNN operator -----------------------------===//

#include "Positions.h"

using namespace dlc;
using namespace dlc::mxnet;
using nn::Cell;

static Cell getCell(Attributes &attributes) {
  StringRef mode =
      attributes.getChoice("mode", {"rnn_relu", "rnn_tanh", "gru", "lstm"});
  mode.consume_front("rnn_");
  return nn::symbolizeCell(mode).value_or(Cell::Lstm);
}

namespace {
/// Hands out the pieces of the flat vector of parameters, front to back.
class ParameterReader {
public:
  ParameterReader(Builder &b, Value flat, const Extent &start)
      : b(b), flat(flat), next(start) {}

  Value read(ArrayRef<Extent> shape) {
    Value piece = b.sliceAxis(flat, 0, next, product(shape));
    next += product(shape);
    return b.reshape(piece, shape);
  }

private:
  Builder &b;
  Value flat;
  Extent next;
};
} // namespace

/// One direction of one layer: the states (T, N, states, H) after each step.
static Value buildPass(Builder &b, Cell cell, Value x, Value initial,
                       ParameterReader &weights, ParameterReader &biases,
                       bool isBackward, Value lengths) {
  Extent gates = nn::countGates(cell), units = b.shape(initial).back();
  Value fromInput = weights.read({gates * units, b.shape(x).back()});
  Value fromState = weights.read({1, gates, units, units});
  Value inputs = addAlong(b, b.matmul(x, b.transpose(fromInput, {1, 0})),
                          biases.read({gates * units}), 2);
  return b.make<nn::RecurrenceOp>(
      x.getType(), cell,
      isBackward ? reverseSequences(b, inputs, lengths) : inputs,
      b.moveAxis(fromState, 3, 1), biases.read({gates * units}), initial);
}

static void refuseUnsupported(Node &node) {
  for (StringRef name :
       {"projection_size", "lstm_state_clip_min", "lstm_state_clip_max"})
    if (node.find<StringRef>(name))
      node.reject(name, "dlc does not support it");
}

static Results convertRnn(Node &node, Builder &b) {
  refuseUnsupported(node);
  node.ignore({"p", "lstm_state_clip_nan"});
  Cell cell = getCell(node);
  Extent units = node.getPositive("state_size");
  int64_t layers = node.getPositive("num_layers");
  constexpr int64_t maxLayers = 1024;
  if (layers > maxLayers)
    node.reject("num_layers", "the limit is " + Twine(maxLayers));
  int64_t directions = node.get("bidirectional", false) ? 2 : 1;
  int64_t passes = layers * directions, states = nn::countStates(cell);

  Value x = node.getInput(0, {.rank = 3});
  Extent steps = b.shape(x)[0], batch = b.shape(x)[1];
  SmallVector<Value> initial;
  for (int64_t state = 0; state < states; ++state)
    initial.push_back(node.getParameter(2 + state, {passes, batch, units}, x));
  b.getSolver().requireAtLeast(steps, 1, "the number of steps");
  // A sequence is run to the end of the batch: what its padding does to the
  // state comes later than anything that is kept.
  Value lengths;
  if (node.get("use_sequence_length", false)) {
    lengths = node.getInput(2 + states, {.rank = 1});
    b.getSolver().equate(b.shape(lengths).front(), batch,
                         "the number of lengths");
  }

  // All weights come before all biases.
  Extent rows = nn::countGates(cell) * units;
  Extent weightCount =
      directions * rows *
      (b.shape(x)[2] + (layers - 1) * directions * units + layers * units);
  Value flat = node.getParameter(1, {weightCount + passes * 2 * rows}, x);
  ParameterReader weights(b, flat, 0), biases(b, flat, weightCount);

  SmallVector<SmallVector<Value>> finals(states);
  for (int64_t layer = 0; layer < layers; ++layer) {
    SmallVector<Value> outputs;
    for (int64_t direction = 0; direction < directions; ++direction) {
      auto start = llvm::map_to_vector(initial, [&](Value all) {
        return b.moveAxis(
            b.sliceAxis(all, 0, layer * directions + direction, 1), 0, 1);
      });
      Value history = buildPass(b, cell, x, b.concat(start, 1), weights, biases,
                                direction == 1, lengths);
      auto getState = [&](int64_t state) {
        return b.reshape(b.sliceAxis(history, 2, state, 1),
                         {steps, batch, units});
      };
      for (auto [state, list] : llvm::enumerate(finals))
        list.push_back(insertAxis(
            b, getLastSteps(b, getState(int64_t(state)), lengths), 0));
      outputs.push_back(direction == 1
                            ? reverseSequences(b, getState(0), lengths)
                            : getState(0));
    }
    x = b.concat(outputs, 2);
  }

  Results results = maskSequences(b, x, lengths, 0);
  if (node.get("state_outputs", false))
    for (ArrayRef<Value> list : finals)
      results.push_back(b.concat(list, 0));
  return results;
}

static void getRnnPorts(Attributes &attributes, Ports &ports) {
  bool hasCell = attributes.find<StringRef>("mode") == "lstm";
  ports.inputs = {{"data"}, {"parameters", Slot::Parameter}, {"state"}};
  if (hasCell)
    ports.inputs.push_back({"state_cell"});
  ports.inputs.push_back({"sequence_length"});
  if (!attributes.get("state_outputs", false))
    return;
  ports.outputs.push_back("state_output");
  if (hasCell)
    ports.outputs.push_back("statecell_output");
}

/// Gluon joins its flattened weights into the RNN operator's vector with this.
static Value convertParameterConcat(Node &node, Builder &b) {
  checkNumArgs(node);
  SmallVector<Value> pieces = node.getInputs();
  return b.concat(pieces, node.getAxis("dim", rankOf(pieces.front()), 1));
}

void mxnet::addRecurrentLayers(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Recurrent layers");
  table.add({"RNN", "_npx_rnn"}, Unrelated, convertRnn).ports(getRnnPorts);
  table.add({"_rnn_param_concat", "_npi_rnn_param_concat"}, SameRank,
            convertParameterConcat);
}
