//===- Evaluation.h - What an op's plain meaning works on -----------------===//

#ifndef DLC_NN_EVALUATION_H
#define DLC_NN_EVALUATION_H

#include "dlc/NN/NNDialect.h"

#include "dlc/Runtime/Random.h"
#include "llvm/ADT/StringMap.h"

namespace dlc::nn {

/// A dense row-major array. Every element type is held as double, which is
/// exact for all but integers beyond 2^53.
struct Array {
  Array() = default;
  explicit Array(ArrayRef<int64_t> shape)
      : shape(shape), values(llvm::product_of(shape, int64_t(1))) {}

  int64_t getPosition(ArrayRef<int64_t> index) const {
    int64_t position = 0;
    for (auto [coordinate, extent] : llvm::zip_equal(index, shape))
      position = position * extent + coordinate;
    return position;
  }
  bool contains(ArrayRef<int64_t> index) const {
    return llvm::equal(index, shape, [](int64_t coordinate, int64_t extent) {
      return coordinate >= 0 && coordinate < extent;
    });
  }
  double &operator[](ArrayRef<int64_t> index) {
    return values[getPosition(index)];
  }
  const double &operator[](ArrayRef<int64_t> index) const {
    return values[getPosition(index)];
  }

  Axes shape;
  std::vector<double> values;
};

/// Visits every index of a shape in row-major order.
void forEachIndex(ArrayRef<int64_t> shape,
                  function_ref<void(const Axes &)> visit);

/// The values of the run-time extents, and the key of the run.
struct ExtentValues : llvm::StringMap<int64_t> {
  int64_t evaluate(const Extent &extent) const;
  Axes evaluate(ArrayRef<Extent> shape) const;

  /// By default that of a new context's first run.
  uint64_t randomKey = dlcGetRunKey(0, 0);
};

struct Evaluation {
  ArrayRef<const Array *> operands;
  Array &result;
  const ExtentValues &extents;

  const Array &operand(size_t index) const { return *operands[index]; }

  /// Sets each element of the result to `element(index)`.
  void generate(function_ref<double(const Axes &)> element) const {
    forEachIndex(result.shape,
                 [&](const Axes &index) { result[index] = element(index); });
  }
};

/// Evaluates any op but nn.weight in f64, and rounds once to its type.
Array evaluate(TensorOp op, ArrayRef<const Array *> operands,
               const ExtentValues &extents);

double apply(Function function, ArrayRef<double> operands);

} // namespace dlc::nn

#endif // DLC_NN_EVALUATION_H
