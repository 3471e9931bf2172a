//===- CustomOption.h - The text of --custom ------------------------------===//

#ifndef DLC_LIB_IMPORT_CUSTOMOPTION_H
#define DLC_LIB_IMPORT_CUSTOMOPTION_H

#include "dlc/Support/MLIR.h"
#include "dlc/Support/Shape.h"
#include "dlc/dlc.h"

namespace dlc {

/// The attribute that takes a signature from the option to a node's converter.
constexpr llvm::StringLiteral customSignatureAttr = "__signature__";

/// `(N, C), (*) -> (N, 2 * C):int32, (*)`
struct CustomSignature {
  struct Tensor {
    /// Nothing for `(*)`.
    std::optional<Shape> shape;
    std::optional<dlc_dtype> dtype;
  };

  /// Throws ImportError.
  explicit CustomSignature(StringRef text);

  /// Inputs past these may have any shape.
  SmallVector<Tensor> inputs, outputs;
};

/// PATTERN=SIGNATURE. Throws ImportError.
std::pair<StringRef, StringRef> splitCustomOption(StringRef text);

} // namespace dlc

#endif // DLC_LIB_IMPORT_CUSTOMOPTION_H
