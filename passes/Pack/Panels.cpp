//===- Panels.cpp - Lays a filter out for nn.contract ---------------------===//

#include "Panels.h"

#include "dlc/NN/Rearranging.h"

using namespace dlc;
using namespace dlc::nn;

Value dlc::contractPanels(Builder &builder, const Target &target, Value input,
                          Value filter, ArrayRef<WindowAxis> window,
                          int64_t groups, const Panels &panels) {
  auto [width, blocks, depth, pack, isOnTiles, isCopied] = panels;
  int64_t batchRank = rankOf(input) - std::ssize(window) - 1;
  Shape sizes = toShape(getSizes(window));
  Extent channels = shapeOf(filter).drop_back().back();
  Extent columns = floorDiv(shapeOf(filter).back(), groups);
  Extent count = ceilDiv(columns, width);

  filter = builder.reshape(filter,
                           join({shapeOf(filter).take_front(batchRank),
                                 {product(sizes), channels, groups, columns}}));
  filter = splitAxis(builder, filter, batchRank + 3, count, width);
  filter = splitAxis(builder, filter, batchRank + 1, blocks, depth * pack);
  filter = splitAxis(builder, filter, batchRank + 2, depth, pack);
  // From (taps, blocks, depth, pack, groups, panels, width).
  Axes order = llvm::to_vector<4>(llvm::seq(batchRank));
  for (int64_t axis : {4, 5, 1, 0, 2, 6, 3})
    order.push_back(batchRank + axis);
  filter = builder.transpose(filter, order);
  if (isCopied)
    filter = builder.map(Function::Copy, {filter});

  Value residue;
  if (pack > 1) {
    Type bf16 = builder.getBF16Type();
    Value exact = std::exchange(filter, builder.cast(filter, bf16));
    if (target.precision == Precision::Bf16)
      input = builder.cast(input, bf16);
    else
      residue = builder.cast(
          builder.sub(exact, builder.cast(filter, elementTypeOf(exact))), bf16);
  }
  // Merged last, so that a copy can run its lanes along the width alone.
  auto merge = [&](Value piece) {
    return builder.reshape(piece, join({shapeOf(input).take_front(batchRank),
                                        {groups, count, blocks},
                                        sizes,
                                        {depth, width * pack}}));
  };
  return builder.make<ContractOp>(input.getType(), input, merge(filter),
                                  residue ? merge(residue) : residue, window,
                                  columns, isOnTiles);
}
