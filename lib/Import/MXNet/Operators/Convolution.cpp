//===- Convolution.cpp - Convolution and its transpose --------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;

namespace {

/// The attributes that Convolution and Deconvolution share.
struct Settings {
  Settings(Node &node, bool hasBiasByDefault)
      : window(getWindow(node)), rank(std::ssize(window) + 2),
        layout(Layout::read(node, rank)),
        filters(node.getPositive("num_filter")),
        groups(node.getPositive("num_group", 1)),
        hasBias(!node.get("no_bias", !hasBiasByDefault)) {
    node.ignore({"workspace", "cudnn_tune", "cudnn_off"});
    Ints dilations = getPerAxis(node, "dilate", window.size(), 1);
    for (auto [axis, dilation] : llvm::zip_equal(window, dilations))
      axis.dilation = dilation;
    if (filters % groups != 0)
      node.reject("num_group",
                  "it must divide the " + Twine(filters) + " filters");
  }

  Value getData(Node &node) const {
    return node.getInput(
        0, {.rank = rank, .isChannelsLast = layout.isChannelsLast});
  }

  /// A weight is laid out like the data. It is returned as (outer, window...,
  /// inner).
  Value getWeight(Node &node, Builder &b, const Extent &outer,
                  const Extent &inner, Value data) const {
    Shape sizes = toShape(nn::getSizes(window));
    Shape shape = layout.isChannelsLast ? join({outer, sizes, inner})
                                        : join({outer, inner, sizes});
    return layout.toChannelsLast(b, node.getParameter(1, shape, data));
  }

  /// Adds the bias to a channels-last result, and restores the layout.
  Value finish(Node &node, Builder &b, Value result) const {
    if (hasBias)
      result = addAlong(b, result, node.getParameter(2, {filters}, result),
                        rank - 1);
    return layout.fromChannelsLast(b, result);
  }

  nn::Window window;
  int64_t rank;
  Layout layout;
  int64_t filters, groups;
  bool hasBias;
};

} // namespace

static Value convertConvolution(Node &node, Builder &b) {
  Settings conv(node, /*hasBiasByDefault=*/true);
  Value data = conv.getData(node);
  Extent channels = b.shape(data)[conv.layout.getChannelAxis(data)];
  Value weight = conv.getWeight(node, b, conv.filters,
                                floorDiv(channels, conv.groups), data);
  Value filter = b.moveAxis(weight, 0, conv.rank - 1);
  return conv.finish(node, b,
                     b.conv(conv.layout.toChannelsLast(b, data), filter,
                            conv.window, conv.groups));
}

/// From (C, window..., F / groups) to nn's (window..., C / groups, F).
static Value toTransposedFilter(Builder &b, Value weight,
                                const Extent &groups) {
  Shape shape = b.shape(weight);
  int64_t numSpatial = std::ssize(shape) - 2;
  ArrayRef<Extent> sizes = ArrayRef(shape).slice(1, numSpatial);
  Extent depth = floorDiv(shape.front(), groups);
  Value filter = b.reshape(weight, join({groups, depth, sizes, shape.back()}));
  filter = b.moveAxis(filter, 1, numSpatial + 1);
  filter = b.moveAxis(filter, 0, numSpatial + 1);
  return b.reshape(filter, join({sizes, depth, groups * shape.back()}));
}

/// Applies "adj", or "target_shape", which overrides it and "pad". A window's
/// padding must be fixed, so where the input's size is not, the result is cut
/// to the target afterwards. Returns the target, or nothing.
static Ints adjustOutputSize(Node &node, Builder &b, nn::Window &window,
                             ArrayRef<Extent> input) {
  Ints extra = getPerAxis(node, "adj", window.size(), 0);
  // Old files write (0,0) for no target, whatever the rank.
  if (llvm::all_of(node.get<Ints>("target_shape", {}),
                   [](int64_t size) { return size == 0; })) {
    for (auto [axis, added] : llvm::zip_equal(window, extra))
      axis.high -= added;
    return {};
  }
  Ints target = getPerAxis(node, "target_shape", window.size(), 1);
  for (auto [index, axis] : llvm::enumerate(window)) {
    Extent whole = (input[index] - 1) * axis.stride + axis.getSpan();
    b.getSolver().requireAtLeast(whole, target[index],
                                 "the most that axis " + Twine(index) +
                                     " of target_shape can be");
    int64_t excess =
        whole.isConstant() ? whole.getConstant() - target[index] : 0;
    axis.high = excess / 2;
    axis.low = excess - axis.high;
  }
  return target;
}

