//===- Color.cpp - Changing the colors of an image ------------------------===//
//
// An image is (H, W, 3), or (H, W, 1) if it is gray. MXNet computes in f32
// whatever its type.
//
//===----------------------------------------------------------------------===//

#include "../Math/Samplers.h"
#include "Vision.h"

using namespace dlc;
using namespace dlc::mxnet;
using namespace dlc::mxnet::vision;

/// From an image and an amount, both of f32, to the changed image.
using Adjustment = Term (*)(Term image, Term amount);

static Term getColorImage(Node &node, Builder &b) {
  Term image(b, node.getInput(0, {.rank = 3}));
  if (image.size(2) != 1)
    b.getSolver().equate(image.size(2), 3,
                         "the number of channels, unless it is fixed at 1,");
  return image;
}

static bool isGray(Term image) { return image.size(2) == 1; }

static Term adjust(Term image, Adjustment adjustment, Term amount) {
  Type f32 = image.builder().getF32Type();
  Term result = adjustment(image.to(f32), amount.to(f32));
  if (image.type().isUnsignedInteger(8))
    result = clamp(result, 0, 255);
  return result.to(image.type());
}

static Term adjustBrightness(Term image, Term factor) { return image * factor; }

static Term adjustContrast(Term image, Term factor) {
  Term gray =
      isGray(image) ? image : image * image.vector({0.299, 0.587, 0.114});
  Builder &b = image.builder();
  Term sum(b, b.reduce(Combiner::Sum, gray, {0, 1, 2}));
  return image * factor +
         (1 - factor) * (sum / (image.size(0) * image.size(1)));
}

static Term adjustSaturation(Term image, Term factor) {
  if (isGray(image))
    return image;
  // MXNet's gray is only the blue channel's share of it.
  return image.slice(2, 2) * 0.114 * (1 - factor) + image * factor;
}

/// Turns each color around the wheel, which keeps its largest and smallest
/// channel. Hues count in sixths of a turn, from red over green to blue.
static Term adjustHue(Term image, Term turns) {
  if (isGray(image))
    return image;
  Term red = image.slice(2, 0), green = image.slice(2, 1),
       blue = image.slice(2, 2);
  Term high = maximum(maximum(red, green), blue);
  Term low = minimum(minimum(red, green), blue), range = high - low;
  Term hue = where(equal(high, red), (green - blue) / range,
                   where(equal(high, green), (blue - red) / range + 2,
                         (red - green) / range + 4));
  Term angle = Term::apply(Function::Mod,
                           {hue + turns * 6 - image.vector({0, 2, 4}), 6});
  Term share = clamp((angle - 3).map(Function::Abs) - 1, 0, 1);
  return where(0 < range, low + range * share, image);
}

/// Adds multiples of the principal components of ImageNet's colors.
static Term adjustLighting(Term image, Term amounts) {
  if (isGray(image))
    return image;
  Term directions = image.vector({-0.5675, 0.7192, 0.4009,   //
                                  -0.5808, -0.0045, -0.8140, //
                                  -0.5836, -0.6948, 0.4203});
  Term components =
      directions.reshape({3, 3}) * image.vector({55.46, 4.794, 1.148});
  return image + (components * amounts).reduce(Combiner::Sum, 1).reshape({3});
}

static Term drawBetween(Builder &b, double low, double high) {
  return {b, sampleUniform(b, {1}, low, high)};
}

static Operator::Converter makeRandom(Adjustment adjustment) {
  return [=](Node &node, Builder &b) -> Value {
    Term image = getColorImage(node, b);
    return adjust(image, adjustment,
                  drawBetween(b, getFloat(node, "min_factor"),
                              getFloat(node, "max_factor")));
  };
}

static Value convertColorJitter(Node &node, Builder &b) {
  Term image = getColorImage(node, b);
  SmallVector<std::pair<Adjustment, Term>> steps;
  for (auto [name, adjustment, neutral] :
       {std::tuple{"brightness", &adjustBrightness, 1},
        std::tuple{"contrast", &adjustContrast, 1},
        std::tuple{"saturation", &adjustSaturation, 1},
        std::tuple{"hue", &adjustHue, 0}})
    if (double reach = getFloat(node, name); reach > 0)
      steps.emplace_back(adjustment,
                         drawBetween(b, neutral - reach, neutral + reach));
  if (steps.empty())
    return image;

  // The order is random, so each turn computes every step and keeps one.
  Term order(b, samplePermutation(b, std::ssize(steps)));
  for (int64_t turn : llvm::seq(std::ssize(steps)))
    for (auto [index, step] : llvm::enumerate(steps))
      image = where(equal(order.slice(0, turn), index),
                    adjust(image, step.first, step.second), image);
  return image;
}

static Value convertAdjustLighting(Node &node, Builder &b) {
  Floats amounts = getFloats(node, "alpha", {}, 3);
  Term image = getColorImage(node, b);
  return adjust(image, adjustLighting,
                {b, b.constant(amounts, {3}, b.getF32Type())});
}

static Value convertRandomLighting(Node &node, Builder &b) {
  Term image = getColorImage(node, b);
  return adjust(image, adjustLighting,
                Term(b, sampleNormal(b, {3})) *
                    getFloat(node, "alpha_std", 0.05));
}

void vision::addColorOperators(OperatorTable &table) {
  using enum RankRule;
  table.add({"_image_random_brightness", "_npx__image_random_brightness"},
            SameRank, makeRandom(adjustBrightness));
  table.add({"_image_random_contrast", "_npx__image_random_contrast"}, SameRank,
            makeRandom(adjustContrast));
  table.add({"_image_random_saturation", "_npx__image_random_saturation"},
            SameRank, makeRandom(adjustSaturation));
  table.add({"_image_random_hue", "_npx__image_random_hue"}, SameRank,
            makeRandom(adjustHue));
  table.add({"_image_random_color_jitter", "_npx__image_random_color_jitter"},
            SameRank, convertColorJitter);
  table.add({"_image_adjust_lighting", "_npx__image_adjust_lighting"}, SameRank,
            convertAdjustLighting);
  table.add({"_image_random_lighting", "_npx__image_random_lighting"}, SameRank,
            convertRandomLighting);
}
