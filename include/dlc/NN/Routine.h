//===- Routine.h - A routine, tied to the shapes of an op -----------------===//

#ifndef DLC_NN_ROUTINE_H
#define DLC_NN_ROUTINE_H

#include "dlc/NN/ShapeSolver.h"
#include "dlc/Runtime/Routine.h"

namespace dlc::nn {

struct RoutineCall {
  /// Throws a ShapeError if the op does not fit the routine's signature.
  RoutineCall(RoutineOp op, ShapeSolver &solver);

  const DlcRoutine *routine;
  Shape batch;
  /// Of one member of the batch.
  Shape resultShape;
  /// The elements from one member to the next in each input; 0 if it is shared.
  Shape strides;
  /// The signature's letters, in alphabetical order.
  Shape sizes;
  Extent scratchElements;
};

} // namespace dlc::nn

#endif // DLC_NN_ROUTINE_H
