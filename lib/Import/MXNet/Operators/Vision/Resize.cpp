//===- Resize.cpp - Changing the size of images ---------------------------===//

#include "Vision.h"

using namespace dlc;
using namespace dlc::mxnet;
using namespace dlc::mxnet::vision;

//===----------------------------------------------------------------------===//
// BilinearResize2D
//===----------------------------------------------------------------------===//

/// Blends the two neighbours of each output position along one axis.
static Value interpolate(Builder &b, Value x, int64_t axis, const Extent &size,
                         bool alignsCorners) {
  Extent from = b.shape(x)[axis];
  Term output(b, b.iota(0, {size}, b.getF32Type())), one = output.vector({1});
  // MXNet takes the first pixel where the output has only one.
  Term ratio = alignsCorners ? one * (from - 1) / max(size - 1, 1)
                             : one * (from * min(size - 1, 1)) / size;
  Term position =
      alignsCorners
          ? output * ratio
          : maximum((output.to(b.getF64Type()) + 0.5) * ratio - 0.5, 0)
                .to(b.getF32Type());
  Term before = position.map(Function::Floor);
  Term share = (position - before).to(elementTypeOf(x));
  Value first = mulAlong(b, b.gather(x, before, axis), 1 - share, axis);
  return b.add(first, mulAlong(b, b.gather(x, before + 1, axis), share, axis));
}

/// MXNet truncates a product that it has rounded to a float.
static int64_t scaleSize(int64_t size, float scale) {
  return static_cast<int64_t>(scale * static_cast<float>(size));
}

/// A fraction that does the same to every size that MXNet can handle, which
/// holds the result in 16 bits. 0.7 has one, and 1.3 has none.
static std::optional<std::pair<int64_t, int64_t>> findFraction(float scale) {
  std::pair<int64_t, int64_t> least = {0, 1}, bound = {INT32_MAX, 1};
  auto isLess = [](auto lhs, auto rhs) {
    return lhs.first * rhs.second < rhs.first * lhs.second;
  };
  for (int64_t size = 1; size <= 1 << 18; ++size) {
    int64_t scaled = scaleSize(size, scale);
    least = std::max(least, {scaled, size}, isLess);
    bound = std::min(bound, {scaled + 1, size}, isLess);
    if (scaled > INT16_MAX)
      break;
  }
  return isLess(least, bound) ? std::optional(least) : std::nullopt;
}

static Extent scaleExtent(Node &node, StringRef name, const Extent &size) {
  auto scale = static_cast<float>(node.get<double>(name));
  if (!(scale > 0 && scale <= 65536))
    node.reject(name, "it must be above 0, and at most 65536");
  if (scale == std::floor(scale))
    return size * static_cast<int64_t>(scale);
  if (size.isConstant())
    return scaleSize(size.getConstant(), scale);
  if (auto fraction = findFraction(scale))
    return floorDiv(size * fraction->first, fraction->second);

  // Rounding adds half a unit in the last place, which doubles each time that
  // the product passes a power of two.
  int exponent = 0;
  auto digits = static_cast<int64_t>(std::frexp(scale, &exponent) * 0x1p24F);
  Extent product = size * 2 * digits + 1;
  for (int64_t half = 1; half <= 1 << 17; half *= 2)
    product += min(floorDiv(size, ceilDiv(half << 24, digits)), 1) * half;
  return floorDiv(product, int64_t(1) << (25 - exponent));
}

static Extent getResizedExtent(Node &node, StringRef mode, StringRef sizeName,
                               StringRef scaleName, const Extent &from) {
  Extent even = floorDiv(from, 2) * 2, evenAbove = ceilDiv(from, 2) * 2;
  if (mode == "to_even_down")
    return even;
  if (mode == "to_even_up")
    return evenAbove;
  if (mode == "to_odd_down")
    return evenAbove - 1;
  if (mode == "to_odd_up")
    return even + 1;
  if (mode == "odd_scale")
    return scaleExtent(node, scaleName, even) + from - even;
  // The height's scale decides for both axes.
  return node.find<double>("scale_height") ? scaleExtent(node, scaleName, from)
                                           : node.getPositive(sizeName, 1);
}

static Value convertBilinearResize(Node &node, Builder &b) {
  StringRef mode = node.getChoice("mode",
                                  {"size", "like", "odd_scale", "to_even_down",
                                   "to_even_up", "to_odd_down", "to_odd_up"},
                                  "size");
  node.ignore({"height", "width", "scale_height", "scale_width"});
  bool alignsCorners = node.get("align_corners", true);
  Value x = node.getInput(0, {.rank = 4});
  Shape shape = b.shape(mode == "like" ? node.getInput(1, {.rank = 4}) : x);
  if (mode != "like") {
    shape[2] = getResizedExtent(node, mode, "height", "scale_height", shape[2]);
    shape[3] = getResizedExtent(node, mode, "width", "scale_width", shape[3]);
  }
  x = Layout().toChannelsLast(b, x);
  x = interpolate(b, interpolate(b, x, 2, shape[3], alignsCorners), 1, shape[2],
                  alignsCorners);
  return Layout().fromChannelsLast(b, x);
}

//===----------------------------------------------------------------------===//
// _image_resize
//===----------------------------------------------------------------------===//

static Value convertImageResize(Node &node, Builder &b) {
  Ints size = node.get<Ints>("size");
  if (size.empty() || size.size() > 2)
    node.reject("size", "it must be a side, or a width and a height");
  size = getPerAxis(node, "size", size.size(), 1);
  auto method = node.get<int64_t>("interp", 1);
  if (method < 0 || method > 4)
    node.reject("interp", "it must be 0 (nearest), 1 (linear), 2 (cubic), "
                          "3 (area) or 4 (Lanczos)");
  Term images(b, getImages(node));
  bool isBytes = images.type().isUnsignedInteger(8);
  if (method != 0 && !isBytes && !isa<mlir::FloatType>(images.type()))
    refuse("only uint8 and floats can be interpolated; add a Cast, or set "
           "interp to 0");

  Extent height = images.size(-3), width = images.size(-2);
  b.getSolver().requireAtLeast(height, 1, "the image's height");
  b.getSolver().requireAtLeast(width, 1, "the image's width");
  Shape resized = {size.back(), size.front()};
  // The shorter side gets the size.
  if (node.get("keep_ratio", false) && size.size() == 1)
    resized = {max(floorDiv(height * size[0], width), size[0]),
               max(floorDiv(width * size[0], height), size[0])};
  Value result = b.routine("ResizeImage", Value(images),
                           {double(method), double(isBytes)}, resized);
  return b.cast(result, images.type());
}

void vision::addResizing(OperatorTable &table) {
  using enum RankRule;
  table.add({"_contrib_BilinearResize2D"}, Unrelated, convertBilinearResize)
      .inputs({"data", "like"});
  table.add({"_image_resize", "_npx__image_resize"}, SameRank,
            convertImageResize);
}
