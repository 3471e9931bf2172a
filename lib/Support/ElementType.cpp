//===- ElementType.cpp - The types of tensor elements ---------------------===//

#include "dlc/Support/ElementType.h"

#include <cmath>

using namespace dlc;

Type dlc::getElementType(MLIRContext *context, dlc_dtype dtype) {
  mlir::Builder builder(context);
  switch (dtype) {
  case DLC_FLOAT32:
    return builder.getF32Type();
  case DLC_FLOAT64:
    return builder.getF64Type();
  case DLC_FLOAT16:
    return builder.getF16Type();
  case DLC_UINT8:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case DLC_INT32:
    return builder.getI32Type();
  case DLC_INT8:
    return builder.getI8Type();
  case DLC_INT64:
    return builder.getI64Type();
  case DLC_BOOL:
    return builder.getI1Type();
  }
  llvm_unreachable("not a dlc_dtype");
}

std::optional<dlc_dtype> dlc::getDType(Type elementType) {
  for (int code = DLC_FLOAT32; code <= DLC_BOOL; ++code)
    if (getElementType(elementType.getContext(), dlc_dtype(code)) ==
        elementType)
      return dlc_dtype(code);
  return std::nullopt;
}

int64_t dlc::getByteWidth(Type elementType) {
  return llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}

double dlc::roundTo(Type elementType, double value) {
  if (elementType.isF32())
    return static_cast<float>(value);
  if (auto floatType = dyn_cast<mlir::FloatType>(elementType)) {
    llvm::APFloat rounded(value);
    bool losesInfo;
    rounded.convert(floatType.getFloatSemantics(),
                    llvm::APFloat::rmNearestTiesToEven, &losesInfo);
    return rounded.convertToDouble();
  }
  if (elementType.isInteger(1))
    return value != 0;
  if (std::isnan(value))
    return 0;
  double count = std::ldexp(1, int(elementType.getIntOrFloatBitWidth()));
  double lowest = elementType.isUnsignedInteger() ? 0 : -count / 2;
  if (std::isfinite(value) && !elementType.isInteger(64)) {
    double rest = std::fmod(std::trunc(value), count);
    return rest - count * std::floor((rest - lowest) / count);
  }
  // The largest double below 2^63 is not 2^63 - 1.
  double highest = std::floor(std::nextafter(lowest + count, 0));
  return std::clamp(std::trunc(value), lowest, highest);
}
