//===- Contraction.cpp - Sums of products ---------------------------------===//

#include "ShapeRules.h"

using namespace dlc;
using namespace dlc::nn;

/// Adds the product of a row vector and a matrix to `sums`. The matrix's rows
/// are `pitch` apart.
static void accumulate(double *sums, int64_t columns, const double *vector,
                       const double *matrix, int64_t depth, int64_t pitch) {
  for (int64_t k = 0; k < depth; ++k)
    for (int64_t column = 0; column < columns; ++column)
      sums[column] += vector[k] * matrix[k * pitch + column];
}

/// Visits the index of the first channel of every pixel.
static void forEachPixel(const Array &array,
                         function_ref<void(const Axes &)> visit) {
  Axes pixels = array.shape;
  pixels.back() = std::min<int64_t>(pixels.back(), 1);
  forEachIndex(pixels, visit);
}

//===----------------------------------------------------------------------===//
// MatmulOp
//===----------------------------------------------------------------------===//

TensorType MatmulOp::inferType(ShapeSolver &solver) {
  requireOneElementType(getOperands());
  ArrayRef<Extent> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  if (rhs.size() < 2 || lhs.size() < rhs.size())
    throw ShapeError("cannot multiply the shapes " + toString(lhs) + " and " +
                     toString(rhs));
  size_t batchRank = rhs.size() - 2;
  Shape batch = solver.equate(rhs.take_front(batchRank),
                              lhs.take_front(batchRank), "the second batch");
  solver.equate(lhs.back(), rhs[batchRank], "the length of the input's rows");
  return TensorType::get(
      join({batch, lhs.drop_front(batchRank).drop_back(), rhs.back()}),
      elementTypeOf(getLhs()));
}

void MatmulOp::evaluate(const Evaluation &evaluation) {
  const Array &lhs = evaluation.operand(0), &rhs = evaluation.operand(1);
  int64_t depth = lhs.shape.back(), columns = rhs.shape.back();
  if (depth == 0)
    return;
  forEachPixel(evaluation.result, [&](const Axes &row) {
    Axes matrix(ArrayRef(row).take_front(rhs.shape.size() - 2));
    matrix.append(2, 0);
    accumulate(&evaluation.result[row], columns, &lhs[row], &rhs[matrix], depth,
               columns);
  });
}

//===----------------------------------------------------------------------===//
// ConvOp and ConvTransposeOp
//===----------------------------------------------------------------------===//

/// The rule of both ops, given how the spatial extents change.
template <typename OpType>
static TensorType
inferConvolution(OpType op, ShapeSolver &solver,
                 function_ref<Shape(ArrayRef<Extent>)> getSpatialExtents) {
  requireOneElementType(op.getOperands());
  int64_t rank = std::ssize(op.getWindow()) + 2;
  auto groups = int64_t(op.getGroups());
  require(groups >= 1, "the number of groups must be at least 1");
  requireRank(op.getInput(), rank, "the input");
  requireRank(op.getFilter(), rank, "the filter");

  ArrayRef<Extent> input = shapeOf(op.getInput());
  ArrayRef<Extent> filter = shapeOf(op.getFilter());
  solver.equate(filter.drop_back(2), toShape(getSizes(op.getWindow())),
                "the filter's window");
  solver.equate(input.back(), filter[rank - 2] * groups,
                "the number of input channels");
  solver.equate(mod(filter.back(), groups), 0,
                "the number of filters modulo the number of groups");
  Shape spatial = getSpatialExtents(input.drop_front().drop_back());
  return TensorType::get(join({input.front(), spatial, filter.back()}),
                         elementTypeOf(op.getInput()));
}

/// Adds one tap's share from an input pixel to an output pixel.
static void accumulateTap(const Evaluation &evaluation, int64_t groups,
                          const Axes &output, const Axes &input, Axes tap) {
  const Array &filter = evaluation.operand(1);
  if (!evaluation.result.contains(output) ||
      !evaluation.operand(0).contains(input))
    return;
  int64_t depth = filter.shape[tap.size()], filters = filter.shape.back();
  int64_t columns = filters / groups;
  tap.append(2, 0);
  for (int64_t group = 0; group < groups; ++group)
    accumulate(&evaluation.result[output] + group * columns, columns,
               &evaluation.operand(0)[input] + group * depth,
               &filter[tap] + group * columns, depth, filters);
}

TensorType ConvOp::inferType(ShapeSolver &solver) {
  return inferConvolution(*this, solver, [&](ArrayRef<Extent> input) {
    return slideWindow(solver, input, getWindow());
  });
}

void ConvOp::evaluate(const Evaluation &evaluation) {
  ArrayRef<WindowAxis> window = getWindow();
  forEachPixel(evaluation.result, [&](const Axes &output) {
    forEachIndex(getSizes(window), [&](const Axes &tap) {
      accumulateTap(evaluation, int64_t(getGroups()), output,
                    getTapIndex(output, 1, window, tap), tap);
    });
  });
}

