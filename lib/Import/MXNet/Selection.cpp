//===- Selection.cpp - The part of a graph that is compiled ---------------===//

#include "Selection.h"

#include "Operators.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace dlc;
using namespace dlc::mxnet;

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

static void checkIsUnique(StringRef request, size_t numMatches) {
  if (numMatches > 1)
    refuse("--output {0}: {1} nodes have that name; rename the one that you "
           "mean in the symbol file",
           request, numMatches);
}

static std::optional<uint32_t> findNode(const Symbol &symbol, StringRef name) {
  SmallVector<uint32_t> matches;
  for (auto [index, node] : llvm::enumerate(symbol.nodes))
    if (node.name == name)
      matches.push_back(index);
  checkIsUnique(name, matches.size());
  return matches.empty() ? std::nullopt : std::optional(matches.front());
}

static std::optional<Edge> findOutput(const Symbol &symbol, StringRef name) {
  SmallVector<Edge> matches;
  for (auto [index, node] : llvm::enumerate(symbol.nodes)) {
    if (!name.starts_with(node.name))
      continue;
    Ports ports = node.getPorts();
    for (uint32_t output = 0; output < ports.outputs.size(); ++output)
      if (node.getOutputName(ports, output) == name)
        matches.push_back({static_cast<uint32_t>(index), output});
  }
  checkIsUnique(name, matches.size());
  return matches.empty() ? std::nullopt : std::optional(matches.front());
}

static void appendRequested(const Symbol &symbol, StringRef request,
                            std::vector<Edge> &outputs) {
  if (std::optional<uint32_t> node = findNode(symbol, request)) {
    size_t count = symbol.nodes[*node].getPorts().outputs.size();
    for (uint32_t output = 0; output < count; ++output)
      outputs.push_back({*node, output});
    return;
  }
  if (std::optional<Edge> output = findOutput(symbol, request)) {
    outputs.push_back(*output);
    return;
  }
  auto [name, digits] = request.rsplit(':');
  uint32_t index = 0;
  if (std::optional<uint32_t> node = findNode(symbol, name);
      node && !digits.getAsInteger(10, index)) {
    outputs.push_back({*node, index});
    return;
  }
  name.consume_back("_output");
  refuse("--output {0}: the model has no such node or output{1}", request,
         suggest(name,
                 llvm::map_to_vector(symbol.nodes, [](const SymbolNode &node) {
                   return node.name;
                 })));
}

std::vector<Edge> mxnet::selectOutputs(const Symbol &symbol,
                                       ArrayRef<std::string> requests) {
  if (requests.empty() && symbol.heads.empty())
    refuse("the model has no outputs; name one with --output");
  if (requests.empty())
    return symbol.heads;
  std::vector<Edge> outputs;
  for (StringRef request : requests)
    appendRequested(symbol, request, outputs);
  return outputs;
}

//===----------------------------------------------------------------------===//
// What they need
//===----------------------------------------------------------------------===//

void mxnet::dropLabels(Symbol &symbol) {
  for (SymbolNode &node : symbol.nodes) {
    const Operator *definition = node.getOperator();
    if (definition && !node.inputs.empty() &&
        definition->getFixedPorts().getInput(node.inputs.size() - 1).kind ==
            Slot::Label)
      node.inputs.pop_back();
  }
}

std::vector<uint32_t> mxnet::sortNeededNodes(const Symbol &symbol,
                                             ArrayRef<Edge> outputs) {
  enum class Mark : uint8_t { Unseen, Open, Done };
  struct Visit {
    uint32_t node;
    size_t nextInput;
  };
  std::vector<Mark> marks(symbol.nodes.size(), Mark::Unseen);
  std::vector<Visit> path; // A graph may be far deeper than the call stack.
  std::vector<uint32_t> order;

  auto enter = [&](uint32_t node) {
    if (marks[node] == Mark::Open)
      refuseNode(symbol.nodes[node].name,
                 "the graph has a cycle: this node depends on itself");
    if (marks[node] == Mark::Unseen) {
      marks[node] = Mark::Open;
      path.push_back({node, 0});
    }
  };
  for (Edge output : outputs) {
    enter(output.node);
    while (!path.empty()) {
      Visit &visit = path.back();
      ArrayRef<Edge> inputs = symbol.nodes[visit.node].inputs;
      if (visit.nextInput < inputs.size()) {
        enter(inputs[visit.nextInput++].node);
        continue;
      }
      marks[visit.node] = Mark::Done;
      order.push_back(visit.node);
      path.pop_back();
    }
  }
  return order;
}

static bool isQuantized(StringRef op) {
  return op.contains("quantize") || op.starts_with("_sg_");
}

void mxnet::forEachNeededNode(const Symbol &symbol, ArrayRef<uint32_t> nodes,
                              function_ref<void(const SymbolNode &)> visit) {
  for (uint32_t index : nodes) {
    const SymbolNode &node = symbol.nodes[index];
    visit(node);
    if (node.getOperator())
      for (const Symbol &subgraph : node.subgraphs)
        forEachNeededNode(subgraph, sortNeededNodes(subgraph, subgraph.heads),
                          visit);
  }
}

void mxnet::checkOperatorsAreKnown(const Symbol &symbol,
                                   ArrayRef<uint32_t> nodes) {
  llvm::MapVector<StringRef, SmallVector<StringRef, 1>> users;
  forEachNeededNode(symbol, nodes, [&](const SymbolNode &node) {
    if (!node.isVariable() && !node.getOperator())
      users[node.op].push_back(node.name);
  });
  if (users.empty())
    return;

  constexpr size_t mostSuggestions = 100; // Each searches the whole table.
  SmallVector<StringRef> known;
  if (users.size() <= mostSuggestions)
    known = getOperators().getNames();
  std::string message =
      users.size() == 1 ? "unsupported operator:" : "unsupported operators:";
  for (const auto &[op, names] : users) {
    message += llvm::formatv("\n  {0}, in node '{1}'", op, names.front());
    if (names.size() > 1)
      message += llvm::formatv(" and {0} more", names.size() - 1);
    StringRef reason = getOperators().getMissing().lookup(op);
    message += reason.empty() ? suggest(op, known) : ": it " + reason.str();
  }
  message +=
      llvm::any_of(users.keys(), isQuantized)
          ? "\nThis model is quantized or fused for one of MXNet's back ends; "
            "compile the float model that it was made from."
          : "\n--output NODE compiles only what leads up to NODE.";
  throw ImportError(message);
}
