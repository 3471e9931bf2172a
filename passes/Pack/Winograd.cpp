//===- Winograd.cpp - Lays a convolution out for nn.winograd --------------===//

#include "Winograd.h"

#include "FilterTransform.h"

#include "dlc/NN/Rearranging.h"
#include "dlc/Target/Winograd.h"

using namespace dlc;
using namespace dlc::nn;

/// From (outer, down, across, C, inner) to (outer, pixels, phases, C, inner),
/// with zeros for what is lacking. The phases across come first, which keeps
/// the order of each line and so makes the copy cheap.
static Value splitPhases(Builder &builder, Value tensor,
                         ArrayRef<Extent> pixels, ArrayRef<WindowAxis> window) {
  Shape shape(shapeOf(tensor));
  Extent down = window[0].stride, across = window[1].stride;
  tensor = resize(
      builder, tensor,
      {shape[0], pixels[0] * down, pixels[1] * across, shape[3], shape[4]});
  tensor = builder.reshape(tensor, {shape[0], pixels[0], down, pixels[1],
                                    across, shape[3], shape[4]});
  return builder.transpose(tensor, {0, 1, 3, 4, 2, 5, 6});
}

static Value packFilter(Builder &builder, Value filter, int64_t groups,
                        const ContractionShape &shape, ArrayRef<int64_t> patch,
                        int64_t width) {
  Extent taps = shape.getTaps(), perGroup = ceilDiv(shape.columns, width);
  Extent panels = perGroup * groups;
  filter =
      builder.reshape(filter, {taps, shape.channels, groups, shape.columns});
  filter = builder.transpose(splitAxis(builder, filter, 3, perGroup, width),
                             {2, 3, 0, 1, 4});
  // Each point reads all of it.
  filter = builder.map(Function::Copy, {filter});

  ArrayRef<WindowAxis> window = ArrayRef(shape.window).drop_front();
  filter = transformFilter(
      builder, builder.reshape(filter, {panels, taps, shape.channels * width}),
      window, patch, /*isTransposed=*/false);
  return builder.reshape(filter, {panels, patch[0] + window[0].size - 1,
                                  patch[1] + window[1].size - 1, shape.channels,
                                  width});
}

Value dlc::buildWinograd(Builder &builder, const Target &target, ConvOp op,
                         const ContractionShape &shape,
                         const WinogradPlan &plan) {
  ContractionShape dense = getPhases(shape);
  ArrayRef<WindowAxis> window = ArrayRef(dense.window).drop_front();
  Value input = op.getInput(), filter = op.getFilter();
  if (!shape.isDense()) {
    ArrayRef<WindowAxis> strided = op.getWindow();
    input =
        builder.pad(input, {0, strided[0].low, strided[1].low, 0}, Shape(4));
    input = splitPhases(builder,
                        builder.reshape(input, join({shapeOf(input), {1}})),
                        ArrayRef(dense.inputRows).drop_front(), strided);
    input = builder.reshape(builder.map(Function::Copy, {input}),
                            join({dense.inputRows, dense.channels}));
    filter = splitPhases(builder,
                         builder.reshape(filter, join({{1}, shapeOf(filter)})),
                         toShape(getSizes(window)), strided);
  }
  return builder.make<WinogradOp>(
      op.getType(), input,
      packFilter(builder, filter, int64_t(op.getGroups()), dense, plan.patch,
                 plan.vectors * target.lanes),
      window, plan.patch, shape.columns.getConstant());
}
