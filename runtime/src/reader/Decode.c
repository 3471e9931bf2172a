//===- Decode.c - From a file's array to a dense one of the model's type --===//

#include "Formats.h"

#include <inttypes.h>

const DlcStoredType dlcStoredTypes[DlcNumStoredTypes] = {
    {"float32", "f4", 4}, {"float64", "f8", 8}, {"float16", "f2", 2},
    {"uint8", "u1", 1},   {"int32", "i4", 4},   {"int8", "i1", 1},
    {"int64", "i8", 8},   {"bool", "b1", 1},    {"int16", "i2", 2},
    {"uint16", "u2", 2},  {"uint32", "u4", 4},  {"uint64", "u8", 8},
    {"bfloat16", "b2", 2}};

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// An element's bits, at the low end, and the numbers that they may be.
typedef union Element {
  uint64_t bits;
  float f32;
  double f64;
} Element;

static Element loadElement(const DlcElements *elements, int64_t index) {
  size_t size = dlcStoredTypes[elements->type].size;
  Element element = {0};
  memcpy(&element, elements->data + index * size, size);
  if (elements->isBigEndian)
    element.bits = __builtin_bswap64(element.bits) >> (64 - 8 * size);
  return element;
}

int64_t dlcLoadIndex(const DlcElements *elements, int64_t index) {
  uint64_t bits = loadElement(elements, index).bits;
  if (elements->type == DLC_INT32)
    return (int32_t)bits;
  return elements->type == DLC_INT64 ? (int64_t)bits : -1;
}

// The baseline CPU has no float16, and a library no libgcc to emulate it.
static float decodeFloat16(uint64_t bits) {
  uint64_t exponent = (bits >> 10) & 0x1F, fraction = bits & 0x3FF;
  Element result = {(exponent == 0x1F ? 0xFF : exponent + 127 - 15) << 23 |
                    fraction << 13};
  if (exponent == 0)
    result.f32 = (float)fraction * 0x1p-24F;
  return bits & 0x8000 ? -result.f32 : result.f32;
}

/// Rounds to nearest, and ties to even.
static uint64_t encodeFloat16(double value) {
  const uint64_t one = UINT64_C(1) << 52, infinity = 0x7C00;
  uint64_t bits = (Element){.f64 = value}.bits;
  uint64_t sign = (bits >> 48) & 0x8000;
  int exponent = (int)((bits >> 52) & 0x7FF) - 1023;
  if (exponent > 15)
    return sign | infinity | (__builtin_isnan(value) ? 0x200 : 0);
  if (exponent < -25)
    return sign;

  // The leading one, and a carry out of the fraction, add to the exponent.
  int kept = exponent < -14 ? -14 : exponent, shift = 42 + kept - exponent;
  uint64_t significand = one | (bits & (one - 1));
  significand +=
      (UINT64_C(1) << (shift - 1)) - 1 + ((significand >> shift) & 1);
  return sign | (((uint64_t)(kept + 14) << 10) + (significand >> shift));
}

static double widen(Element element, int32_t type) {
  switch (type) {
  case DLC_FLOAT16:
    return decodeFloat16(element.bits);
  case DlcBfloat16:
    return (Element){element.bits << 16}.f32;
  case DLC_FLOAT32:
    return element.f32;
  default:
    return element.f64;
  }
}

static Element narrow(double value, int32_t dtype) {
  switch (dtype) {
  case DLC_FLOAT16:
    return (Element){encodeFloat16(value)};
  case DLC_FLOAT32:
    return (Element){.f32 = (float)value};
  default:
    return (Element){.f64 = value};
  }
}

static bool isFloat(int32_t type) {
  return type == DLC_FLOAT32 || type == DLC_FLOAT64 || type == DLC_FLOAT16 ||
         type == DlcBfloat16;
}

static dlc_status checkFitsInt64(const DlcElements *values, dlc_error *error) {
  for (int64_t i = 0; i < values->count; ++i)
    if (loadElement(values, i).bits > INT64_MAX)
      return DLC_REFUSE("it holds a uint64 that is too large for int64");
  return DLC_OK;
}

