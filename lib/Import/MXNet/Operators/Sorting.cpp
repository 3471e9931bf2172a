//===- Sorting.cpp - Sorting and the largest elements ---------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

namespace {
/// A node's input, and the positions that sort it.
struct Ordering {
  Ordering(Node &node, Builder &b, bool ascendsByDefault)
      : data(node.getInput()) {
    if (node.isNone("axis") || rankOf(data) == 0)
      data = b.reshape(data, {product(b.shape(data))});
    axis = node.getAxis("axis", rankOf(data), -1);
    positions =
        argsort(b, data, axis, !node.get("is_ascend", ascendsByDefault));
  }

  Value data, positions;
  int64_t axis;
};
} // namespace

static Value convertSort(Node &node, Builder &b) {
  Ordering order(node, b, /*ascendsByDefault=*/true);
  return gatherAlong(b, order.data, order.positions, order.axis);
}

static Value convertArgsort(Node &node, Builder &b) {
  return b.cast(Ordering(node, b, /*ascendsByDefault=*/true).positions,
                getDtype(node, b, "dtype", b.getF32Type()));
}

static StringRef getTopKResult(Attributes &attributes) {
  return attributes.getChoice("ret_typ", {"indices", "value", "both", "mask"},
                              "indices");
}

static Results convertTopK(Node &node, Builder &b) {
  StringRef wanted = getTopKResult(node);
  Type indexType = getDtype(node, b, "dtype", b.getF32Type());
  auto k = node.get<int64_t>("k", 1);
  Ordering order(node, b, /*ascendsByDefault=*/false);
  Extent size = b.shape(order.data)[order.axis], count = k > 0 ? k : size;
  b.getSolver().requireAtLeast(size, count,
                               "the axis to choose k elements from");

  if (wanted == "mask") {
    // Sorting a permutation inverts it, which gives each element its place.
    Value places = argsort(b, order.positions, order.axis);
    Value isChosen =
        b.map(Function::Less, {places, fillWithExtent(b, count, places)});
    return b.reshape(b.cast(isChosen, elementTypeOf(order.data)),
                     b.shape(node.getInput()));
  }
  Value positions = b.sliceAxis(order.positions, order.axis, 0, count);
  Results results;
  if (wanted != "indices")
    results.push_back(gatherAlong(b, order.data, positions, order.axis));
  if (wanted != "value")
    results.push_back(b.cast(positions, indexType));
  return results;
}

static void getTopKPorts(Attributes &attributes, Ports &ports) {
  StringRef wanted = getTopKResult(attributes);
  // MXNet numbers the values even where it hides the indices.
  if (wanted == "value" || wanted == "both")
    ports.outputs = {"output0"};
  if (wanted == "both")
    ports.outputs.push_back("output1");
}

void mxnet::addSorting(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Sorting");
  table.add({"sort", "_npi_sort"}, Unrelated, convertSort).output("output0");
  table.add({"argsort", "_npi_argsort"}, Unrelated, convertArgsort);
  table.add({"topk", "_npx_topk"}, Unrelated, convertTopK).ports(getTopKPorts);
}
