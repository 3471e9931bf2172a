//===- Warping.cpp - Spatial transformers ---------------------------------===//
//
// A grid is (N, 2, H, W). It holds the x and y to read for each output pixel,
// where -1 and 1 are the centers of the outermost pixels.
//
//===----------------------------------------------------------------------===//

#include "Sampling.h"
#include "Vision.h"

using namespace dlc;
using namespace dlc::mxnet;
using namespace dlc::mxnet::vision;

static Term makeAffineGrid(Node &node, Term matrices) {
  if (node.get<Ints>("target_shape").empty())
    node.reject("target_shape", "it must have 2 numbers");
  Ints size = getPerAxis(node, "target_shape", 2, 1);
  matrices.builder().getSolver().equate(matrices.size(1), 6,
                                        "the length of a transform");
  matrices = matrices.reshape({matrices.size(0), 2, 1, 3});
  auto spread = [&](int64_t count) {
    return matrices.range(count) * 2 / (count - 1) - 1;
  };
  return matrices.slice(3, 0) * spread(size[1]) +
         matrices.slice(3, 1) * spread(size[0]).append() + matrices.slice(3, 2);
}

/// The flow says by how many pixels each one moves.
static Term makeFlowGrid(Term flow) {
  flow.builder().getSolver().equate(flow.size(1), 2,
                                    "the number of channels of the flow");
  Extent height = flow.size(2), width = flow.size(3);
  Term isY = flow.range(2).append(2);
  Term pixels = where(isY, flow.range(height).append(), flow.range(width));
  return (flow + pixels) / (where(isY, height - 1, width - 1) / 2) - 1;
}

static Value warp(Builder &b, Value data, Term grid) {
  Term images = widen(b, data);
  Extent batch = b.getSolver().equate(grid.size(0), images.size(0),
                                      "the batch of the second input");
  auto getPositions = [&](int64_t channel, const Extent &size) {
    return (grid.slice(1, channel) + 1) * (size - 1) / 2;
  };
  Term warped = readSamples(toGroupedPixels(images),
                            {.image = grid.range(batch).append(3),
                             .group = grid.vector({0}),
                             .y = getPositions(1, images.size(2)),
                             .x = getPositions(0, images.size(3)),
                             .weight = grid.vector({1})});
  return warped.reshape({batch, grid.size(2), grid.size(3), images.size(1)})
      .transpose({0, 3, 1, 2})
      .to(elementTypeOf(data));
}

static Value convertGridGenerator(Node &node, Builder &b) {
  bool isFlow = node.getChoice("transform_type", {"affine", "warp"}) == "warp";
  node.ignore({"target_shape"});
  Value data = node.getInput(0, {.rank = isFlow ? 4 : 2});
  Term x = widen(b, data);
  return (isFlow ? makeFlowGrid(x) : makeAffineGrid(node, x))
      .to(elementTypeOf(data));
}

static Value convertBilinearSampler(Node &node, Builder &b) {
  node.ignore({"cudnn_off"});
  Value data = node.getInput(0, {.rank = 4});
  Term grid = widen(b, node.getInput(1, {.rank = 4}));
  b.getSolver().equate(grid.size(1), 2, "the number of channels of the grid");
  return warp(b, data, grid);
}

static Value convertSpatialTransformer(Node &node, Builder &b) {
  node.ignore({"cudnn_off"});
  node.getChoice("transform_type", {"affine"});
  node.getChoice("sampler_type", {"bilinear"});
  Value data = node.getInput(0, {.rank = 4});
  Term matrices = widen(b, node.getInput(1, {.rank = 2}));
  return warp(b, data, makeAffineGrid(node, matrices));
}

void vision::addWarping(OperatorTable &table) {
  using enum RankRule;
  table.add({"GridGenerator"}, Unrelated, convertGridGenerator);
  table.add({"BilinearSampler"}, SameRank, convertBilinearSampler)
      .inputs({"data", "grid"});
  table.add({"SpatialTransformer"}, Unrelated, convertSpatialTransformer)
      .inputs({"data", "loc"});
}
