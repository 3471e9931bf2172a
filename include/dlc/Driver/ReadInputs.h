//===- ReadInputs.h - A file's arrays as a module's inputs ----------------===//

#ifndef DLC_DRIVER_READINPUTS_H
#define DLC_DRIVER_READINPUTS_H

#include "dlc/Driver/Session.h"

#include "llvm/ADT/StringMap.h"

namespace dlc {

struct NamedArrays : llvm::StringMap<Array> {
  /// As an ArrayLookup.
  const Array *operator()(StringRef name) const {
    auto found = find(name);
    return found == end() ? nullptr : &found->second;
  }
};

/// The arrays of an .npz file, or of an .npy file if @forward has one input.
/// One for an input that the model flattens is flattened, as a library would.
FailureOr<NamedArrays> readInputs(Session &session, ModuleOp module,
                                  const std::string &path);

} // namespace dlc

#endif // DLC_DRIVER_READINPUTS_H
