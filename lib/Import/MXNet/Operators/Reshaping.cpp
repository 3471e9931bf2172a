//===- Reshaping.cpp - The same elements in another shape -----------------===//

#include "ShapeCodes.h"

using namespace dlc;
using namespace dlc::mxnet;

//===----------------------------------------------------------------------===//
// Reshape
//===----------------------------------------------------------------------===//

static constexpr ShapeCodes reshapeCodes = {
    .attribute = "shape", .copy = 0, .copyRest = -2, .merge = -3, .split = -4};

/// Reads "shape", or else translates "target_shape", in which 0 is inferred.
static Ints getCodes(Node &node) {
  Ints codes = node.get<Ints>("shape", {});
  Ints target = node.get<Ints>("target_shape", {});
  bool keepsFirst = node.get("keep_highest", false);
  if (!codes.empty())
    return codes;
  if (target.empty())
    node.reject("shape", "it must give the new shape");
  if (llvm::any_of(llvm::drop_begin(target, keepsFirst),
                   [](int64_t size) { return size < 0; }))
    node.reject("target_shape", "it must not be negative");
  llvm::replace(target, int64_t(0), ShapeCodes::infer);
  if (keepsFirst)
    target.front() = reshapeCodes.copy;
  return target;
}

static Value convertReshape(Node &node, Builder &b) {
  Ints codes = getCodes(node);
  bool isReversed =
      node.get("reverse", false) && !node.get<Ints>("shape", {}).empty();
  Value x = node.getInput(
      0, {.isFlattened = !isReversed && reshapeCodes.needOnlyRows(codes)});
  return b.reshape(x,
                   reshapeCodes.decode(node, b, codes, b.shape(x), isReversed));
}

/// The axes from attribute SIDE_begin up to SIDE_end.
static std::pair<int64_t, int64_t>
getAxisRange(Node &node, StringRef beginName, StringRef endName, int64_t rank) {
  auto begin = node.get<int64_t>(beginName, 0), end = node.get(endName, rank);
  begin += begin < 0 ? rank : 0;
  end += end < 0 ? rank : 0;
  if (begin < 0 || begin >= end || end > rank)
    refuse("attributes '{0}' and '{1}' give no range among {2} axes", beginName,
           endName, rank);
  return {begin, end};
}

static Value convertReshapeLike(Node &node, Builder &b) {
  Value x = node.getInput(0), like = node.getInput(1);
  auto [begin, end] = getAxisRange(node, "lhs_begin", "lhs_end", rankOf(x));
  auto [likeBegin, likeEnd] =
      getAxisRange(node, "rhs_begin", "rhs_end", rankOf(like));
  Shape shape = b.shape(x), model = b.shape(like);
  return b.reshape(x,
                   join({ArrayRef(shape).take_front(begin),
                         ArrayRef(model).slice(likeBegin, likeEnd - likeBegin),
                         ArrayRef(shape).drop_front(end)}));
}

static Value convertFlatten(Node &node, Builder &) {
  return node.getFlattenedInput();
}

//===----------------------------------------------------------------------===//
// Adding, removing and reordering axes
//===----------------------------------------------------------------------===//

static Value convertExpandDims(Node &node, Builder &b) {
  Value x = node.getInput(0, {.extraAxes = -1});
  return insertAxis(b, x, node.getAxis("axis", rankOf(x) + 1));
}

static Value convertSqueeze(Node &node, Builder &b) {
  Value x = node.getInput();
  Shape shape = b.shape(x);
  Axes axes = node.getAxes("axis", rankOf(x));
  // As in a broadcast, a run-time extent is not taken to be 1.
  if (!node.find<Ints>("axis"))
    for (int64_t axis : getAxesFrom(0, x))
      if (shape[axis] == 1)
        axes.push_back(axis);
  for (int64_t axis : axes)
    b.getSolver().equate(shape[axis], 1, "axis " + Twine(axis));
  return b.reshape(x, dropAxes(shape, axes));
}

static Value convertTranspose(Node &node, Builder &b) {
  int64_t rank = std::ssize(node.get<Ints>("axes", {}));
  if (rank == 0) {
    Value x = node.getInput();
    return b.transpose(x, Axes(llvm::reverse(getAxesFrom(0, x))));
  }
  if (rank > DLC_MAX_RANK)
    node.reject("axes", "the limit is " + Twine(DLC_MAX_RANK) + " axes");
  Axes axes = node.getAxes("axes", rank);
  bool makesChannelsFirst = rank > 2 && axes[1] == rank - 1;
  return b.transpose(
      node.getInput(0, {.rank = rank, .isChannelsLast = makesChannelsFirst}),
      axes);
}

static Value convertSwapAxis(Node &node, Builder &b) {
  Value x = node.getInput();
  Axes axes = getAxesFrom(0, x);
  int64_t first = node.getAxis("dim1", rankOf(x), 0),
          second = node.getAxis("dim2", rankOf(x), 0);
  std::swap(axes[first], axes[second]);
  return b.transpose(x, axes);
}

static Value convertDepthToSpace(Node &node, Builder &b) {
  Extent block = node.getPositive("block_size");
  Value x = node.getInput(0, {.rank = 4});
  Shape s = b.shape(x);
  Extent channels = divideSize(s[1], block * block);
  x = b.reshape(x, {s[0], block, block, channels, s[2], s[3]});
  x = b.transpose(x, {0, 3, 4, 1, 5, 2});
  return b.reshape(x, {s[0], channels, s[2] * block, s[3] * block});
}

static Value convertSpaceToDepth(Node &node, Builder &b) {
  Extent block = node.getPositive("block_size");
  Value x = node.getInput(0, {.rank = 4});
  Shape s = b.shape(x);
  Extent height = divideSize(s[2], block), width = divideSize(s[3], block);
  x = b.reshape(x, {s[0], s[1], height, block, width, block});
  x = b.transpose(x, {0, 3, 5, 1, 2, 4});
  return b.reshape(x, {s[0], s[1] * block * block, height, width});
}

void mxnet::addReshaping(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Reshaping");
  table.add({"Reshape", "reshape"}, Unrelated, convertReshape);
  table
      .add({"reshape_like", "_npx_reshape_like"}, Unrelated, convertReshapeLike)
      .inputs({"lhs", "rhs"});
  table.add({"Flatten", "flatten", "_npx_batch_flatten"}, Unrelated,
            convertFlatten);
  table.add({"expand_dims", "_npi_expand_dims"}, Unrelated, convertExpandDims);
  table.add({"squeeze"}, Unrelated, convertSqueeze);
  table.add({"transpose"}, SameRank, convertTranspose);
  table.add({"SwapAxis", "swapaxes", "_npi_swapaxes"}, SameRank,
            convertSwapAxis);
  table.add({"depth_to_space"}, Unrelated, convertDepthToSpace);
  table.add({"space_to_depth"}, Unrelated, convertSpaceToDepth);
}