dlc_status dlcCheckType(const DlcStoredArray *array, int32_t dtype,
                        dlc_error *error) {
  int32_t type = array->values.type;
  if (type == dtype || (isFloat(type) && isFloat(dtype)))
    return DLC_OK;
  if (dtype == DLC_INT32 && (type == DlcInt16 || type == DlcUint16))
    return DLC_OK;
  if (dtype == DLC_INT64 && (type == DlcUint32 || type == DlcUint64))
    return checkFitsInt64(&array->values, error);
  return DLC_REFUSE(
      "it has type %s, but must have %s", dlcStoredTypes[type].name,
      isFloat(dtype) ? "a floating-point type" : dlcStoredTypes[dtype].name);
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

typedef struct Destination {
  char *data;
  int32_t dtype;
} Destination;

static void copyValue(const DlcElements *values, int64_t from,
                      Destination dense, int64_t to) {
  Element element = loadElement(values, from);
  if (values->type == DlcInt16)
    element.bits = (uint64_t)(int16_t)element.bits;
  else if (values->type != dense.dtype && isFloat(dense.dtype))
    element = narrow(widen(element, values->type), dense.dtype);
  size_t size = dlcStoredTypes[dense.dtype].size;
  memcpy(dense.data + to * size, &element, size);
}

/// The same digits, read in the opposite order.
static int64_t toColumnMajor(const DlcStoredArray *array, int64_t position) {
  int64_t result = 0;
  for (int32_t axis = array->rank; axis-- > 0; position /= array->shape[axis])
    result = result * array->shape[axis] + position % array->shape[axis];
  return result;
}

static dlc_status checkIndex(int64_t index, int64_t extent, dlc_error *error) {
  if (index >= 0 && index < extent)
    return DLC_OK;
  return DLC_REFUSE("it is sparse, with the index %" PRId64
                    " on an axis of %" PRId64,
                    index, extent);
}

static dlc_status refuseParts(dlc_error *error) {
  return DLC_REFUSE("it is sparse, and its parts do not fit together");
}

static dlc_status decodeRowSparse(const DlcStoredArray *array,
                                  Destination dense, dlc_error *error) {
  int64_t width = 1, count;
  for (int32_t axis = 1; axis < array->rank; ++axis)
    width *= array->shape[axis];
  if (array->rank < 1 ||
      __builtin_mul_overflow(array->indices.count, width, &count) ||
      count != array->values.count)
    return refuseParts(error);
  for (int64_t i = 0; i < array->indices.count; ++i) {
    int64_t row = dlcLoadIndex(&array->indices, i);
    DLC_TRY(checkIndex(row, array->shape[0], error));
    for (int64_t j = 0; j < width; ++j)
      copyValue(&array->values, i * width + j, dense, row * width + j);
  }
  return DLC_OK;
}

static dlc_status decodeCsr(const DlcStoredArray *array, Destination dense,
                            dlc_error *error) {
  int64_t count = array->values.count;
  if (array->rank != 2 || array->indices.count != count)
    return refuseParts(error);
  // An array of zeros need not have its row starts.
  if (count == 0)
    return DLC_OK;
  int64_t rows = array->shape[0], columns = array->shape[1], next = 0;
  if (array->rowStarts.count != rows + 1 ||
      dlcLoadIndex(&array->rowStarts, 0) != 0)
    return refuseParts(error);
  for (int64_t row = 0; row < rows; ++row) {
    int64_t end = dlcLoadIndex(&array->rowStarts, row + 1);
    if (end < next || end > count)
      return refuseParts(error);
    for (; next < end; ++next) {
      int64_t column = dlcLoadIndex(&array->indices, next);
      DLC_TRY(checkIndex(column, columns, error));
      copyValue(&array->values, next, dense, row * columns + column);
    }
  }
  return next == count ? DLC_OK : refuseParts(error);
}

bool dlcIsDecoded(const DlcStoredArray *array, int32_t dtype) {
  return array->storage == DlcDense && !array->isColumnMajor &&
         array->values.type == dtype && !array->values.isBigEndian;
}

dlc_status dlcDecodeArray(const DlcStoredArray *array, int32_t dtype,
                          void *dense, dlc_error *error) {
  Destination to = {dense, dtype};
  if (array->storage != DlcDense &&
      !(array->values.data && array->indices.data))
    return refuseParts(error);
  if (array->storage == DlcRowSparse)
    return decodeRowSparse(array, to, error);
  if (array->storage == DlcCsr)
    return decodeCsr(array, to, error);
  for (int64_t i = 0; i < array->values.count; ++i)
    copyValue(&array->values,
              array->isColumnMajor ? toColumnMajor(array, i) : i, to, i);
  return DLC_OK;
}