TensorType ConvTransposeOp::inferType(ShapeSolver &solver) {
  return inferConvolution(*this, solver, [&](ArrayRef<Extent> input) {
    requireValid(getWindow());
    Shape output;
    for (auto [index, extent, axis] : llvm::enumerate(input, getWindow())) {
      require(axis.low >= 0, "the padding is negative");
      output.push_back((extent - 1) * axis.stride + axis.getSpan() - axis.low -
                       axis.high);
      solver.requireAtLeast(extent, 1,
                            "spatial axis " + Twine(index) + " of the input");
      solver.requireAtLeast(output.back(), 1,
                            "spatial axis " + Twine(index) + " of the output");
    }
    return output;
  });
}

void ConvTransposeOp::evaluate(const Evaluation &evaluation) {
  ArrayRef<WindowAxis> window = getWindow();
  forEachPixel(evaluation.operand(0), [&](const Axes &input) {
    forEachIndex(getSizes(window), [&](const Axes &tap) {
      accumulateTap(evaluation, int64_t(getGroups()),
                    getTapIndex(input, 1, window, tap), input, tap);
    });
  });
}

//===----------------------------------------------------------------------===//
// ContractOp
//===----------------------------------------------------------------------===//

TensorType ContractOp::inferType(ShapeSolver &solver) {
  if (getResidue())
    require(
        getOnTiles() && elementTypeOf(getInput()).isF32() &&
            getResidue().getType() == getFilter().getType(),
        "a residue is for tiles and an input of f32, and is like the filter");
  else
    requireOneElementType(getOperands());
  int64_t batchRank = getBatchRank();
  require(batchRank >= 0 && !getWindow().empty(),
          "the window must have one axis for each axis of rows");
  requireRank(getFilter(), rankOf(getInput()) + 4, "the filter");
  ArrayRef<Extent> input = shapeOf(getInput()), filter = shapeOf(getFilter());
  const Extent &groups = filter[batchRank], &blocks = filter[batchRank + 2];
  const Extent &steps = filter.drop_back().back();
  Extent width = floorDiv(filter.back(), getPack());
  require(groups.isConstant() && width.isConstant() && width.isAtLeast(1),
          "the groups and the panels' width must be fixed");

  solver.equate(filter,
                join({input.take_front(batchRank),
                      {groups, ceilDiv(getColumns(), width), blocks},
                      toShape(getSizes(getWindow())),
                      {steps, width * getPack()}}),
                "the filter");
  require(!getOnTiles() ||
              (getPack() == 2 && steps == 16 && (width == 16 || width == 32)),
          "tiles need bf16, in blocks of 32 channels and panels of 16 or 32");
  solver.equate(mod(input.back(), groups * (getOnTiles() ? 1 : getPack())), 0,
                "the number of channels that no step covers");
  solver.requireAtLeast(groups * blocks * steps * getPack(), input.back(),
                        "the filter's depth");
  Shape rows =
      slideWindow(solver, input.drop_front(batchRank).drop_back(), getWindow());
  return TensorType::get(
      join({input.take_front(batchRank), rows, groups * getColumns()}),
      getPack() == 1 ? elementTypeOf(getInput())
                     : mlir::Float32Type::get(getContext()));
}

void ContractOp::evaluate(const Evaluation &evaluation) {
  const Array &input = evaluation.operand(0);
  Array filter = evaluation.operand(1);
  if (getResidue())
    for (auto [weight, rest] :
         llvm::zip_equal(filter.values, evaluation.operand(2).values))
      weight += rest;
  ArrayRef<WindowAxis> window = getWindow();
  int64_t batchRank = getBatchRank(), pack = getPack();
  int64_t width = filter.shape.back() / pack;
  int64_t depth = filter.shape[filter.shape.size() - 2] * pack;
  int64_t columns = evaluation.extents.evaluate(getColumns());
  int64_t channels = input.shape.back() / filter.shape[batchRank];
  ArrayRef<int64_t> matrices =
      ArrayRef(filter.shape).drop_front(batchRank).drop_back(2);

  forEachPixel(evaluation.result, [&](const Axes &output) {
    forEachIndex(matrices, [&](ArrayRef<int64_t> matrix) {
      int64_t group = matrix[0], column = matrix[1] * width;
      int64_t channel = matrix[2] * depth;
      Axes source =
          getTapIndex(output, batchRank, window, matrix.drop_front(3));
      if (!input.contains(source))
        return;
      Axes origin(ArrayRef(output).take_front(batchRank));
      llvm::append_range(origin, matrix);
      origin.append(2, 0);
      double *sums = &evaluation.result[output] + group * columns + column;
      const double *numbers = &input[source] + group * channels + channel;
      const double *weights = &filter[origin];
      for (int64_t k = 0; k < std::min(depth, channels - channel); ++k)
        for (int64_t j = 0; j < std::min(width, columns - column); ++j)
          sums[j] +=
              numbers[k] * weights[(k / pack * width + j) * pack + k % pack];
    });
  });
}
