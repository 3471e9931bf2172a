//===- Routine.h - Irregular algorithms, written in C ---------------------===//
//
// Sorting, factorising a matrix or suppressing boxes gains nothing from
// generated code. Each is a plain function in runtime/routines, which
// nn.routine names. A library holds only those that it calls, and the
// interpreter calls the same.
//
// All arrays are of double, so one function serves every element type.
// Valid C and C++.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_RUNTIME_ROUTINE_H
#define DLC_RUNTIME_ROUTINE_H

#include <stdint.h>

/// Computes one result from dense row-major arrays. `result` starts as zeros.
/// `sizes` holds the signature's letters in alphabetical order. No value of an
/// input may lead to an access outside the arrays, or to an endless loop.
typedef void DlcRoutineFunction(const double *const *inputs, double *result,
                                const int64_t *sizes, const double *numbers,
                                double *scratch);

/// What the compiler knows of a routine. Tables of these end with zeros.
typedef struct DlcRoutine {
  const char *name;
  DlcRoutineFunction *function;
  /// The inputs' shapes and the result's: "[n, n] [n, m] -> [n * m + 1]". A
  /// letter that is no input's extent on its own is given by the op.
  const char *signature;
  /// How many doubles of scratch memory it needs: "2 * n".
  const char *scratch;
  int64_t numNumbers;
} DlcRoutine;

/// Starts the definition of a routine.
#define DLC_ROUTINE(name)                                                      \
  void dlc##name(const double *const *inputs, double *result,                  \
                 const int64_t *sizes, const double *numbers, double *scratch)
/// Its entry in a table.
#define DLC_ROUTINE_ENTRY(name, signature, scratch, numNumbers)                \
  {#name, dlc##name, signature, scratch, numNumbers}

#endif // DLC_RUNTIME_ROUTINE_H
