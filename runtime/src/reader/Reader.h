//===- Reader.h - Finding arrays in a weights file ------------------------===//
//
// The reader allocates nothing: arrays are views of the file, and are decoded
// into memory whose size the model decides. It needs only ../Error.c, so a fuzz
// target can link it alone. Whatever is wrong with a file is DLC_BAD_WEIGHTS.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_RUNTIME_READER_READER_H
#define DLC_RUNTIME_READER_READER_H

#include "dlc/dlc.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Numbers as a file has them. All `count` of them lie inside it.
typedef struct DlcElements {
  const char *data;
  int64_t count;
  /// One of MXNet's codes, which go on where dlc_dtype ends.
  int32_t type;
  bool isBigEndian;
} DlcElements;

/// The codes are MXNet's.
enum DlcStorage { DlcDense, DlcRowSparse, DlcCsr };

typedef struct DlcStoredArray {
  /// Without the prefix "arg:" or "aux:".
  const char *name;
  bool isFound;
  bool isColumnMajor;
  int32_t storage;
  int32_t rank;
  int64_t shape[DLC_MAX_RANK];
  DlcElements values;
  /// The rows that a row-sparse array stores, or the column of each CSR value.
  DlcElements indices;
  /// Where each CSR row begins among the values, and where the last one ends.
  DlcElements rowStarts;
} DlcStoredArray;

/// The arrays to look for. Each starts as zeros but for its name.
typedef struct DlcArraySet {
  DlcStoredArray *arrays;
  size_t count;
} DlcArraySet;

/// Refuses a file of another kind, by its first bytes; 64 are enough.
dlc_status dlcCheckFormat(const void *file, size_t bytes, dlc_error *error);

/// Sorts `wanted`, and fills in those of them that a .params file or an
/// uncompressed .npz holds.
dlc_status dlcFindArrays(const void *file, size_t bytes, DlcArraySet wanted,
                         dlc_error *error);

/// Null if the sorted `set` has no such name.
DlcStoredArray *dlcLookUpArray(DlcArraySet set, const char *name,
                               size_t length);

/// Refuses an array whose type is not `dtype`, unless both are floating-point,
/// or `dtype` is what the compiler widens that type to.
dlc_status dlcCheckType(const DlcStoredArray *array, int32_t dtype,
                        dlc_error *error);

/// Whether `values.data` is already what dlcDecodeArray would give.
bool dlcIsDecoded(const DlcStoredArray *array, int32_t dtype);

/// Writes an array that passed dlcCheckType to `dense`, row-major. That holds
/// zeros, one for each element of the array's shape.
dlc_status dlcDecodeArray(const DlcStoredArray *array, int32_t dtype,
                          void *dense, dlc_error *error);

#ifdef __cplusplus
}
#endif

#endif // DLC_RUNTIME_READER_READER_H
