//===- Samplers.h - Random numbers of the basic distributions -------------===//
//
// All results are of f64, and independent of each other. A stream is numbered
// when it is built, so draw once in a statement: C++ leaves the order of
// arguments open, and a seed must mean the same whichever compiler built dlc.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_SAMPLERS_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_SAMPLERS_H

#include "../Common.h"

namespace dlc::mxnet {

Value sampleUniform(Builder &b, ArrayRef<Extent> shape, double low,
                    double high);

/// With mean 0 and deviation 1.
Value sampleNormal(Builder &b, ArrayRef<Extent> shape);

/// With mean 1.
Value sampleExponential(Builder &b, ArrayRef<Extent> shape);

/// One number for each shape parameter, with scale 1. NaN for a negative one.
Value sampleGamma(Builder &b, Value alphas);

/// One count for each rate. NaN for a negative one.
Value samplePoisson(Builder &b, Value rates);

/// The numbers from 0 to `size` - 1, in any order.
Value samplePermutation(Builder &b, const Extent &size);

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_SAMPLERS_H
