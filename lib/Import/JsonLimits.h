//===- JsonLimits.h - Refusing JSON that is too large to parse ------------===//

#ifndef DLC_LIB_IMPORT_JSONLIMITS_H
#define DLC_LIB_IMPORT_JSONLIMITS_H

#include "llvm/ADT/StringRef.h"

namespace dlc {

/// Throws ImportError if `text` is nested too deeply, if the root's array
/// `streamedKey` is too long, or if too many values would be held at once.
void checkJsonLimits(llvm::StringRef text, llvm::StringRef streamedKey);

} // namespace dlc

#endif // DLC_LIB_IMPORT_JSONLIMITS_H
