//===- Winograd.cpp - Convolution with fewer multiplications --------------===//

#include "dlc/NN/Winograd.h"

#include "ShapeRules.h"

#include <cmath>
#include <numbers>

using namespace dlc;
using namespace dlc::nn;

bool WinogradTransform::exists(int64_t outputs, int64_t taps) {
  int64_t points = outputs + taps - 1;
  return outputs >= 1 && taps >= 1 &&
         llvm::is_contained(Axes{1, 4, 6, 8, 10}, points);
}

/// Points that are each other's reciprocals keep the matrices' entries close to
/// 1. For six points, the roots of 2 halve the error of the usual 1 and 2.
static SmallVector<double> getFinitePoints(int64_t points) {
  constexpr double root = std::numbers::sqrt2;
  switch (points) {
  case 1:
    return {};
  case 4:
    return {0, 1, -1};
  case 6:
    return {0, 1 / root, -1 / root, root, -root};
  case 8:
    return {0, 1, -1, 0.5, -0.5, 2, -2};
  default:
    return {0, 0.8, -0.8, 1.25, -1.25, 0.4, -0.4, 2.5, -2.5};
  }
}

/// The `count` lowest coefficients of the product of x - root over the roots.
static SmallVector<double, 8> expand(ArrayRef<double> roots, int64_t count) {
  SmallVector<double, 8> coefficients(count);
  coefficients[0] = 1;
  for (double root : roots)
    for (int64_t power = count - 1; power >= 0; --power)
      coefficients[power] = (power > 0 ? coefficients[power - 1] : 0) -
                            root * coefficients[power];
  // Zeros and ones save arithmetic, so they must be exact.
  for (double &value : coefficients)
    if (std::abs(value - std::round(value)) < 1e-12)
      value = std::round(value);
  return coefficients;
}

WinogradTransform::WinogradTransform(int64_t outputs, int64_t taps)
    : output(outputs) {
  int64_t points = outputs + taps - 1;
  SmallVector<double> finite = getFinitePoints(points);
  for (auto [index, point] : llvm::enumerate(finite)) {
    SmallVector<double> others = finite;
    others.erase(others.begin() + index);
    input.push_back(expand(others, points));

    double divisor = 1;
    for (double other : others)
      divisor *= point - other;
    filter.emplace_back();
    for (int64_t tap = 0; tap < taps; ++tap)
      filter.back().push_back(std::pow(point, tap) / divisor);
    for (auto [power, row] : llvm::enumerate(output))
      row.push_back(std::pow(point, power));
  }

  // A polynomial's value at infinity is its leading coefficient.
  input.push_back(expand(finite, points));
  filter.emplace_back(taps).back() = 1;
  for (auto [power, row] : llvm::enumerate(output))
    row.push_back(int64_t(power) == outputs - 1);
}

TensorType WinogradOp::inferType(ShapeSolver &solver) {
  requireOneElementType(getOperands());
  ArrayRef<WindowAxis> window = getWindow();
  require(window.size() == 2 && getTile().size() == 2,
          "the window and the tile must have two axes");
  requireRank(getInput(), 4, "the input");
  requireRank(getFilter(), 5, "the filter");
  ArrayRef<Extent> input = shapeOf(getInput());
  Shape spatial = slideWindow(solver, input.slice(1, 2), window);

  Shape points;
  for (auto [axis, outputs] : llvm::zip_equal(window, getTile())) {
    require(axis.stride == 1 && axis.dilation == 1 &&
                WinogradTransform::exists(outputs, axis.size),
            "there is no transform for this window and tile");
    points.push_back(outputs + axis.size - 1);
  }
  Extent width = shapeOf(getFilter()).back(), columns = int64_t(getColumns());
  Extent depth = shapeOf(getFilter())[3];
  require(isStatic(shapeOf(getFilter())) && input.back().isConstant() &&
              width * depth != 0,
          "the channels and the filter's shape must be fixed");
  Extent groups = max(floorDiv(input.back(), depth), 1);
  solver.equate(input.back(), groups * depth, "the input's channels");
  solver.equate(
      shapeOf(getFilter()),
      join({groups * ceilDiv(columns, width), points, {depth, width}}),
      "the filter");
  return TensorType::get(join({input.front(), spatial, groups * columns}),
                         elementTypeOf(getInput()));
}

void WinogradOp::evaluate(const Evaluation &evaluation) {
  const Array &input = evaluation.operand(0), &filter = evaluation.operand(1);
  Array &result = evaluation.result;
  ArrayRef<WindowAxis> window = getWindow();
  ArrayRef<int64_t> tile = getTile();
  WinogradTransform down(tile[0], window[0].size),
      across(tile[1], window[1].size);
  Axes points = {down.getPoints(), across.getPoints()};
  int64_t channels = input.shape.back(), depth = filter.shape[3];
  auto columns = int64_t(getColumns());
  int64_t width = filter.shape.back();
  int64_t panels = llvm::divideCeilSigned(columns, width);
  Axes tiles = {result.shape[0],
                llvm::divideCeilSigned(result.shape[1], tile[0]),
                llvm::divideCeilSigned(result.shape[2], tile[1])};

  forEachIndex(tiles, [&](const Axes &at) {
    int64_t image = at[0], y = at[1] * tile[0], x = at[2] * tile[1];
    forEachIndex(points, [&](const Axes &point) {
      std::vector<double> transformed(channels);
      forEachIndex({points[0], points[1], channels}, [&](const Axes &from) {
        Axes source = {image, y + from[0] - window[0].low,
                       x + from[1] - window[1].low, from[2]};
        if (input.contains(source))
          transformed[from[2]] += down.input[point[0]][from[0]] *
                                  across.input[point[1]][from[1]] *
                                  input[source];
      });
      for (int64_t column = 0; column < result.shape.back(); ++column) {
        int64_t group = column / columns, place = column % columns;
        const double *weights = &filter[{group * panels + place / width,
                                         point[0], point[1], 0, place % width}];
        double sum = 0;
        for (int64_t channel = 0; channel < depth; ++channel)
          sum +=
              transformed[group * depth + channel] * weights[channel * width];
        forEachIndex(tile, [&](const Axes &to) {
          Axes target = {image, y + to[0], x + to[1], column};
          if (result.contains(target))
            result[target] += down.output[to[0]][point[0]] *
                              across.output[to[1]][point[1]] * sum;
        });
      }
    });
  });
}