static Value convertDeconvolution(Node &node, Builder &b) {
  Settings conv(node, /*hasBiasByDefault=*/false);
  Value data = conv.layout.toChannelsLast(b, conv.getData(node));
  Shape shape = b.shape(data);
  Ints target =
      adjustOutputSize(node, b, conv.window, ArrayRef(shape).drop_front());
  Value weight =
      conv.getWeight(node, b, shape.back(), conv.filters / conv.groups, data);
  b.getSolver().equate(mod(shape.back(), conv.groups), 0,
                       "the number of channels modulo num_group");
  Value y = b.convTranspose(data, toTransposedFilter(b, weight, conv.groups),
                            conv.window, conv.groups);
  for (auto [index, size] : llvm::enumerate(target)) {
    int64_t axis = static_cast<int64_t>(index) + 1;
    y = b.sliceAxis(y, axis, ceilDiv(b.shape(y)[axis] - size, 2), size);
  }
  return conv.finish(node, b, y);
}

//===----------------------------------------------------------------------===//
// UpSampling
//===----------------------------------------------------------------------===//

/// A depthwise Deconvolution, whose weight is stored and need not be bilinear.
static Value upsampleBilinear(Node &node, Builder &b, int64_t scale) {
  node.ignore({"num_args", "multi_input_mode"});
  Value data = Layout().toChannelsLast(b, node.getInput(0, {.rank = 4}));
  int64_t channels = node.getPositive("num_filter");
  b.getSolver().equate(b.shape(data).back(), channels,
                       "the number of channels, which num_filter gives,");
  nn::WindowAxis axis = {.size = 2 * scale - scale % 2,
                         .stride = scale,
                         .low = scale / 2,
                         .high = scale / 2};
  Value weight =
      node.getParameter(1, {channels, 1, axis.size, axis.size}, data);
  Value filter = b.transpose(weight, {2, 3, 1, 0});
  return Layout().fromChannelsLast(
      b, b.convTranspose(data, filter, {axis, axis}, channels));
}

/// Enlarges every input to the size of the first times `scale`.
static Value upsampleNearest(Node &node, Builder &b, int64_t scale) {
  node.ignore({"num_filter"});
  checkNumArgs(node);
  bool isSum =
      node.getChoice("multi_input_mode", {"concat", "sum"}, "concat") == "sum";
  SmallVector<Value> images = node.getInputs({.rank = 4});
  Shape first = b.shape(images.front());
  for (Value &image : images) {
    image = Layout().toChannelsLast(b, image);
    for (int64_t axis : {1, 2}) {
      Extent size = b.shape(image)[axis], target = first[axis + 1] * scale;
      Extent times =
          divideExactly(target, size).value_or(floorDiv(target, size));
      b.getSolver().equate(size * times, target, "an enlarged input's size");
      image = repeatElements(b, image, axis, times);
    }
  }
  Value result = images.front();
  if (isSum)
    for (Value image : llvm::drop_begin(images))
      result = b.add(result, image);
  else if (images.size() > 1)
    result = b.concat(images, 3);
  return Layout().fromChannelsLast(b, result);
}

static bool isBilinear(Attributes &attributes) {
  return attributes.getChoice("sample_type", {"nearest", "bilinear"}) ==
         "bilinear";
}

static Value convertUpSampling(Node &node, Builder &b) {
  node.ignore({"workspace"});
  int64_t scale = node.getPositive("scale");
  return isBilinear(node) ? upsampleBilinear(node, b, scale)
                          : upsampleNearest(node, b, scale);
}

void mxnet::addConvolutions(OperatorTable &table) {
  using enum RankRule;
  table.startFamily("Convolution");
  table
      .add({"Convolution", "Convolution_v1", "_npx_convolution"}, Unrelated,
           convertConvolution)
      .parameters({"weight", "bias"});
  table
      .add({"Deconvolution", "_npx_deconvolution"}, Unrelated,
           convertDeconvolution)
      .parameters({"weight", "bias"});
  table.add({"UpSampling"}, Unrelated, convertUpSampling)
      .ports([](Attributes &attributes, Ports &ports) {
        if (isBilinear(attributes))
          ports.inputs.push_back({"weight", Slot::Parameter});
      });
}
