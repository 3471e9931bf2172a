//===- Image.cpp - Preparing, cropping and flipping images ----------------===//
//
// Images have their channels last, until to_tensor moves them in front.
//
//===----------------------------------------------------------------------===//

#include "Vision.h"

using namespace dlc;
using namespace dlc::mxnet;
using namespace dlc::mxnet::vision;

Value vision::getImages(Node &node) {
  Value images = node.getInput();
  if (rankOf(images) != 3 && rankOf(images) != 4)
    refuse("its data must have 3 or 4 axes");
  return images;
}

static Value convertToTensor(Node &node, Builder &b) {
  Value images = b.div(b.cast(getImages(node), b.getF32Type()), 255);
  return b.moveAxis(images, rankOf(images) - 1, rankOf(images) - 3);
}

static Value convertNormalize(Node &node, Builder &b) {
  Term images(b, getImages(node));
  Term x = images.type().isF64() ? images : images.to(b.getF32Type());
  auto getPerChannel = [&](StringRef name, double fallback) {
    Floats values = getFloats(node, name, {fallback});
    if (values.size() > 1)
      b.getSolver().equate(x.size(-3), std::ssize(values),
                           "the number of channels, which '" + name +
                               "' gives,");
    return x.vector(values).append(2);
  };
  Term centered = x - getPerChannel("mean", 0);
  return (centered / getPerChannel("std", 1)).to(images.type());
}

static Value convertImageCrop(Node &node, Builder &b) {
  Term images(b, getImages(node));
  for (auto [axis, startName, sizeName] :
       {std::tuple{-3, "y", "height"}, std::tuple{-2, "x", "width"}}) {
    auto start = node.get<int64_t>(startName);
    int64_t size = node.getPositive(sizeName);
    if (start < 0)
      node.reject(startName, "it must not be negative");
    b.getSolver().requireAtLeast(images.size(axis), start + size,
                                 Twine("the image's ") + sizeName);
    images = images.slice(axis, start, size);
  }
  return images;
}

static Operator::Converter makeFlip(int64_t axis, bool isRandom) {
  return [=](Node &node, Builder &b) -> Value {
    Term image(b, node.getInput(0, {.rank = 3}));
    Extent size = image.size(axis);
    Term flipped(b, b.sliceAxis(image, axis, size - 1, size, -1));
    return isRandom ? where(Term(b, b.random({1})) < 0.5, flipped, image)
                    : flipped;
  };
}

void vision::addImageOperators(OperatorTable &table) {
  using enum RankRule;
  table.add({"_image_to_tensor", "_npx__image_to_tensor"}, SameRank,
            convertToTensor);
  table.add({"_image_normalize", "_npx__image_normalize"}, SameRank,
            convertNormalize);
  table.add({"_image_crop", "_npx__image_crop"}, SameRank, convertImageCrop);
  table.add({"_image_flip_top_bottom", "_npx__image_flip_top_bottom"}, SameRank,
            makeFlip(0, false));
  table.add({"_image_flip_left_right", "_npx__image_flip_left_right"}, SameRank,
            makeFlip(1, false));
  table.add(
      {"_image_random_flip_top_bottom", "_npx__image_random_flip_top_bottom"},
      SameRank, makeFlip(0, true));
  table.add(
      {"_image_random_flip_left_right", "_npx__image_random_flip_left_right"},
      SameRank, makeFlip(1, true));
  table.addMissing(
      {"_cvimdecode", "_npi_cvimdecode", "_cvimread", "_npi_cvimread"},
      "decodes a file, whose contents decide the shape; decode "
      "images before the model");
  table.addMissing({"_cvimresize", "_npi_cvimresize", "_cvcopyMakeBorder"},
                   "is a helper of mx.image for loading data; use "
                   "_image_resize or Pad");
}
