//===- Tar.h - The archives that SageMaker writes -------------------------===//

#ifndef DLC_LIB_FORMATS_TAR_H
#define DLC_LIB_FORMATS_TAR_H

#include "dlc/Formats/MappedFile.h"

#include <functional>
#include <optional>
#include <string_view>

namespace dlc {

bool isTar(Bytes file);

/// Visits each file with its path and content. A link has no content.
void walkTar(
    Bytes file,
    const std::function<void(std::string_view, std::optional<Bytes>)> &visit);

} // namespace dlc

#endif // DLC_LIB_FORMATS_TAR_H
