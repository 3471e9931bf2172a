//===- Params.h - MXNet's list of arrays ----------------------------------===//

#ifndef DLC_LIB_FORMATS_PARAMS_H
#define DLC_LIB_FORMATS_PARAMS_H

#include "Expansion.h"

#include "dlc/Formats/Array.h"

namespace dlc {

bool isParams(Bytes file);

/// The arrays point into `file`, unless they had to be converted. Those saved
/// before they had a shape are left out.
std::vector<Array> parseParams(Bytes file, ExpansionBudget &budget);

} // namespace dlc

#endif // DLC_LIB_FORMATS_PARAMS_H
