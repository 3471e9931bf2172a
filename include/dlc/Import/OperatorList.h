//===- OperatorList.h - The table of operators, as a page of the docs -----===//

#ifndef DLC_IMPORT_OPERATORLIST_H
#define DLC_IMPORT_OPERATORLIST_H

#include "llvm/Support/raw_ostream.h"

namespace dlc {

/// Prints docs/operators.md: the operators that dlc has, and those it lacks.
void listOperators(llvm::raw_ostream &stream);

} // namespace dlc

#endif // DLC_IMPORT_OPERATORLIST_H
